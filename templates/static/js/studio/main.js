// The studio's page: opening a draft, sending it, and going on to the next.

import { api } from "../api.js";
import { byId, make, pageData, rebuildIfChanged } from "../dom.js";
import { findingNotice } from "../findings.js";
import { hideNotice, showNotice } from "../notices.js";
import { address } from "../site.js";
import { setUpAsking } from "./asking.js";
import { Board } from "./board.js";
import { modelsThatCan } from "./calls.js";
import { copyOf } from "./document.js";
import { Draft } from "./draft.js";
import { setUpDrawing } from "./drawing.js";
import { setUpFrames } from "./frames.js";
import { setUpPainting } from "./painting.js";
import { setUpWords } from "./words.js";

const EXCERPT_LENGTH = 200;

const setup = pageData("setup");
const query = new URLSearchParams(location.search);
const draft = new Draft();
const board = new Board(byId("board"), draft, setup.colours);
const postponedIds = []; // drafts to come back to
let lastSentId = null;
let findings = [];
let accepted = []; // the warnings that have been shown, and others' revisions to replace
let shownConflict = null;
let shownSaveError = null;

/** The same function, with its error shown on the page, usually in place of the last one. */
function showingErrors(action, { keepsLast = false } = {}) {
  return async (...parameters) => {
    try {
      if (!keepsLast) hideNotice("problem");
      await action(...parameters);
    } catch (error) {
      showNotice(error.message, { name: "problem" });
    }
  };
}

/** The same function, during which nothing can be typed: it would go into a draft that is closing. */
function blockingInput(action) {
  return showingErrors(async () => {
    const editor = byId("bench");
    if (editor.inert || !draft.doc) return;
    const focused = document.activeElement;
    editor.inert = true;
    try {
      await action();
    } finally {
      editor.inert = false;
      if (findings.length) focused.focus();
    }
  });
}

const fetchDraft = (id) => api("GET", address(`api/v1/drafts/${encodeURIComponent(id)}`));
const startDraft = (body) => api("POST", setup.drafts, body);

function open(description) {
  for (const name of ["source", "sample", "blank"]) query.delete(name);
  query.set("draft", description.id);
  history.replaceState(null, "", `?${query}`);
  byId("bench").hidden = false;
  byId("discard").textContent = description.source ? "Skip this source" : "Discard";
  draft.open(description);
}

/** Open the draft that the address asks for. */
async function openFirst() {
  if (query.has("draft")) {
    open(await fetchDraft(query.get("draft")));
    return;
  }
  const sample = query.get("sample");
  const source = Number(query.get("source")) || null;
  const blank = query.has("blank");
  open(await startDraft({ sample, source, blank, resume: !source && !blank }));
}

async function openNext() {
  const studio = await api("GET", setup.studio);
  setup.quotas = studio.quotas;
  if (postponedIds.length) open(await fetchDraft(postponedIds.pop()));
  else open(await startDraft({ reuse: true, task: draft.doc.task }));
  document.activeElement.blur();
}

/** After a revision, go back to where the person came from. After a new pair, open the next draft. */
async function leaveDraft(sample) {
  if (query.get("from") === "review") location.assign("queues/review");
  else if (draft.fromServer.revises) {
    location.assign(sample ? `${setup.samples}/${sample.id}` : setup.samples);
  } else await openNext();
}

function showFindings(found) {
  findings = found.filter((finding) => !finding.minor);
  accepted.push(...findings.map((finding) => finding.code));
  showState();
}

const send = blockingInput(async () => {
  byId("sent").hidden = true;
  // The server warns too, but it knows neither of an upload nor of a candidate that has not got here yet.
  if (draft.awaitsImage && !accepted.includes(setup.edit_under_way.code)) {
    showFindings([setup.edit_under_way]);
    return;
  }
  let reply;
  try {
    reply = await draft.post("send", { accept: accepted });
  } catch (error) {
    await draft.refresh();
    throw error;
  }
  const sample = reply.samples.at(-1);
  if (!sample) {
    showFindings(reply.findings);
    return;
  }
  findings = [];
  draft.forgetUnsaved(); // a candidate may have come meanwhile
  lastSentId = draft.fromServer.id;
  await leaveDraft(sample);
  byId("sent").querySelector("a").href = `${setup.samples}/${sample.id}`;
  byId("sent").hidden = false;
  document.body.dispatchEvent(new Event("step-done")); // a guide's bar then shows its next step
});

/** Start a draft like the one just sent. The open draft is kept, and comes next again. */
const startSimilar = blockingInput(async () => {
  await draft.requireSaved();
  const postponedId = draft.fromServer.id;
  open(await startDraft({ like: lastSentId }));
  postponedIds.push(postponedId);
  byId("sent").hidden = true;
});

const discard = blockingInput(async () => {
  const hasWork = draft.version > 1 || !draft.isSaved;
  if (hasWork && !confirm("Discard your work on this draft?")) return;
  await draft.discard();
  await leaveDraft();
});

const keepMine = showingErrors(() => draft.resolveConflict({ keepMine: true }));
const loadTheirs = showingErrors(() => draft.resolveConflict({ keepMine: false }));

