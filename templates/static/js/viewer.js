// Shows 1 to 8 images, together or one at a time, with zoom and pan by wheel, drag, pinch and keys.

import { make } from "./dom.js";
import { shortcut } from "./keys.js";

const SVG = "http://www.w3.org/2000/svg";
const MOST_ZOOM = 24;
const ARROWS = { arrowleft: [1, 0], arrowright: [-1, 0], arrowup: [0, 1], arrowdown: [0, -1] };
const KEPT = 48; // the images of a few samples ahead, and of the last one for an undo
const loads = new Map();

/** Fetch and decode an image once, so that showing it later takes one frame. */
export function preload(url) {
  const load = loads.get(url) ?? fetchImage(url);
  loads.delete(url);
  loads.set(url, load);
  if (loads.size > KEPT) loads.delete(loads.keys().next().value);
  return load;
}

async function fetchImage(url) {
  const image = make("img", { src: url, draggable: false });
  return image.decode().then(() => image, () => (loads.delete(url), null));
}

function regionsOver(image, regions) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", `0 0 ${image.naturalWidth} ${image.naturalHeight}`);
  for (const [x, y, right, bottom] of regions) {
    const box = svg.appendChild(document.createElementNS(SVG, "rect"));
    Object.entries({ x, y, width: right - x, height: bottom - y }).forEach((pair) => box.setAttribute(...pair));
  }
  return svg;
}

export class Viewer {
  #view = { zoom: 1, x: 0, y: 0 };
  #pointers = new Map();
  #frame = 0; // 0 shows them all
  #turn = 0;

