// What each drawing tool does with a press, a drag and a release. A gesture is {move(at), end(at, event)}.

import { blank, encode, INK } from "./mask.js";

const REACH = 9; // pixels of the screen within which a shape is grabbed
const DRAG = 4; // and beyond which a press is a drag

const clamp = (value, most) => Math.min(Math.max(value, 0), most);
const pixelAt = ([x, y], { width, height }) => [clamp(Math.floor(x), width - 1), clamp(Math.floor(y), height - 1)];
const isInside = ([x, y], { width, height }) => x >= 0 && y >= 0 && x < width && y < height;
const travelled = (pane, at) => Math.hypot(at[0] - pane.at[0], at[1] - pane.at[1]) * pane.scale > DRAG;

/** Null if it has no area. */
function boxBetween(one, other, { width, height }) {
  const [[x1, x2], [y1, y2]] = [width, height].map((most, axis) => [one[axis], other[axis]].map((end) => clamp(Math.round(end), most)).sort((a, b) => a - b));
  return x1 < x2 && y1 < y2 ? [x1, y1, x2, y2] : null;
}

/** Moved by whole pixels, as far as the image allows. */
function shifted(shape, offset, { width, height }) {
  const steps = [width, height].map((most, axis) => {
    const [low, high] = [shape[axis], shape[axis + 2] ?? shape[axis] + 1];
    return clamp(low + Math.round(offset[axis]), most - (high - low)) - low;
  });
  return shape.map((end, n) => end + steps[n % 2]);
}

export class Gestures {
  /** `selector` turns clicks and boxes into a selection. */
  constructor(board, draft, selector) {
    Object.assign(this, { board, draft, selector });
  }

  /** The gesture of a press in a pane, or nothing if the view should be dragged. */
  begin(tool, pane, brush) {
    const hit = this.hit(tool, pane);
    this.board.picked = hit;
    if (hit) return this.#dragShape(hit, pane);
    if (tool === "move") return this.#dragMask(pane);
    if (tool === "brush" || tool === "eraser") return this.#stroke(pane, brush / 2 / pane.scale, tool === "eraser");
    if (tool === "object") return this.#dragBox(pane, (box, event) => this.selector.choose(pane, box, isInside(pane.at, pane.image) && pixelAt(pane.at, pane.image), event));
    if (!pane.isFirst) throw new Error("Points, boxes and the error’s place go on the first frame.");
    if (tool === "point") return isInside(pane.at, pane.image) && this.#dragShape(this.#add(pane.half, "marks", pixelAt(pane.at, pane.image)), pane);
    if (tool === "region" && !this.draft.known.halves.includes("false")) throw new Error("A true sample has no error to mark.");
    return this.#dragBox(pane, (box) => box && this.#add(...(tool === "box" ? [pane.half, "marks"] : ["false", "regions"]), box));
  }

  /** The shape that this tool would grab, with the opposite corner as `anchor` if it grabs a corner. */
  hit(tool, pane) {
    const [[x, y], reach] = [pane.at, REACH / pane.scale];
    const near = (a, b) => Math.abs(a - b) <= reach;
    for (const list of { point: ["marks"], box: ["marks"], region: ["regions"], move: ["marks", "regions"] }[tool] ?? []) {
      for (const [index, shape] of [...this.board.shapes(pane, list).entries()].reverse()) {
        const [x1, y1, x2, y2] = shape;
        const found = { half: pane.half, list, index };
        if (shape.length === 2 ? tool === "box" : tool === "point") continue;
        if (shape.length === 2) {
          if (Math.hypot(x - x1 - 0.5, y - y1 - 0.5) <= Math.max(reach, 4)) return found;
        } else if (x >= x1 - reach && x <= x2 + reach && y >= y1 - reach && y <= y2 + reach) {
          const [upright, level] = [near(x, x1) || near(x, x2), near(y, y1) || near(y, y2)];
          if (upright && level) return { ...found, anchor: [x < (x1 + x2) / 2 ? x2 : x1, y < (y1 + y2) / 2 ? y2 : y1] };
          if (upright || level || tool === "move") return found;
        }
      }
    }
    return null;
  }

  #edit({ half, list }, mutate, step) {
    this.draft.change((doc) => mutate(list === "marks" ? doc[half].marks : (doc.regions ??= structuredClone(this.draft.known.regions))), step);
  }

  #add(half, list, shape) {
    const picked = { half, list, step: Symbol() };
    this.#edit(picked, (shapes) => (picked.index = shapes.push(shape) - 1), picked.step);
    return (this.board.picked = picked);
  }

  #dragShape(hit, pane) {
    const shape = this.board.shapes(pane, hit.list)[hit.index];
    const step = hit.step ?? Symbol();
    let dragging = false;
    return {
      move: (at) => {
        if (!(dragging ||= travelled(pane, at))) return;
        const moved = hit.anchor ? boxBetween(hit.anchor, at, pane.image) : shifted(shape, [at[0] - pane.at[0], at[1] - pane.at[1]], pane.image);
        if (moved) this.#edit(hit, (shapes) => (shapes[hit.index] = moved), step);
      },
    };
  }

  #dragBox(pane, done) {
    const box = (at) => (travelled(pane, at) ? boxBetween(pane.at, at, pane.image) : null);
    return {
      move: (at) => (this.board.sketch = { half: pane.half, box: box(at) }),
      end: (at, event) => done(box(at), event),
    };
  }

  #copyMask({ image }, offset = [0, 0]) {
    const [copy, mask] = [blank(image), this.board.mask(image)];
    if (mask) copy.drawImage(mask.canvas, ...offset);
    return copy;
  }

  #stroke(pane, radius, erase) {
    const mask = Object.assign(this.#copyMask(pane), {
      strokeStyle: INK, lineWidth: 2 * radius, lineCap: "round", globalCompositeOperation: erase ? "destination-out" : "source-over",
    });
    let last = pane.at;
    const move = (at) => {
      mask.stroke(new Path2D(`M${last}L${at[0] + 0.01},${at[1]}`));
      last = at;
      this.board.sketch = { half: pane.half, image: pane.image.id, mask, brush: { at, radius } };
    };
    move(last);
    return { move, end: () => (!erase || this.board.mask(pane.image)) && this.selector.set(pane.image, encode(mask)) };
  }

  #dragMask(pane) {
    const mask = this.board.mask(pane.image);
    if (!mask?.getImageData(...pixelAt(pane.at, pane.image), 1, 1).data[3]) return null;
    const offset = (at) => at.map((end, axis) => Math.round(end - pane.at[axis]));
    return {
      move: (at) => (this.board.sketch = { image: pane.image.id, mask, offset: offset(at) }),
      end: (at) => travelled(pane, at) && this.selector.set(pane.image, encode(this.#copyMask(pane, offset(at)))),
    };
  }

  /** Delete the picked shape, or else the selection. */
  remove() {
    const { picked } = this.board;
    this.board.picked = null;
    if (picked) this.#edit(picked, (shapes) => shapes.splice(picked.index, 1));
    else if (this.draft.doc.selection) this.selector.set(null, null);
  }

  /** Move the picked shape. Gives whether there is one. */
  nudge(offset) {
    const { picked } = this.board;
    const pane = this.board.panes().find(({ half }) => half === picked?.half);
    if (!pane || !this.board.shapes(pane, picked.list)[picked.index]) return false;
    this.#edit(picked, (shapes) => (shapes[picked.index] = shifted(shapes[picked.index], offset, pane.image)), picked);
    return true;
  }
}
