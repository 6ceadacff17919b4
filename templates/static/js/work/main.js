// The working screen. It holds a few leased assignments, so a decision shows the next one at once
// while the outbox sends it.

import { api } from "../api.js";
import { byId, pageData } from "../dom.js";
import { hideNotice, showNotice } from "../notices.js";
import { preloadForScreen } from "../preload.js";
import { address } from "../site.js";
import { Viewer } from "../viewer.js";
import { addressesOf, ImageQuestions } from "./image_sets.js";
import { showIdle, showOffline, showRechecks, showUnsent } from "./notices.js";
import { Outbox } from "./outbox.js";
import { Pace } from "./pace.js";
import { Panel } from "./panel.js";
import { Tasks } from "./tasks.js";
import { numberedBoxes } from "./votes.js";

const AHEAD = 2; // assignments held besides the one on the screen
const MAX_AHEAD = 10;
const IDLE_SECONDS = 10;
const SECOND_REFRESH_MS = 3000;
const EXCERPT_LENGTH = 80;

const setup = pageData("setup");
const viewer = new Viewer(document.querySelector(".viewer"));
const pace = new Pace(byId("actions"));
const storageSuffix = `${setup.member}:${setup.queue}`;
const tasks = new Tasks(setup, showTasks);
const imageQuestions = new ImageQuestions(`viver-answered:${storageSuffix}`, tasks);
const panel = new Panel(setup, {
  tasks,
  viewer,
  storageName: `viver-reasons:${storageSuffix}`,
  onDecision: (item, body) => send(item, "submit", { ...body, seconds: pace.secondsShown }),
});

let current = null; // the assignment on the screen
let upcoming = [];
let counts = null; // the server's counts, which are kept up to date here between its replies
let lastDecision = null; // what an undo reopens: {id, action, body}
let changeCount = 0; // goes up at every decision, so that a reply from before it is known to be stale
let decidingAudit = null; // the decision that ended a batch's audit, until another is accepted
let isUndoing = false;
let refreshTimer;
const unanswered = new Map(); // decided assignments by id, until the server has answered

const outbox = new Outbox(`viver-unsent:${storageSuffix}:`, {
  query: () => `?ahead=${Math.min(AHEAD + outbox.entries.length - 1, MAX_AHEAD)}`,
  changed: onOutboxChanged,
  accepted: onAccepted,
  refused: onRefused,
});

function onOutboxChanged() {
  showUnsent(outbox, { retry: () => outbox.retryNow(), discard: discardUnsent });
  if (!current && outbox.error) showWaiting();
}

function discardUnsent() {
  if (!confirm("These decisions will be lost.")) return;
  for (const { id } of outbox.entries) imageQuestions.remove(id);
  outbox.discard();
}

/** Say why the next assignment is not there yet. */
function showWaiting() {
  if (outbox.error?.isTemporary) showOffline();
  else if (outbox.error) showIdle("Your decisions are not saved yet", outbox.error.message);
  else showIdle("Fetching more…");
}

function onAccepted(entry, reply) {
  unanswered.delete(entry.id);
  changeCount++;
  decidingAudit = reply.batch ? entry : null;
  if (reply.batch) onBatchDecided(reply);
  receive(reply.next);
  if (reply.batch || (!current && outbox.isEmpty)) refresh();
}

/** The rest of a decided batch needs no audit, so it leaves the screen. */
function onBatchDecided({ batch, next }) {
  const message = `${batch.message} If your last audit was a slip, undo it before you go on.`;
  showNotice(message, { kind: "warning", name: "batch", actions: [{ label: "Undo", run: undo }] });
  if (!heldWith(next).some((item) => item.id === current?.id)) show(null);
}

function onRefused(entry, error) {
  const item = unanswered.get(entry.id);
  unanswered.delete(entry.id);
  imageQuestions.remove(entry.id);
  // An audit that came after its batch was decided must not stand in the way of undoing that.
  if (lastDecision?.id === entry.id) lastDecision = decidingAudit;
  if (error.status === 400 && item) {
    reopen(item, entry);
    panel.showProblem(error.message);
    return;
  }
  let message = `Your decision on “${entry.about}” was not counted. ${error.message}`;
  const typed = [entry.body?.comment, entry.body?.prompt, entry.body?.explanation].filter(Boolean);
  if (typed.length) message += ` You wrote: ${typed.join(" / ")}`;
  showNotice(message);
  refresh();
}

function showCounts() {
  byId("undo").disabled = !lastDecision;
  byId("skip").disabled = !current;
  if (!counts) return;
  const held = current ? 1 + upcoming.length : 0;
  const left = Math.max(counts.waiting, held);
  byId("progress").max = Math.max(counts.done + left, 1);
  byId("progress").value = counts.done;
  byId("counts").textContent = `${counts.done.toLocaleString("en")} done, ${left.toLocaleString("en")} left`;
  byId("unskip").hidden = !counts.skipped;
  byId("unskip").disabled = !counts.skipped;
}

function showTasks() {
  if (!current) return;
  panel.showTask();
  imageQuestions.show(current, upcoming);
}

/** `body` is given when the assignment comes back after an undo or a refusal. */
function show(item, body) {
  current = item;
  pace.questionShown();
  byId("item").hidden = !item;
  byId("rest").hidden = Boolean(item);
  showCounts();
  if (!item) {
    showWaiting();
    return;
  }
  panel.show(item, body);
  imageQuestions.show(item, upcoming);
  showImages();
}

