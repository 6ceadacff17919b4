// The open draft: its document with undo, saved as it changes. Until the server has a change, the
// browser's storage keeps it, so a closed tab or a lost connection drops nothing.

import { api } from "../api.js";
import { address, storageKey } from "../site.js";
import { areVersions, copyOf, settle } from "./document.js";

const SAVE_MS = 300;
const RETRY_MS = 3000;
const POLL_MS = 400;
const MAX_UNDO = 200;
const PAINTING_TOOLS = ["remove", "replace", "edit"];

export const isRunning = (call) => ["queued", "running"].includes(call.state);
export const isPainting = (call) => PAINTING_TOOLS.includes(call.tool);
export const awaitsCandidate = (call) => isPainting(call) && isRunning(call) && !call.result.images;

/**
 * Fires "open" when another draft is opened, "change" when the document changes,
 * and "update" when the server has said something about the draft.
 */
export class Draft extends EventTarget {
  doc = null;
  fromServer = null; // the server's latest description of the draft
  images = new Map();
  saveError = null;
  past = [];
  future = [];
  #savedDoc = null; // the document that the server has, as `version`
  #saving = null;
  #saveTimer;
  #refreshTimer;
  #undoGroup = null;
  #imageRequests = 0; // uploads and edits that the server has not taken on yet

  get url() {
    return address(`api/v1/drafts/${this.fromServer.id}`);
  }

  get isSaved() {
    return this.doc === this.#savedDoc;
  }

  /** The half whose images are edited: the false one, unless the draft is of a true sample alone. */
  get editedHalf() {
    return this.fromServer.halves.at(-1);
  }

  /** Whether an image that was asked for has yet to come. */
  get awaitsImage() {
    return this.#imageRequests > 0 || this.fromServer.calls.some(awaitsCandidate);
  }

  /** Run `request`, which is to bring an image. */
  async awaitingImage(request) {
    this.#imageRequests++;
    this.dispatchEvent(new Event("update"));
    try {
      return await request();
    } finally {
      this.#imageRequests--;
      this.dispatchEvent(new Event("update"));
    }
  }

  /** The edited half's frames that hold a version of this image. */
  framesWith(image, doc = this.doc) {
    const ids = doc[this.editedHalf].images;
    return [...ids.keys()].filter((frame) => areVersions(image, this.images.get(ids[frame])));
  }

  /** The edited half's frames that the selection lies on. */
  selectedFrames(doc = this.doc) {
    return this.framesWith(this.images.get(doc.selection?.image), doc);
  }

