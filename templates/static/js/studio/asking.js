// Questions to chat models: prompts to suggest, and a probe of whether the draft fools them.

import { byId, fill, make } from "../dom.js";
import { callNotice } from "./painting.js";

const OUTCOMES = { true: ["good", "fooled"], false: ["bad", "not fooled"], null: ["", "no verdict"] };

export function setUpAsking(draft, { models, attempt }) {
  const names = models.filter((model) => model.abilities.includes("chat")).map((model) => model.name);
  const chosen = () => [...byId("askable").querySelectorAll(":checked")].map((box) => box.value);
  const ask = attempt(async (route, body) => {
    await draft.post(route, body);
    await draft.refresh();
  });
  const put = new Set(); // calls whose suggestions have been chosen from

  const remembered = JSON.parse(localStorage.probed ?? "[]").filter((name) => names.includes(name));
  byId("askable").append(...names.map((name, n) => make(
    "label", { className: "check hint" }, make("input", { type: "checkbox", value: name, checked: remembered.length ? remembered.includes(name) : n === 0 }), name,
  )));
  byId("askable").addEventListener("change", () => (localStorage.probed = JSON.stringify(chosen())));
  if (!names.length) byId("askable").append(make("p", { className: "hint" }, "No model here can answer questions."));
  byId("probe").disabled = !names.length;
  byId("probe").addEventListener("click", () => ask("probe", { models: chosen() }));
  document.querySelectorAll("[data-suggest]").forEach((button) => {
    button.hidden = !names.length;
    button.addEventListener("click", () => ask("suggest", { half: button.dataset.suggest, model: chosen()[0] ?? null }));
  });

  function suggestions(call) {
    const offered = call.result.suggestions;
    if (offered?.length === 0) return [make("p", { className: "hint" }, `${call.model} gave no prompt.`)];
    return offered?.map(({ prompt, explanation }) => make("button", {
      className: "small",
      onclick() {
        put.add(call.id);
        draft.change((doc) => {
          Object.assign(doc[call.subject], { prompt, suggestion: prompt });
          if (explanation && call.subject === "false") doc.explanation = explanation;
        });
      },
    }, make("span", { className: "badge warning" }, call.model), prompt)) ?? callNotice(call);
  }

  function verdicts(call, isStale) {
    const lines = draft.known.halves.filter((half) => call.result[half]).map((half) => {
      const { fooled, explanation } = call.result[half];
      const [kind, words] = OUTCOMES[fooled];
      return make("p", { className: "hint words" }, make("span", { className: `badge ${isStale ? "" : kind}` }, `${half} half: ${words}`), ` ${explanation}`);
    });
    const stale = isStale ? [" ", make("span", { className: "hint" }, "before your last change")] : [];
    return [make("p", {}, make("strong", {}, call.model), ...stale), ...lines, ...callNotice(call)];
  }

  draft.on("change update", () => {
    const { calls, fingerprint } = draft.known;
    for (const half of ["true", "false"]) {
      const latest = calls.find((call) => call.tool === "suggest" && call.subject === half);
      const open = latest && !put.has(latest.id) ? latest : null;
      fill(byId(half).querySelector(".suggestions"), open, () => (open ? suggestions(open) : []));
    }
    const probes = calls.filter((call) => call.tool === "probe");
    const latest = probes.filter((call) => call === probes.find(({ model }) => model === call.model)).reverse();
    fill(byId("probes"), [latest, fingerprint], () => latest.flatMap((call) => verdicts(call, call.subject !== fingerprint)));
  });
}