async function showImages({ ofTwin = false, keepView = false } = {}) {
  const item = current;
  const shown = ofTwin ? item.twin : item;
  const numbered = numberedBoxes(shown.votes ?? []);
  viewer.root.classList.toggle("twin", ofTwin);
  const areShown = await viewer.show(addressesOf(shown), { regions: shown.regions, numbered, keepView });
  if (areShown && item === current) pace.imagesShown();
}

function heldWith(first) {
  return first ? [first].concat(first.ahead ?? []) : [];
}

/** Take the server's list of what this person holds. What is on the screen stays there. */
function receive(first) {
  const held = heldWith(first);
  upcoming = held.filter((item) => item.id !== current?.id && !outbox.has(item.id));
  const onScreen = held.find((item) => item.id === current?.id);
  if (onScreen) panel.update(onScreen);
  if (!current && upcoming.length) show(upcoming.shift());
  if (current) imageQuestions.show(current, upcoming);
  for (const item of upcoming) addressesOf(item).forEach(preloadForScreen);
}

function send(item, action, body) {
  if (item !== current || isUndoing || !pace.admit(action)) return;
  lastDecision = { id: item.id, action, body };
  if (action === "submit") panel.drafts?.markSent(item);
  imageQuestions.add(item, lastDecision);
  changeCount++;
  unanswered.set(item.id, item);
  adjustCounts(action, 1);
  outbox.add({ ...lastDecision, about: (item.prompt || item.question).slice(0, EXCERPT_LENGTH) });
  show(upcoming.shift() ?? null);
}

/** `step` is 1 for a decision, and -1 for one that is taken back. */
function adjustCounts(action, step) {
  if (!counts) return;
  counts.waiting = Math.max(counts.waiting - step, 0);
  if (action === "skip") counts.skipped += step;
  else counts.done += step;
}

function reopen(item, { action, body = {} }) {
  if (current) upcoming.unshift(current);
  upcoming = upcoming.filter((other) => other.id !== item.id);
  changeCount++;
  adjustCounts(action, -1);
  show(item, body);
}

async function undo() {
  if (isUndoing || pace.isRepeatedClick) return;
  if (outbox.error) {
    showNotice("Undo needs the server. Try again once your decisions are saved.");
    return;
  }
  isUndoing = true;
  try {
    await outbox.flush();
    if (!lastDecision) return;
    const { next } = await api("POST", address(`api/v1/assignments/${lastDecision.id}/undo?ahead=${AHEAD}`));
    hideNotice("batch");
    decidingAudit = null;
    imageQuestions.remove(lastDecision.id);
    reopen(next, lastDecision);
    // Undoing an audit may have brought its whole batch back.
    if (setup.stage === "audit") setTimeout(refresh);
    // Another undo steps further back, as long as it stays on this image.
    lastDecision = imageQuestions.decisionBefore(next);
  } catch (error) {
    showNotice(error.message);
    if (!error.isTemporary) lastDecision = null;
  } finally {
    isUndoing = false;
    showCounts();
  }
}

/** Say why the queue is empty, and lead a voter on to the rechecks that wait for them. */
async function showEmptyQueue({ reason }, isStillFresh) {
  const rechecks = setup.rechecks ? await api("GET", setup.rechecks) : null;
  if (current || !isStillFresh()) return;
  document.body.dispatchEvent(new Event("step-done")); // a guide's bar then shows its next step
  if (rechecks?.waiting) showRechecks(rechecks.waiting, reason ?? "");
  else showIdle("Nothing is waiting for you", reason ?? "");
}

/** Renew the leases and the counts. With nothing to do, it looks for new work more often. */
async function refresh() {
  clearTimeout(refreshTimer);
  changeCount++;
  const countWhenAsked = changeCount;
  const isStillFresh = () => countWhenAsked === changeCount && outbox.isEmpty && !isUndoing;
  try {
    const first = await api("POST", `${setup.queue}/next?ahead=${AHEAD}`);
    if (isStillFresh()) receive(first);
    const queue = await api("GET", setup.queue);
    if (isStillFresh()) {
      // A page that has just opened can undo the last decision of the page before it.
      if (!counts && queue.last) lastDecision ??= { id: queue.last, action: "submit" };
      counts = queue;
      showCounts();
      if (!current) await showEmptyQueue(queue, isStillFresh);
    }
  } catch (error) {
    if (!current && error.isTemporary) showOffline();
    else if (!current) showIdle("The queue cannot be read", error.message);
  }
  const seconds = current && counts ? setup.renewSeconds : IDLE_SECONDS;
  clearTimeout(refreshTimer);
  refreshTimer = setTimeout(refresh, 1000 * seconds);
}

byId("skip").addEventListener("click", () => send(current, "skip"));
byId("undo").addEventListener("click", undo);
byId("unskip").addEventListener("click", async () => {
  try {
    await api("POST", `${setup.queue}/unskip`);
    refresh();
  } catch (error) {
    showNotice(error.message);
  }
});
byId("flip")?.addEventListener("click", ({ currentTarget: button }) => {
  const ofTwin = button.ariaPressed !== "true";
  button.ariaPressed = ofTwin;
  showImages({ ofTwin, keepView: true });
});
addEventListener("online", refresh);
// Give the leases back on leaving, so that others need not wait for them to run out.
addEventListener("pagehide", () => {
  // A lease with unsent words is kept, so that a reload comes back to the same question.
  if (current && panel.hasUnsentWork) return;
  if (outbox.isEmpty) api("POST", `${setup.queue}/leave`, null, { keepalive: true }).catch(() => {});
});

await outbox.flush();
await refresh();
// After a reload, the old page's request to give the leases back may arrive after this page took them.
if (current) setTimeout(refresh, SECOND_REFRESH_MS);
