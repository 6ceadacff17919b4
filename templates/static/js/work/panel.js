// The words of one assignment, and the form that turns into a decision.

import { badge, byId, make } from "../dom.js";
import { RevisionFields } from "../revising.js";
import { Checklist } from "./checklist.js";
import { hasAuthorsAnswer, showContext, showTwinAndVotes } from "./context.js";
import { Drafts } from "./drafts.js";
import { Reason } from "./reason.js";

const CODE_TASKS = ["charts", "latex"];
const LONG_PROMPT = 240; // characters
const CHANGE_MS = 700;

function exampleCard({ images, prompt, answer, explanation }) {
  const src = `${images[0]}?thumbnail=1`;
  const picture = make("img", { className: "thumbnail", src, alt: "The example's image" });
  const link = make("a", { href: images[0], target: "_blank" }, picture);
  const text = make("p", { className: "hint words" });
  text.append(badge(answer, `Example, ${answer}`), ` ${prompt} `, make("em", {}, explanation));
  return make("div", { className: "example" }, link, text);
}

/** Keep the guidelines open or closed from one visit to the next. */
function rememberGuidelines() {
  const guidelines = byId("guidelines");
  guidelines.open = localStorage.guidelines !== "false";
  guidelines.addEventListener("toggle", () => {
    localStorage.guidelines = guidelines.open;
  });
}

/** The question leads if there is no prompt, and under consensus, where one prompt may have several. */
function showQuestion({ task, prompt, question }, isConsensus) {
  const questionLeads = isConsensus || !prompt;
  if (questionLeads) byId("prompt").before(byId("ask"));
  else byId("prompt").after(byId("ask"));
  byId("prompt").hidden = !prompt;
  byId("prompt").textContent = prompt;
  byId("prompt").classList.toggle("code", CODE_TASKS.includes(task));
  byId("prompt").classList.toggle("long", questionLeads || prompt.length > LONG_PROMPT);
  byId("ask").textContent = question;
  byId("ask").classList.toggle("muted", !questionLeads);
  byId("ask").classList.toggle("prompt", questionLeads);
  byId("ask").classList.toggle("long", question.length > LONG_PROMPT);
}

/** When the image stays, a fading tint draws the eye to the new question. */
function signalNewQuestion() {
  const tint = { opacity: [1, 0] };
  byId("asked").animate(tint, { duration: CHANGE_MS, easing: "ease-in", pseudoElement: "::before" });
}

/** What a reviewer's comment has to say, or null if the decision needs no comment. */
function requiredComment(choice) {
  if (choice === "request_changes") return "what the author should change";
  if (choice === "reject") return "why it cannot be used";
  return null;
}

export class Panel {
  #unfinished = null; // the decision that waits for its comment or changes

