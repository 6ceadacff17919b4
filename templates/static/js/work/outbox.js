// Decisions on their way to the server. Each stays in the browser's storage until the server has
// answered it, so a lost connection, a restart or a closed tab drops none.

import { api } from "../api.js";

const TIMEOUT_MS = 15_000;
const LONGEST_WAIT_MS = 8_000;

export class Outbox {
  entries = [];
  trouble = null; // the error that the first entry keeps meeting
  #sending = null;
  #wake = () => {};

  /** `on` has `query()`, `accepted(entry, reply)`, `refused(entry, error)` and `changed()`. */
  constructor(prefix, on) {
    Object.assign(this, { prefix, on });
    // A key for each entry, so that two tabs cannot overwrite each other's.
    const stored = Object.keys(localStorage).filter((key) => key.startsWith(prefix));
    this.entries = stored.map((key) => JSON.parse(localStorage[key])).sort((a, b) => a.at - b.at);
    addEventListener("online", () => this.retryNow());
    addEventListener("beforeunload", (event) => this.trouble && event.preventDefault());
  }

  has(id) {
    return this.entries.some((entry) => entry.id === id);
  }

  add(entry) {
    entry.at = Date.now();
    localStorage[this.prefix + entry.id] = JSON.stringify(entry);
    this.entries.push(entry);
    this.flush();
  }

  /** Resolves when nothing is left to send. */
  flush() {
    return (this.#sending ??= this.#sendAll().finally(() => (this.#sending = null)));
  }

  retryNow() {
    this.#wake();
  }

  discard() {
    while (this.entries.length) this.#forget(this.entries[0]);
    this.#wake();
  }

  #forget(entry) {
    localStorage.removeItem(this.prefix + entry.id);
    this.entries = this.entries.filter((other) => other !== entry);
    this.trouble = null;
  }

  async #sendAll() {
    for (let wait = 500; this.entries.length; this.on.changed()) {
      const [entry] = this.entries;
      const url = `/api/v1/assignments/${entry.id}/${entry.action}${this.on.query()}`;
      const reply = await api("POST", url, entry.body, { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch((error) => error);
      if (reply instanceof Error && (reply.passing || [401, 403].includes(reply.status))) {
        this.trouble = reply;
        this.on.changed();
        await new Promise((resume) => setTimeout((this.#wake = resume), wait));
        wait = Math.min(wait * 2, LONGEST_WAIT_MS);
        continue;
      }
      this.#forget(entry);
      wait = 500;
      if (reply instanceof Error) this.on.refused(entry, reply);
      else this.on.accepted(entry, reply);
    }
  }
}
