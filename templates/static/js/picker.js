// An ordered list of images, added by choosing, dropping or pasting. Each is uploaded at once.

import { upload } from "./api.js";
import { make } from "./dom.js";

const MOST = 8;
const pickers = [];

export class Picker {
  #images = [];

  constructor(root) {
    this.root = root;
    this.error = root.querySelector(".errorlist");
    const input = root.querySelector("input");
    input.addEventListener("change", () => {
      this.add(input.files);
      input.value = "";
    });
    // The whole card takes a drop, and a paste while the focus is inside it.
    this.area = root.parentElement;
    this.area.addEventListener("dragover", (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      root.classList.add("over");
    });
    this.area.addEventListener("dragleave", () => root.classList.remove("over"));
    this.area.addEventListener("drop", (event) => {
      root.classList.remove("over");
      if (event.dataTransfer.files.length) event.preventDefault();
      this.add(event.dataTransfer.files);
    });
    pickers.push(this);
  }

  get isEmpty() {
    return !this.#images.length;
  }

  set(ids = [], urls = []) {
    this.#images = ids.map((id, n) => ({ id, url: urls[n] }));
    this.error.textContent = "";
    this.#draw();
  }

  /** The images' ids, once the uploads are done. It throws if one of those fails. */
  async ids() {
    const images = [...this.#images];
    await Promise.all(images.map((image) => image.upload));
    if (images.some((image) => !image.id)) throw new Error(this.error.textContent);
    return images.map((image) => image.id);
  }

  add(files) {
    const room = MOST - this.#images.length;
    this.error.textContent = files.length > room ? `A sample has at most ${MOST} images; the rest were left out.` : "";
    const byName = [...files].sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
    for (const file of byName.slice(0, room)) {
      const image = { url: URL.createObjectURL(file) };
      image.upload = this.#upload(image, file);
      this.#images.push(image);
    }
    this.#draw();
  }

  async #upload(image, file) {
    const preview = image.url;
    try {
      Object.assign(image, await upload(file));
    } catch (error) {
      this.error.textContent = error.message;
      this.#images = this.#images.filter((other) => other !== image);
    }
    this.#draw();
    URL.revokeObjectURL(preview);
  }

  #draw() {
    const images = this.#images;
    const button = (sign, ariaLabel, change) => make("button", {
      type: "button", className: "small", ariaLabel, title: ariaLabel,
      onclick: () => {
        change();
        this.#draw();
        this.root.querySelector("input").focus();
      },
    }, sign);
    this.root.querySelector(".picked").replaceChildren(...images.map((image, n) => {
      const earlier = button("←", `Move image ${n + 1} earlier`, () => images.splice(n - 1, 0, ...images.splice(n, 1)));
      const remove = button("×", `Remove image ${n + 1}`, () => images.splice(n, 1));
      return make("li", { ariaBusy: !image.id },
        make("img", { className: "thumbnail", src: image.url, alt: `Image ${n + 1}` }),
        make("div", { className: "row" }, ...(n ? [earlier] : []), remove));
    }));
  }
}

document.addEventListener("paste", (event) => {
  const open = pickers.filter((picker) => picker.root.checkVisibility());
  const picker = open.find((p) => p.area.contains(document.activeElement)) ?? open.find((p) => p.isEmpty) ?? open[0];
  // Text copied from an office program comes with a picture of itself.
  const isText = event.clipboardData.types.includes("text/plain") && event.target.matches("textarea, input:not([type=file])");
  if (!picker || isText || !event.clipboardData.files.length) return;
  event.preventDefault();
  picker.add(event.clipboardData.files);
});