  constructor(setup, { tasks, viewer, storageName, onDecision }) {
    const { stage } = setup;
    this.setup = setup;
    this.stage = stage;
    this.tasks = tasks;
    this.onDecision = onDecision;
    this.form = byId("panel");
    this.fields = this.form.elements;
    this.checks = [...this.form.querySelectorAll("[data-check]")];
    this.reason = byId("box-tools") ? new Reason(storageName, this.fields.comment, viewer) : null;
    this.checklist = new Checklist(stage === "evaluation" ? `${storageName}:checks` : null);
    this.drafts = stage === "evaluation" ? null : new Drafts(`${storageName}:forms`);
    for (const type of ["input", "imageschange"]) this.form.addEventListener(type, () => this.#keepDraft());
    if (stage === "recheck") {
      this.revisionFields = new RevisionFields(this.form);
      this.fields.cancel.addEventListener("click", () => {
        this.#closeRefinement();
        this.#keepDraft();
      });
    }
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#decide(event.submitter.value);
    });
    this.form.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.#onEnter(event);
    });
    rememberGuidelines();
  }

  get hasReason() {
    return Boolean(this.reason) && !this.reason.isEmpty;
  }

  get hasUnsentWork() {
    return this.hasReason || this.checklist.failed.length > 0 || Boolean(this.drafts?.find(this.item));
  }

  /** `sent` is the body that was sent for it before, after an undo or a refusal. */
  show(item, sent) {
    const body = sent ?? {};
    const hasSameImages = item.image_set === this.item?.image_set;
    this.item = item;
    this.#unfinished = null;
    // An assignment can come back while the person types. Their next letters must not become answers.
    const focused = document.activeElement;
    if (!sent && this.form.contains(focused) && !focused.matches("button")) focused.blur();
    this.form.reset();
    showQuestion(item, this.setup.consensus);
    if (hasSameImages) signalNewQuestion();
    this.showTask();
    this.showProblem("");
    this.form.querySelector(".panel-text").scrollTop = 0;
    if (this.stage === "evaluation") this.fields.ambiguous.checked = Boolean(body.ambiguous);
    else this.#showContext(this.drafts.find(item) ?? body);
    this.reason?.show(item);
    this.checklist.show(item);
  }

  showTask() {
    const { label, guideline, examples } = this.tasks.get(this.item.task);
    byId("task").textContent = label;
    byId("guidelines").hidden = !guideline && !examples.length;
    byId("guidelines").querySelector("p").textContent = guideline;
    byId("examples").replaceChildren(...examples.map(exampleCard));
  }

  /** Bring the shown assignment up to date. It was fetched ahead of time, so parts may have changed. */
  update({ twin, balance }) {
    // If the description of a new task could not be fetched, this asks for it again.
    const task = this.tasks.get(this.item.task);
    if (this.stage === "evaluation") return;
    this.item.twin = twin;
    this.item.balance = balance;
    showTwinAndVotes(this.item, task);
  }

  showProblem(message) {
    byId("problem").textContent = message;
  }

  #keepDraft() {
    if (!this.drafts) return;
    const comment = this.fields.comment.value;
    const body = { comment, checks: this.#readChecks() };
    const isRefining = this.#unfinished === "refine";
    if (isRefining) Object.assign(body, this.revisionFields.draft, { decision: "refine" });
    const hasWork = isRefining || comment.trim() || this.checks.some((box) => !box.checked);
    this.drafts.keep(this.item, hasWork ? body : null);
  }

  #readChecks() {
    return Object.fromEntries(this.checks.map((box) => [box.name, box.checked]));
  }

  #showContext(body) {
    showContext(this.item, this.tasks.get(this.item.task), this.setup);
    this.fields.comment.value = body.comment ?? "";
    for (const box of this.checks) box.checked = body.checks?.[box.name] ?? true;
    if (this.stage !== "recheck") return;
    this.#offerRecheckChoices();
    if (body.decision === "refine") this.#openRefinement(body);
    else this.#closeRefinement();
  }

  /** Only an author's answer can be kept. With neither that nor a prompt, there is nothing to refine. */
  #offerRecheckChoices() {
    const hasAnswer = hasAuthorsAnswer(this.item);
    const offer = (element, isOffered) => {
      element.hidden = !isOffered;
      element.disabled = !isOffered; // or its key would still press it
    };
    for (const element of this.form.querySelectorAll("[data-with-answer]")) offer(element, hasAnswer);
    for (const element of this.form.querySelectorAll("[data-without-answer]")) offer(element, !hasAnswer);
    offer(this.form.querySelector("[value=refine]"), hasAnswer || Boolean(this.item.prompt));
  }

  #onEnter(event) {
    const { target } = event;
    if (event.isComposing || target.matches("button, summary, [type=file]")) return;
    // Enter on a tick box would press the form's first button.
    if (target.matches("input")) event.preventDefault();
    const meansSend = event.ctrlKey || event.metaKey || (target.name === "comment" && !event.shiftKey);
    if (!meansSend) return;
    // A voter's reason can only mean false. A rechecker's comment may go with any decision.
    const isVotersReason = this.stage === "evaluation" && target.name === "comment";
    if (isVotersReason || this.#unfinished) event.preventDefault();
    if (isVotersReason && this.hasReason) this.#decide("false");
    else if (this.#unfinished) this.#decide(this.#unfinished);
  }

  async #decide(choice) {
    const { item } = this;
    const body = await this.#read(choice).catch((error) => this.showProblem(error.message));
    if (body) this.onDecision(item, body);
  }

  #openRefinement(changes) {
    byId("refinement").hidden = false;
    this.#unfinished = "refine";
    this.revisionFields.fill(this.item, changes);
  }

  #closeRefinement() {
    byId("refinement").hidden = true;
    this.#unfinished = null;
  }

  /** The body to submit, or null if the decision needs more from the person. */
  async #read(choice) {
    const { fields } = this;
    const reason = choice === "false" ? this.reason?.read() : {};
    if (this.stage === "evaluation") return this.#readVote(choice === "true", reason);
    const body = { decision: choice, comment: fields.comment.value.trim() };
    if (choice === "true" || choice === "false") {
      return { ...body, decision: "label", answer: choice === "true", ...reason };
    }
    if (this.stage === "review") return this.#readReview(body);
    if (choice === "refine") return this.#readRefinement(body);
    return body;
  }

  #readVote(answer, reason) {
    const vote = { answer, ambiguous: this.fields.ambiguous.checked, ...reason };
    const { failed } = this.checklist;
    if (!failed.length) return vote;
    if (answer) throw new Error("A check fails, so answer false, or tick it again.");
    return { ...vote, failed };
  }

  #readReview(body) {
    const hasFailedCheck = this.checks.some((box) => !box.checked);
    if (body.decision === "approve" && hasFailedCheck) {
      throw new Error("A check failed, so request changes or reject it.");
    }
    const required = requiredComment(body.decision);
    if (required && !body.comment) {
      this.#unfinished = body.decision;
      this.fields.comment.focus();
      throw new Error(`Say ${required}, then press Enter.`);
    }
    return { ...body, checks: this.#readChecks() };
  }

  /** The first press of Refine opens the fields, and the second sends them. */
  async #readRefinement(body) {
    if (byId("refinement").hidden) {
      this.#openRefinement();
      this.fields.prompt.focus();
      return null;
    }
    const changes = await this.revisionFields.changes();
    if (!Object.keys(changes).length) {
      const parts = hasAuthorsAnswer(this.item) ? "the prompt, the answer, the explanation" : "the prompt";
      throw new Error(`Change ${parts} or an image.`);
    }
    return { ...body, ...changes };
  }
}
