// A sample's checklist. A voter unticks the checks that fail, and a false vote then names them.

import { byId, make } from "../dom.js";
import { questionKey, Recent } from "./recent.js";

const KEYED_CHECKS = 9;

export class Checklist {
  #key = null; // of the question on the screen

  /** Without `storageName` it is only read, as by a reviewer. */
  constructor(storageName) {
    this.list = byId("sample-checks");
    this.drafts = storageName ? new Recent(storageName) : null;
    this.list.addEventListener("change", () => this.drafts.set(this.#key, this.failed));
  }

  /** The numbers of the unticked checks, from 1. */
  get failed() {
    const boxes = [...this.list.querySelectorAll("input")];
    return boxes.filter((box) => !box.checked).map((box) => Number(box.value));
  }

  show(item) {
    const checks = item.checklist ?? [];
    this.#key = questionKey(item);
    const failed = this.drafts?.get(this.#key) ?? [];
    this.list.parentElement.hidden = !checks.length;
    this.list.replaceChildren(...checks.map((check, index) => this.#entry(check, index + 1, failed)));
  }

  #entry(check, number, failed) {
    if (!this.drafts) return make("li", { className: "words" }, `${number}. ${check}`);
    const box = make("input", { type: "checkbox", value: number, checked: !failed.includes(number) });
    const label = make("label", { className: "check" }, box, make("span", { className: "words" }, check));
    if (number <= KEYED_CHECKS) {
      box.dataset.key = number;
      label.append(make("kbd", {}, String(number)));
    }
    return make("li", {}, label);
  }
}