/** Another tab has sent the draft, so what is here goes into a revision of its pair. */
const reviseSent = blockingInput(async () => {
  const mine = draft.doc;
  const revision = await startDraft({ after: draft.fromServer.id });
  draft.forgetUnsaved();
  open(revision);
  draft.change((doc) => Object.assign(doc, copyOf(mine)));
  const message = "This is a revision of the pair that was sent, with your changes. Send it to make them.";
  showNotice(message, { kind: "info", name: "problem" });
});

const leaveSent = blockingInput(async () => {
  draft.forgetUnsaved();
  await leaveDraft();
});

// What the page cannot get past until the person has chosen.
const CONFLICTS = {
  changed: {
    message: "This draft was changed elsewhere, perhaps in another tab.",
    actions: [
      { label: "Keep what is here", run: keepMine },
      { label: "Load the other", run: loadTheirs },
    ],
  },
  sentWithoutMine: {
    message: "This draft was sent, perhaps from another tab, without your latest changes.",
    actions: [
      { label: "Keep what is here", run: reviseSent },
      { label: "Drop my changes", run: leaveSent },
    ],
  },
  sent: {
    message: "This draft has been sent.",
    actions: [
      { label: "Revise its pair", run: reviseSent },
      { label: "Go on", run: leaveSent },
    ],
  },
};

function currentConflict() {
  if (draft.fromServer.id === lastSentId) return null; // this page sent it, and is on its way to the next
  if (draft.fromServer.sent) return draft.isSaved ? CONFLICTS.sent : CONFLICTS.sentWithoutMine;
  return draft.saveError?.status === 409 ? CONFLICTS.changed : null;
}

function showConflict() {
  const conflict = currentConflict();
  if (conflict === shownConflict) return;
  shownConflict = conflict;
  if (conflict) {
    const { message, actions } = conflict;
    showNotice(message, { kind: "warning", name: "conflict", actions, dismissible: false });
  } else {
    hideNotice("conflict");
  }
}

/** Says that someone else has revised the sample since this draft of it was started. */
function overtakenNotice({ id, who, half, prompt, url }) {
  function sendOverTheirs() {
    accepted.push(`revision-${id}`);
    send();
  }
  const text = `${who} changed the ${half} half after you began: `;
  const link = make("a", { href: url, target: "_blank" }, prompt.slice(0, EXCERPT_LENGTH));
  const button = make(
    "button",
    { className: "small", onclick: sendOverTheirs },
    "Send my changes over theirs",
  );
  return make("p", { className: "notice warning words" }, text, link, " ", button);
}

function saveStatus() {
  if (draft.isSaved) return "Saved";
  return draft.saveError ? "Not saved yet" : "Saving…";
}

function showSaveError() {
  const reason = currentConflict() ? null : draft.saveError?.message;
  if (reason === shownSaveError) return;
  shownSaveError = reason;
  const message = `Not saved yet; this browser keeps it. ${reason}`;
  if (reason) showNotice(message, { kind: "warning", name: "saving" });
  else hideNotice("saving");
}

function showState() {
  const { overtaken } = draft.fromServer;
  showConflict();
  showSaveError();
  byId("saved").textContent = saveStatus();
  byId("undo").disabled = !draft.past.length;
  byId("redo").disabled = !draft.future.length;
  const makeNotices = () => [...findings.map(findingNotice), ...overtaken.map(overtakenNotice)];
  rebuildIfChanged(byId("findings"), [findings, overtaken], makeNotices);
  const hasOnlyWarnings = findings.length && !findings.some((finding) => finding.blocks);
  byId("send").firstElementChild.textContent = hasOnlyWarnings ? "Send anyway" : setup.send_label;
}

function undo() {
  board.picked = null;
  draft.undo();
}

function redo() {
  board.picked = null;
  draft.redo();
}

function onKey(event) {
  if (!event.ctrlKey && !event.metaKey) return;
  const key = event.key.toLowerCase();
  if (key === "enter") send();
  else if (event.target.matches("textarea, input")) {
    return;
  } // a text field has its own undo
  else if (key === "y" || (key === "z" && event.shiftKey)) redo();
  else if (key === "z") undo();
  else return;
  event.preventDefault();
}

function saveOnLeaving() {
  if (!draft.doc || draft.isSaved) return;
  const body = { version: draft.version, document: draft.doc };
  api("PUT", draft.url, body, { keepalive: true }).catch(() => {});
}

const { models } = setup;
const hasSegmenter = modelsThatCan(models, "segment").length > 0;
setUpWords(draft, setup);
setUpDrawing(draft, board, { hasSegmenter, showingErrors });
const useEditedFile = setUpPainting(draft, board, { models, showingErrors });
setUpFrames(draft, board, { showingErrors, onEdited: useEditedFile });
setUpAsking(draft, { models, showingErrors });
draft.on("open change", () => {
  findings = [];
  accepted = [];
});
draft.on("change", () => {
  byId("sent").hidden = true;
});
draft.on("update", () => {
  if (!draft.awaitsImage) findings = findings.filter(({ code }) => code !== setup.edit_under_way.code);
});
draft.on("change update", showState);

byId("send").addEventListener("click", send);
byId("sent").querySelector("button").addEventListener("click", startSimilar);
byId("undo").addEventListener("click", undo);
byId("redo").addEventListener("click", redo);
byId("discard").addEventListener("click", discard);
document.addEventListener("keydown", onKey);
addEventListener("pagehide", saveOnLeaving);

showingErrors(openFirst)();
