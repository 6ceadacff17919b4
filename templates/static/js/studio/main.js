// The studio's page: opening a draft, sending it, and going on to the next.

import { api } from "../api.js";
import { byId, fill, given, make } from "../dom.js";
import { findingNotice } from "../findings.js";
import { setUpAsking } from "./asking.js";
import { Board } from "./board.js";
import { Draft } from "./draft.js";
import { setUpDrawing } from "./drawing.js";
import { setUpFrames } from "./frames.js";
import { setUpPainting } from "./painting.js";
import { setUpWords } from "./words.js";

const setup = given("setup");
const query = new URLSearchParams(location.search);
const draft = new Draft();
const board = new Board(byId("board"), draft, setup.colours);
let lastSent = null;
const setAside = [];
let findings = [];
let accepted = []; // the warnings that have been shown, and others' revisions to replace

function complain(message) {
  byId("problem").hidden = !message;
  byId("problem").firstElementChild.textContent = message ?? "";
}

/** The same function, with its error shown on the page. */
const attempt = (act) => async (...given) => {
  try {
    complain(null);
    await act(...given);
  } catch (error) {
    complain(error.message);
  }
};

function open(described) {
  if (described.sent) throw new Error("This draft has been sent. Open its pair under Samples to change it.");
  ["source", "sample", "blank"].forEach((name) => query.delete(name));
  query.set("draft", described.id);
  history.replaceState(null, "", `?${query}`);
  byId("bench").hidden = false;
  byId("discard").textContent = described.source ? "Skip this source" : "Discard";
  draft.open(described);
}

/** After a revision, go back. After a new pair, open the next. */
async function goOn(sample) {
  if (query.get("from") === "review") return location.assign("queues/review");
  if (draft.known.revises) return location.assign(sample ? `${setup.samples}/${sample.id}` : setup.samples);
  ({ quotas: setup.quotas } = await api("GET", setup.studio));
  open(await (setAside.length ? api("GET", `/api/v1/drafts/${setAside.pop()}`) : api("POST", setup.drafts, { task: draft.doc.task })));
  document.activeElement.blur();
}

/** Nothing can be typed meanwhile, as it would go into a draft that is closing. */
const closing = (act) => attempt(async () => {
  if (byId("bench").inert || !draft.doc) return;
  const focused = document.activeElement;
  byId("bench").inert = true;
  try {
    await act();
  } finally {
    byId("bench").inert = false;
    if (findings.length) focused.focus();
  }
});

const send = closing(async () => {
  byId("sent").hidden = true;
  const reply = await draft.post("send", { accept: accepted }).catch(async (error) => {
    await draft.refresh();
    throw error;
  });
  const [sample] = reply.samples.slice(-1);
  findings = sample ? [] : reply.findings.filter((finding) => !finding.minor);
  accepted.push(...findings.map((finding) => finding.code));
  if (!sample) return showState();
  lastSent = draft.known.id;
  await goOn(sample);
  byId("sent").querySelector("a").href = `${setup.samples}/${sample.id}`;
  byId("sent").hidden = false;
});

function overtakenNotice({ id, who, half, prompt, url }) {
  const replace = () => (accepted.push(`revision-${id}`), send());
  return make("p", { className: "notice warning words" },
    `${who} changed the ${half} half after you began: `, make("a", { href: url, target: "_blank" }, prompt.slice(0, 200)), " ",
    make("button", { className: "small", onclick: replace }, "Send my changes over theirs"));
}

function showState() {
  const { trouble, known } = draft;
  const inConflict = trouble?.status === 409;
  byId("conflict").hidden = !inConflict;
  byId("saved").textContent = draft.isSaved ? "Saved" : trouble && !inConflict ? `Not saved yet; this browser keeps it. ${trouble.message}` : "Saving…";
  [byId("undo").disabled, byId("redo").disabled] = [!draft.past.length, !draft.future.length];
  fill(byId("findings"), [findings, known.overtaken], () => [...findings.map(findingNotice), ...known.overtaken.map(overtakenNotice)]);
  byId("send").firstElementChild.textContent = findings.length && !findings.some((finding) => finding.blocks) ? "Send anyway" : "Send to review";
}

const shared = { models: setup.models, attempt };
setUpWords(draft, setup);
setUpDrawing(draft, board, { attempt, hasSegmenter: setup.models.some((model) => model.abilities.includes("segment")) });
setUpFrames(draft, board, { attempt, onEdited: setUpPainting(draft, board, shared) });
setUpAsking(draft, shared);
draft.on("open change", () => ([findings, accepted] = [[], []]));
draft.on("change", () => (byId("sent").hidden = true));
draft.on("change update", showState);

function travel(redo) {
  board.picked = null;
  draft.travel(...(redo ? ["future", "past"] : ["past", "future"]));
}

byId("send").addEventListener("click", send);
byId("sent").querySelector("button").addEventListener("click", closing(async () => {
  await draft.save(); // the open draft stays, and is the next one again
  const waiting = draft.known.id;
  open(await api("POST", setup.drafts, { like: lastSent }));
  setAside.push(waiting);
  byId("sent").hidden = true;
}));
byId("undo").addEventListener("click", () => travel(false));
byId("redo").addEventListener("click", () => travel(true));
byId("discard").addEventListener("click", closing(async () => {
  if ((draft.version > 1 || !draft.isSaved) && !confirm("Discard your work on this draft?")) return;
  await draft.discard();
  await goOn();
}));
byId("problem").querySelector("button").addEventListener("click", () => complain(null));
byId("conflict").addEventListener("click", attempt(({ target }) => target.name && draft.resolve({ mine: target.name === "mine" })));
document.addEventListener("keydown", (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  const key = event.key.toLowerCase();
  if (key === "enter") send();
  else if ((key === "z" || key === "y") && !event.target.matches("textarea, input")) travel(key === "y" || event.shiftKey);
  else return;
  event.preventDefault();
});
addEventListener("pagehide", () => {
  if (draft.doc && !draft.isSaved) api("PUT", draft.url, { version: draft.version, document: draft.doc }, { keepalive: true }).catch(() => {});
});

attempt(async () => {
  if (query.has("draft")) return open(await api("GET", `/api/v1/drafts/${encodeURIComponent(query.get("draft"))}`));
  const [sample, source, blank] = [query.get("sample"), Number(query.get("source")) || null, query.has("blank")];
  const wish = { sample, source, blank, resume: !source && !blank };
  open(await api("POST", setup.drafts, wish));
})();
