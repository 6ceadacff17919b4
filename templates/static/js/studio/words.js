// The draft's fields, and what stands beside them.

import { byId, fill, make } from "../dom.js";

const FIELDS = ["task", "colour", "true-prompt", "false-prompt", "explanation", "instruction", "credit", "note"];

/** The object that holds a field, and its key there. */
function place(doc, id) {
  const [key, half] = id.split("-").reverse();
  return [half ? doc[half] : doc, key];
}

export function setUpWords(draft, setup) {
  for (const id of FIELDS) {
    byId(id).addEventListener("input", ({ target }) => {
      draft.change((doc) => {
        const [holder, key] = place(doc, id);
        holder[key] = target.value;
      }, id);
      if (target.matches("select")) target.blur(); // so that keys are shortcuts again
    });
  }
  // Tab goes straight from one text to the next, past the frames' buttons.
  byId("true-prompt").addEventListener("keydown", (event) => {
    if (event.key !== "Tab" || event.shiftKey || byId("false").hidden || byId("true").querySelector(".suggestions button")) return;
    event.preventDefault();
    byId("false-prompt").focus();
  });

  draft.on("open", () => {
    const { halves, revises, comments } = draft.known;
    ["true", "false"].forEach((half) => (byId(half).hidden = !halves.includes(half)));
    byId("noting").hidden = !revises;
    byId("comments").replaceChildren(...comments.map(({ who, what, comment }) => make("p", { className: "notice warning words" }, make("strong", {}, `${who} ${what}: `), comment)));
  });
  draft.on("change update", () => {
    const { doc, known } = draft;
    for (const id of FIELDS) {
      const [holder, key] = place(doc, id);
      if (byId(id).value !== holder[key]) byId(id).value = holder[key];
    }
    const quota = setup.quotas.find(({ task }) => task === doc.task);
    byId("quota").textContent = quota ? `${quota.made} of ${quota.pairs} pairs, ${quota.yours} yours` : "";
    byId("guideline").textContent = setup.guidelines[doc.task];
    const diff = known.halves.length > 1 && known.diff.some(([kind]) => kind !== "same") ? known.diff : [];
    const short = (words) => (words.length > 70 ? `${words.slice(0, 30)} … ${words.slice(-30)}` : words);
    fill(byId("diff"), diff, () => diff.map(([kind, words]) => (kind === "same" ? short(words) : make(kind === "added" ? "ins" : "del", {}, words))));
  });
}
