// The working screen. It holds a few leased assignments, so a decision shows the next one at once
// while the outbox sends it.

import { api } from "../api.js";
import { byId, given } from "../dom.js";
import { preload, Viewer } from "../viewer.js";
import { showRefusal, showRest, showUnsent } from "./notices.js";
import { Outbox } from "./outbox.js";
import { Panel } from "./panel.js";

const AHEAD = 2;
const MOST_AHEAD = 10;
const IDLE_SECONDS = 10;

const setup = given("setup");
const viewer = new Viewer(document.querySelector(".viewer"));
const panel = new Panel(setup, (item, body) => send(item, "submit", { ...body, seconds: secondsShown() }));

let current = null; // on the screen
let ahead = [];
let standing = null; // the server's counts, followed here between its replies
let last = null; // what an undo reopens: {id, action, body}
let epoch = 0; // goes up at every decision, so that a reply from before it is known to be stale
let shownAt = null;
let undoing = false;
let timer;
const sent = new Map(); // id -> item, until the server has answered

const outbox = new Outbox(`viver-unsent:${setup.member}:${setup.queue}:`, {
  query: () => `?ahead=${Math.min(AHEAD + outbox.entries.length - 1, MOST_AHEAD)}`,
  changed: () => showUnsent(outbox),
  accepted(entry, reply) {
    sent.delete(entry.id);
    epoch++;
    receive(reply.next);
    if (!current && !outbox.entries.length) refresh();
  },
  refused(entry, error) {
    const item = sent.get(entry.id);
    sent.delete(entry.id);
    if (last?.id === entry.id) last = null;
    const typed = [entry.body?.comment, entry.body?.prompt, entry.body?.explanation].filter(Boolean);
    if (error.status === 400 && item) {
      reopen(item, entry);
      panel.complain(error.message);
    } else {
      const words = typed.length ? ` You wrote: ${typed.join(" / ")}` : "";
      showRefusal(`Your decision on “${entry.about}” was not counted. ${error.message}${words}`);
      refresh();
    }
  },
});

// Time with the tab hidden is not time taken.
const secondsShown = () => Math.round(performance.now() - shownAt) / 1000;
let hiddenAt = performance.now();
document.addEventListener("visibilitychange", () => {
  if (document.hidden) hiddenAt = performance.now();
  else if (shownAt !== null) shownAt += performance.now() - Math.max(hiddenAt, shownAt);
});

function showCounts() {
  byId("undo").disabled = !last;
  byId("skip").disabled = !current;
  if (!standing) return;
  const left = current ? Math.max(standing.waiting, 1 + ahead.length) : standing.waiting;
  Object.assign(byId("progress"), { max: standing.done + left || 1, value: standing.done });
  byId("counts").textContent = `${standing.done.toLocaleString("en")} done, ${left.toLocaleString("en")} left`;
  Object.assign(byId("unskip"), { hidden: !standing.skipped, disabled: !standing.skipped });
}

async function show(item, body) {
  current = item;
  shownAt = null;
  byId("actions").ariaBusy = true;
  byId("item").hidden = !item;
  byId("rest").hidden = Boolean(item);
  showCounts();
  if (!item) return showRest("Fetching more…");
  panel.show(item, body);
  await showImages(false);
}

async function showImages(ofTwin, keepView = false) {
  const item = current;
  const { images, regions } = ofTwin ? item.twin : item;
  viewer.root.classList.toggle("twin", ofTwin);
  if (!(await viewer.show(images, { regions, keepView })) || item !== current) return;
  shownAt ??= performance.now();
  byId("actions").ariaBusy = false;
}

/** Take the server's list of what this person holds. What is on the screen stays there. */
function receive(first) {
  const held = first ? [first, ...(first.ahead ?? [])] : [];
  ahead = held.filter((item) => item.id !== current?.id && !outbox.has(item.id));
  held.filter((item) => item.id === current?.id).forEach((item) => panel.renew(item));
  if (!current && ahead.length) show(ahead.shift());
  ahead.forEach((item) => item.images.forEach(preload));
}

function send(item, action, body) {
  // Nobody can judge an image that is not on the screen yet.
  if (item !== current || undoing || (action === "submit" && shownAt === null)) return;
  last = { id: item.id, action, body };
  epoch++;
  sent.set(item.id, item);
  count(action, 1);
  outbox.add({ ...last, about: item.prompt.slice(0, 80) });
  show(ahead.shift() ?? null);
}

function count(action, step) {
  if (!standing) return;
  standing.waiting = Math.max(standing.waiting - step, 0);
  standing[action === "skip" ? "skipped" : "done"] += step;
}

function reopen(item, { action, body }) {
  if (current) ahead.unshift(current);
  ahead = ahead.filter((other) => other.id !== item.id);
  epoch++;
  count(action, -1);
  show(item, body);
}

async function undo() {
  if (undoing) return;
  if (outbox.trouble) return showRefusal("Undo needs the server. Try again once your decisions are saved.");
  undoing = true;
  try {
    await outbox.flush();
    if (!last) return;
    const { next } = await api("POST", `/api/v1/assignments/${last.id}/undo?ahead=${AHEAD}`);
    reopen(next, last);
    last = null;
  } catch (error) {
    showRefusal(error.message);
    if (!error.passing) last = null;
  } finally {
    undoing = false;
    showCounts();
  }
}

/** Renew the leases and the counts. With nothing to do, it looks for new work more often. */
async function refresh() {
  clearTimeout(timer);
  const asked = ++epoch;
  const fresh = () => asked === epoch && !outbox.entries.length && !undoing;
  try {
    const first = await api("POST", `${setup.queue}/next?ahead=${AHEAD}`);
    if (fresh()) receive(first);
    const reply = await api("GET", setup.queue);
    if (fresh()) {
      if (!standing && reply.last) last ??= { id: reply.last, action: "submit" };
      standing = reply;
      if (!current) showRest("Nothing is waiting for you", reply.reason ?? "");
      showCounts();
    }
  } catch (error) {
    if (!current) showRest("The queue cannot be read", error.message);
  }
  clearTimeout(timer);
  timer = setTimeout(refresh, 1000 * (current && standing ? setup.renewSeconds : IDLE_SECONDS));
}

byId("skip").addEventListener("click", () => send(current, "skip"));
byId("undo").addEventListener("click", undo);
byId("unskip").addEventListener("click", () => api("POST", `${setup.queue}/unskip`).then(refresh, (error) => showRefusal(error.message)));
byId("flip")?.addEventListener("click", ({ currentTarget: button }) => {
  button.ariaPressed = button.ariaPressed !== "true";
  showImages(button.ariaPressed === "true", true);
});
byId("unsent").addEventListener("click", ({ target }) => {
  if (target.name === "retry") outbox.retryNow();
  if (target.name === "discard" && confirm("These decisions will be lost.")) outbox.discard();
});
// Others need not wait for the leases to run out.
addEventListener("pagehide", () => {
  if (!outbox.entries.length) api("POST", `${setup.queue}/leave`, null, { keepalive: true }).catch(() => {});
});

await outbox.flush();
await refresh();
if (current) setTimeout(refresh, 3000); // after a reload, the old page's leave may have come second
