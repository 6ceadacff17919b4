// The words of one assignment, and the form that turns into a decision.

import { byId, make } from "../dom.js";
import { Revising } from "../revising.js";
import { showContext, showSurroundings } from "./context.js";

const CODE_TASKS = ["charts", "latex"];

function example({ images, prompt, answer, explanation }) {
  const picture = make("img", { className: "thumbnail", src: `${images[0]}?thumbnail=1`, alt: "The example's image" });
  const words = make("p", { className: "hint words" }, make("span", { className: `badge ${answer}` }, `Example, ${answer}`), ` ${prompt} `, make("em", {}, explanation));
  return make("div", { className: "example" }, make("a", { href: images[0], target: "_blank" }, picture), words);
}

export class Panel {
  #unfinished = null; // the decision that waits for its comment or changes

  constructor({ stage, tasks, samples }, onDecision) {
    Object.assign(this, { stage, tasks, samples, form: byId("panel"), fields: byId("panel").elements });
    this.checks = [...this.form.querySelectorAll("[data-check]")];
    if (stage === "recheck") {
      this.revising = new Revising(this.form);
      this.fields.cancel.addEventListener("click", () => this.#refining(false));
    }
    const decide = async (choice) => {
      const { item } = this;
      const body = await this.#read(choice).catch((error) => this.complain(error.message));
      if (body) onDecision(item, body);
    };
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      decide(event.submitter.value);
    });
    this.form.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.target.matches("button, summary, [type=file]")) return;
      const sends = event.ctrlKey || event.metaKey || (event.target.name === "comment" && !event.shiftKey);
      // Enter on a tick box would press the form's first button.
      if (event.target.matches("input") || (sends && this.#unfinished)) event.preventDefault();
      if (sends && this.#unfinished) decide(this.#unfinished);
    });
    const guidelines = byId("guidelines");
    guidelines.open = localStorage.guidelines !== "false";
    guidelines.addEventListener("toggle", () => (localStorage.guidelines = guidelines.open));
  }

  /** `body` is what was sent for it before, after an undo or a refusal. */
  show(item, body = {}) {
    const task = this.tasks[item.task];
    this.item = item;
    this.#unfinished = null;
    if (this.form.contains(document.activeElement) && !document.activeElement.matches("button")) document.activeElement.blur();
    this.form.reset();
    byId("task").textContent = task.label;
    byId("prompt").textContent = item.prompt;
    byId("prompt").classList.toggle("code", CODE_TASKS.includes(item.task));
    byId("prompt").classList.toggle("long", item.prompt.length > 240);
    byId("ask").textContent = task.ask;
    byId("guidelines").querySelector("p").textContent = task.guideline;
    byId("examples").replaceChildren(...task.examples.map(example));
    this.form.querySelector(".panel-text").scrollTop = 0;
    if (this.stage === "evaluation") {
      this.fields.ambiguous.checked = Boolean(body.ambiguous);
      return;
    }
    showContext(item, task, this.samples);
    this.complain("");
    this.fields.comment.value = body.comment ?? "";
    this.checks.forEach((box) => (box.checked = body.checks?.[box.name] ?? true));
    if (this.revising) this.#refining(body.decision === "refine", body);
  }

  /** The same assignment as the server sees it now. It was fetched ahead of time. */
  renew({ twin, balance }) {
    if (this.stage !== "evaluation") showSurroundings(Object.assign(this.item, { twin, balance }), this.tasks[this.item.task]);
  }

  complain(message) {
    byId("problem").textContent = message;
  }

  #refining(open, changes) {
    byId("refinement").hidden = !open;
    this.#unfinished = open ? "refine" : null;
    if (open) this.revising.fill(this.item, changes);
  }

  /** The body to submit, or nothing if the decision needs more from the person. */
  async #read(choice) {
    const { fields } = this;
    if (this.stage === "evaluation") return { answer: choice === "true", ambiguous: fields.ambiguous.checked };
    const body = { decision: choice, comment: fields.comment.value.trim() };
    if (this.stage === "review") {
      const failed = this.checks.some((box) => !box.checked);
      if (choice === "approve" && failed) throw new Error("A check failed, so request changes or reject it.");
      const wanted = { request_changes: "what the author should change", reject: !failed && "why it cannot be used" }[choice];
      if (wanted && !body.comment) {
        this.#unfinished = choice;
        fields.comment.focus();
        throw new Error(`Say ${wanted}, then press Enter.`);
      }
      return { ...body, checks: Object.fromEntries(this.checks.map((box) => [box.name, box.checked])) };
    }
    if (choice !== "refine") return body;
    if (byId("refinement").hidden) {
      this.#refining(true);
      return fields.prompt.focus();
    }
    const changes = await this.revising.changes();
    if (!Object.keys(changes).length) throw new Error("Change the prompt, the answer, the explanation or an image.");
    return { ...body, ...changes };
  }
}