  get #storageKey() {
    return storageKey(`viver-draft:${this.fromServer.id}`);
  }

  /** `events` are names with spaces between them. */
  on(events, listener) {
    for (const event of events.split(" ")) this.addEventListener(event, listener);
  }

  open(description) {
    this.fromServer = description;
    this.past = [];
    this.future = [];
    this.images = new Map();
    this.doc = description.document;
    this.#markSaved(description.document, description.version);
    const unsaved = JSON.parse(localStorage[this.#storageKey] ?? "null");
    if (unsaved) {
      this.doc = unsaved.doc;
      this.version = unsaved.version;
    }
    this.#addImages(description);
    this.dispatchEvent(new Event("open"));
    this.#receive(description);
    // Through the API, a selection can be left on an image that the page would not show it on.
    if (this.doc.selection && !this.selectedFrames().length) this.change(() => {});
    if (!this.isSaved) this.save();
  }

  /** Changes in a row with one `undoGroup`, such as a drag or a field's typing, are undone together. */
  change(mutate, undoGroup = null) {
    const before = this.doc;
    const doc = copyOf(before);
    mutate(doc);
    settle(before, doc, this.images);
    if (this.selectedFrames(doc).length === 0) doc.selection = null;
    const continuesGroup = undoGroup !== null && undoGroup === this.#undoGroup;
    if (!continuesGroup) this.past = [...this.past.slice(-MAX_UNDO), before];
    this.#undoGroup = undoGroup;
    this.future = [];
    this.#set(doc);
  }

  undo() {
    this.#restore(this.past, this.future);
  }

  redo() {
    this.#restore(this.future, this.past);
  }

  #restore(from, to) {
    if (!from.length) return;
    to.push(this.doc);
    this.#undoGroup = null;
    this.#set(from.pop());
  }

  #set(doc) {
    this.doc = doc;
    this.#storeLocally();
    this.#saveAfter(SAVE_MS);
    this.dispatchEvent(new Event("change"));
  }

  #storeLocally() {
    if (this.isSaved) localStorage.removeItem(this.#storageKey);
    else localStorage[this.#storageKey] = JSON.stringify({ version: this.version, doc: this.doc });
  }

  #markSaved(doc, version) {
    this.#savedDoc = doc;
    this.version = version;
    this.saveError = null;
  }

  #saveAfter(milliseconds) {
    clearTimeout(this.#saveTimer);
    this.#saveTimer = setTimeout(() => this.save(), milliseconds);
  }

  /** Resolves once the server has the document, or `saveError` says why not. */
  save() {
    this.#saving ??= this.#saveAll().finally(() => {
      this.#saving = null;
    });
    return this.#saving;
  }

  async #saveAll() {
    while (!this.isSaved) {
      const { doc } = this;
      try {
        const reply = await api("PUT", this.url, { version: this.version, document: doc });
        this.#markSaved(doc, reply.version);
        this.#storeLocally();
        this.#receive(reply);
      } catch (error) {
        this.saveError = error;
        if (error.isTemporary) this.#saveAfter(RETRY_MS);
        if (error.status === 409) await this.refresh(); // to learn whether it was changed or sent
        this.dispatchEvent(new Event("update"));
        return;
      }
    }
  }

  async requireSaved() {
    await this.save();
    if (!this.isSaved) throw this.saveError;
  }

  /** Call one of the draft's routes, which act on the saved document. */
  async post(route, body) {
    await this.requireSaved();
    if (route === "send") body = { ...body, version: this.version };
    return api("POST", `${this.url}/${route}`, body);
  }

  /** If the server is away, this asks again later: it may have a call that the page has not heard of. */
  async refresh() {
    let reply;
    try {
      reply = await api("GET", this.url);
    } catch (error) {
      if (error.isTemporary || this.fromServer.calls.some(isRunning)) this.#refreshAfter(RETRY_MS);
      return;
    }
    if (reply.id === this.fromServer.id) this.#receive(reply);
  }

  #refreshAfter(milliseconds) {
    clearTimeout(this.#refreshTimer);
    this.#refreshTimer = setTimeout(() => this.refresh(), milliseconds);
  }

  /** End a conflict with this page's document, or with the server's. The other is then one undo away. */
  async resolveConflict({ keepMine }) {
    const theirs = await api("GET", this.url);
    if (theirs.sent) {
      this.#receive(theirs);
      return;
    }
    this.#markSaved(theirs.document, theirs.version);
    this.past.push(keepMine ? theirs.document : this.doc);
    this.#receive(theirs);
    this.#set(keepMine ? this.doc : theirs.document);
  }

  async discard() {
    await this.#saving;
    try {
      await api("DELETE", this.url);
    } catch (error) {
      if (error.status !== 404) throw error; // else another tab has discarded it
    }
    this.forgetUnsaved();
  }

  forgetUnsaved() {
    this.#savedDoc = this.doc;
    this.saveError = null;
    this.#storeLocally();
  }

  #addImages(description) {
    for (const image of description.images) this.images.set(image.id, image);
  }

  #receive(description) {
    this.#addImages(description);
    if (description.version >= this.fromServer.version) this.fromServer = description;
    if (description.calls.some(isRunning)) this.#refreshAfter(POLL_MS);
    this.dispatchEvent(new Event("update"));
  }
}