  constructor(root) {
    this.root = root;
    [this.stage, this.sheet, this.frames, this.fault] = ["stage", "sheet", "frames", "fault"].map((part) => root.querySelector(`.viewer-${part}`));
    new ResizeObserver(() => this.#arrange()).observe(this.stage);
    root.addEventListener("click", ({ target: { dataset } }) => {
      if (dataset.zoom) this.#zoom(Number(dataset.zoom));
      if (dataset.step) this.#showFrame(this.#frame + Number(dataset.step));
      if (dataset.frame) this.#showFrame(Number(dataset.frame));
      if ("regions" in dataset) this.#toggleRegions();
    });
    document.addEventListener("keydown", (event) => {
      const step = ARROWS[shortcut(event)];
      if (!step || this.#view.zoom === 1 || event.target.matches("[type=radio]")) return;
      event.preventDefault();
      this.#pan(step[0] * 80, step[1] * 80);
    });
    this.#followPointers();
  }

  /** Resolves to true once the images are on the page, or to false if others were asked for meanwhile. */
  async show(urls, { regions = [], keepView = false } = {}) {
    const turn = ++this.#turn;
    const slow = setTimeout(() => this.sheet.replaceChildren(), 60); // never an old image beside a new prompt
    let images = await Promise.all(urls.map(preload)).finally(() => clearTimeout(slow));
    while (turn === this.#turn && images.includes(null)) {
      this.sheet.replaceChildren();
      this.fault.hidden = false;
      await new Promise((resume) => setTimeout(resume, 2000));
      images = await Promise.all(urls.map(preload));
    }
    if (turn !== this.#turn) return false;
    this.fault.hidden = true;
    const several = images.length > 1;
    this.sheet.replaceChildren(...images.map((image, n) => {
      image.alt = several ? `Image ${n + 1} of ${images.length}` : "The sample’s image";
      const overlay = n === 0 && regions.length ? [regionsOver(image, regions)] : [];
      return make("figure", {}, image, ...overlay, ...(several ? [make("figcaption", {}, n + 1)] : []));
    }));
    this.frames.replaceChildren(...(several ? ["All", ...images.map((_, n) => n + 1)] : []).map((label, n) => {
      const button = make("button", { type: "button" }, label);
      button.dataset.frame = n;
      return button;
    }));
    this.root.querySelector("[data-step='1']").hidden = !several;
    this.root.querySelector("[data-regions]").hidden = !regions.length;
    if (!keepView) this.#view = { zoom: 1, x: 0, y: 0 };
    this.#showFrame(keepView ? this.#frame : 0);
    return true;
  }

  #toggleRegions() {
    this.root.querySelector("[data-regions]").ariaPressed = !this.root.classList.toggle("no-regions");
  }

  #showFrame(frame) {
    const figures = [...this.sheet.children];
    const places = figures.length > 1 ? figures.length + 1 : 1;
    const before = this.#frame;
    this.#frame = (frame + places) % places;
    // From one frame to the next the view stays, so that a detail can be followed through time.
    if (!before !== !this.#frame) this.#view = { zoom: 1, x: 0, y: 0 };
    figures.forEach((figure, n) => (figure.hidden = this.#frame > 0 && this.#frame !== n + 1));
    [...this.frames.children].forEach((button, n) => (button.ariaPressed = n === this.#frame));
    this.#arrange();
  }

  /** Use the number of columns that makes the images largest. */
  #arrange() {
    const images = this.sheet.querySelectorAll("figure:not([hidden]) img");
    if (!images.length) return;
    const scale = (columns) => Math.min(
      this.stage.clientWidth / columns / images[0].naturalWidth,
      this.stage.clientHeight / Math.ceil(images.length / columns) / images[0].naturalHeight,
    );
    const best = Array.from(images, (_, n) => n + 1).reduce((a, b) => (scale(b) > scale(a) ? b : a));
    this.sheet.style.setProperty("--columns", best);
    this.#pan(0, 0);
  }

  #zoom(factor, { clientX, clientY } = {}) {
    const box = this.stage.getBoundingClientRect();
    const [x, y] = clientX === undefined ? [box.width / 2, box.height / 2] : [clientX - box.left, clientY - box.top];
    const view = this.#view;
    const zoom = Math.min(Math.max(view.zoom * factor, 1), MOST_ZOOM);
    const change = zoom / view.zoom;
    view.zoom = zoom;
    this.#pan((x - view.x) * (1 - change), (y - view.y) * (1 - change));
  }

  #pan(dx, dy) {
    const view = this.#view;
    view.x = Math.min(0, Math.max(view.x + dx, this.stage.clientWidth * (1 - view.zoom)));
    view.y = Math.min(0, Math.max(view.y + dy, this.stage.clientHeight * (1 - view.zoom)));
    this.sheet.style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.zoom})`;
    this.stage.classList.toggle("zoomed", view.zoom > 1);
  }

  #followPointers() {
    const { stage } = this;
    let travelled = 0;
    stage.addEventListener("wheel", (event) => {
      const factor = Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : event.deltaMode ? 0.05 : 0.002));
      if (factor > 1 || this.#view.zoom > 1) event.preventDefault(); // otherwise the page scrolls
      this.#zoom(factor, event);
    }, { passive: false });
    stage.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      stage.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, event);
      travelled = this.#pointers.size > 1 ? Infinity : 0;
    });
    stage.addEventListener("pointermove", (event) => {
      const last = this.#pointers.get(event.pointerId);
      if (!last) return;
      this.#pointers.set(event.pointerId, event);
      const other = [...this.#pointers.values()].find((pointer) => pointer !== event);
      const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
      travelled += apart(event, last);
      if (other) this.#zoom(apart(event, other) / Math.max(apart(last, other), 1), other);
      else this.#pan(event.clientX - last.clientX, event.clientY - last.clientY);
    });
    stage.addEventListener("pointerup", (event) => {
      if (this.#pointers.has(event.pointerId) && travelled < 5) this.#zoom(this.#view.zoom > 1 ? 0 : 3, event);
    });
    stage.addEventListener("lostpointercapture", (event) => this.#pointers.delete(event.pointerId));
  }
}
