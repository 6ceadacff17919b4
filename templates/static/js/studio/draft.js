// The open draft: its document with undo, saved as it changes. Until the server has a change, the
// browser's storage keeps it, so a closed tab or a lost connection drops nothing.

import { api } from "../api.js";

const SAVE_MS = 300;
const RETRY_MS = 3000;
const POLL_MS = 400;
const MOST_UNDO = 200;
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
export const isRunning = (call) => ["queued", "running"].includes(call.state);

/** Fires "open" for another draft, "change" for the document, and "update" for what the server says of it. */
export class Draft extends EventTarget {
  doc = null;
  known = null; // the server's latest description
  images = new Map();
  trouble = null; // the error of the last save
  past = [];
  future = [];
  #saved = null; // the document that the server has, as `version`
  #saving = null;
  #timers = {};
  #step = null;

  get url() {
    return `/api/v1/drafts/${this.known.id}`;
  }

  get isSaved() {
    return this.doc === this.#saved;
  }

  get #key() {
    return `viver-draft:${this.known.id}`;
  }

  on(events, listener) {
    events.split(" ").forEach((event) => this.addEventListener(event, listener));
  }

  open(described) {
    Object.assign(this, { known: described, version: described.version, past: [], future: [], images: new Map(), trouble: null });
    this.doc = this.#saved = described.document;
    const kept = JSON.parse(localStorage[this.#key] ?? "null");
    if (kept && !described.sent) Object.assign(this, kept);
    described.images.forEach((image) => this.images.set(image.id, image));
    this.dispatchEvent(new Event("open"));
    this.#learn(described);
    if (!this.isSaved) this.save();
  }

  /** Changes in a row with the same `step`, such as one drag or one field's typing, are undone together. */
  change(mutate, step = null) {
    const before = this.doc;
    const doc = { ...structuredClone({ ...before, selection: null }), selection: before.selection };
    mutate(doc);
    // The false half follows the true one in each field, until it has been given its own.
    for (const fields of [["prompt", "suggestion"], ["marks"]]) {
      const follows = [before.false, doc.false].every((half) => same(half[fields[0]], before.true[fields[0]]));
      if (follows && !same(doc.true[fields[0]], before.true[fields[0]])) fields.forEach((field) => (doc.false[field] = structuredClone(doc.true[field])));
    }
    const look = (one) => ["true", "false"].map((half) => [one[half].images[0], one[half].marks]);
    if (!same(look(doc), look(before))) doc.regions = null;
    if (step === null || step !== this.#step) this.past = [...this.past.slice(-MOST_UNDO), before];
    [this.#step, this.future] = [step, []];
    this.#set(doc);
  }

  /** Undo with `past, future`, and redo with `future, past`. */
  travel(from, to) {
    if (!this[from].length) return;
    this[to].push(this.doc);
    this.#step = null;
    this.#set(this[from].pop());
  }

  #set(doc) {
    this.doc = doc;
    this.#keep();
    this.#later("save", SAVE_MS);
    this.dispatchEvent(new Event("change"));
  }

  #keep() {
    if (this.isSaved) localStorage.removeItem(this.#key);
    else localStorage[this.#key] = JSON.stringify({ version: this.version, doc: this.doc });
  }

  #later(method, milliseconds) {
    clearTimeout(this.#timers[method]);
    this.#timers[method] = setTimeout(() => this[method](), milliseconds);
  }

  /** Resolves once the server has the document, or `trouble` says why not. */
  save() {
    return (this.#saving ??= this.#saveAll().finally(() => (this.#saving = null)));
  }

  async #saveAll() {
    while (!this.isSaved) {
      const { doc } = this;
      try {
        const reply = await api("PUT", this.url, { version: this.version, document: doc });
        [this.#saved, this.version, this.trouble] = [doc, reply.version, null];
        this.#keep();
        this.#learn(reply);
      } catch (error) {
        this.trouble = error;
        if (error.passing) this.#later("save", RETRY_MS);
        return this.dispatchEvent(new Event("update"));
      }
    }
  }

  /** Call one of the draft's routes, which act on the saved document. */
  async post(route, body) {
    await this.save();
    if (!this.isSaved) throw this.trouble;
    return api("POST", `${this.url}/${route}`, route === "send" ? { ...body, version: this.version } : body);
  }

  async refresh() {
    const reply = await api("GET", this.url).catch(() => this.known);
    if (reply.id === this.known.id) this.#learn(reply);
  }

  /** End a conflict with this page's document, or with the server's. */
  async resolve({ mine }) {
    const theirs = await api("GET", this.url);
    [this.#saved, this.version, this.trouble] = [theirs.document, theirs.version, null];
    this.past.push(mine ? theirs.document : this.doc); // so that the other is one undo away
    this.#learn(theirs);
    this.#set(mine ? this.doc : theirs.document);
  }

  async discard() {
    await this.#saving;
    await api("DELETE", this.url);
    this.#saved = this.doc;
    this.#keep();
  }

  #learn(described) {
    described.images.forEach((image) => this.images.set(image.id, image));
    if (described.version >= this.known.version) this.known = described;
    if (described.calls.some(isRunning)) this.#later("refresh", POLL_MS);
    this.dispatchEvent(new Event("update"));
  }
}
