// From clicks and boxes to a selection, by a segmenting model if the studio has one.

import { api } from "../api.js";
import { isRunning } from "./draft.js";
import { blank, decode, encode } from "./mask.js";

function union(pen, other) {
  if (other) pen.drawImage(other.canvas, 0, 0);
  return encode(pen);
}

export class Selector {
  #asked = null; // {image, points, box, base, masks, turn}
  #readied = new Set();

  /** `advise` shows a passing remark, or with none the usual one. */
  constructor(board, draft, hasModel, advise) {
    Object.assign(this, { board, draft, hasModel, advise });
    draft.on("open", () => (this.#asked = null));
  }

  set(image, mask, asked = null) {
    this.#asked = asked;
    this.draft.change((doc) => (doc.selection = mask && { image: image.id, mask }));
  }

  /** Have the image embedded while the person is still looking at it. */
  ready(image) {
    if (!this.hasModel || this.#readied.has(image.id)) return;
    this.#readied.add(image.id);
    this.#request({ image: image.id }).catch((error) => this.advise(error.message));
  }

  /** Shift adds to the selection. Alt tells the model that a point lies beside the last object. */
  async choose({ half, image }, box, point, { shiftKey, altKey }) {
    if (!box && !point) return;
    const base = shiftKey ? this.board.mask(image) : null;
    if (!this.hasModel) {
      if (!box) return this.advise("No model can select objects here. Drag a box around it, or use the brush.");
      const pen = blank(image);
      pen.fillRect(box[0], box[1], box[2] - box[0], box[3] - box[1]);
      return this.set(image, union(pen, base));
    }
    const before = altKey && this.#asked?.image.id === image.id ? this.#asked : null;
    const points = [...(before?.points ?? []), ...(box ? [] : [[...point, altKey ? 0 : 1]])];
    const asked = (this.#asked = { image, points, box: box ?? before?.box ?? null, base: before?.base ?? base, turn: -1 });
    this.board.sketch = { half, clicks: points, box: asked.box };
    this.advise("Finding the object… The first click on an image takes longest.");
    try {
      ({ masks: asked.masks } = await this.#request({ image: image.id, points, box: asked.box }));
    } finally {
      if (asked === this.#asked) {
        this.board.sketch = null;
        this.advise();
      }
    }
    if (asked !== this.#asked) return;
    if (asked.masks.length) this.next();
    else this.advise("The model found nothing there.");
  }

  /** A click may mean a part, the object or its group. The model offers one mask for each. */
  next() {
    const asked = this.#asked;
    if (!asked?.masks?.length) return;
    const { mask } = asked.masks[++asked.turn % asked.masks.length];
    this.set(asked.image, asked.base ? union(decode(mask), asked.base) : mask, asked);
  }

  async #request(body) {
    let reply = await api("POST", `${this.draft.url}/select`, body);
    for (const { job } = reply; job && !reply.masks;) {
      await new Promise((resume) => setTimeout(resume, 1000));
      const state = await api("GET", `/api/v1/jobs/${job}`);
      if (!isRunning(state) && !state.result) throw new Error(state.error || "The selection was cancelled.");
      reply = state.result ?? {};
    }
    return reply;
  }
}
