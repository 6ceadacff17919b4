// Changing the image: by a model, by OpenCV or with a file. Each outcome is a candidate for the false half.

import { api } from "../api.js";
import { byId, fill, make } from "../dom.js";
import { isRunning } from "./draft.js";
import { bringIn, thumbnail } from "./frames.js";

const NEEDS = { remove: "inpaint", replace: "inpaint", edit: "edit" };
const DOING = { remove: "Removing", replace: "Replacing", edit: "Editing", suggest: "Asking for prompts", probe: "Asking" };

/** What a call is waiting for or failed of, or nothing. */
export function callNotice(call) {
  if (!isRunning(call)) return call.error ? [make("p", { className: "notice error words" }, `${call.model}: ${call.error}`)] : [];
  const cause = call.no_worker ? `No worker is running on the ${call.no_worker} queue; this waits for one.` : call.error;
  const cancel = make("button", { className: "small", onclick: () => api("POST", `/api/v1/jobs/${call.job}/cancel`).catch(() => {}) }, "Cancel");
  return [make("p", { className: `notice words ${cause ? "warning" : ""}` }, `${DOING[call.tool]} with ${call.model}… ${cause} `, cancel)];
}

/** Gives the function that takes an edited file. */
export function setUpPainting(draft, board, { models, attempt }) {
  const able = (ability) => models.filter((model) => model.abilities.includes(ability)).map((model) => model.name);
  const painters = [...new Set([...able("inpaint"), ...able("edit")])];
  const awaited = new Set(); // calls whose first candidate is to be taken when it comes
  const half = () => draft.known.halves.at(-1);
  const current = () => draft.images.get(draft.doc[half()].images[board.frameOf(half())]);
  const candidates = () => [...draft.images.values()].filter((image) => image.original === current()?.original);

  /** Put an image in the place of its own original, wherever the person is looking now. */
  function take(id) {
    const { original } = draft.images.get(id);
    draft.change(({ [half()]: { images } }) => {
      const frame = current()?.original === original ? board.frameOf(half()) : images.findIndex((other) => draft.images.get(other).original === original);
      if (frame >= 0) images[(board.frame = frame)] = id;
    });
  }

  const paint = attempt(async (action) => {
    const chosen = byId("painter").value;
    const model = able(NEEDS[action]).includes(chosen) || (action === "remove" && chosen === "opencv") ? chosen : null;
    const body = { action, model, prompt: draft.doc.instruction, frame: board.frameOf(half()), count: Number(byId("count").value) };
    awaited.add((await draft.post("paint", body)).calls[0].id);
    await draft.refresh();
  });

  const useFile = attempt(async (file) => {
    await draft.save(); // the selection confines it
    if (!current()) throw new Error("Add the original image first.");
    take(await bringIn(draft, file, draft.doc.selection?.image ?? current().id));
  });

  byId("painter").append(...painters.map((name) => new Option(name)), new Option("OpenCV (removal only)", "opencv"));
  byId("painters").hidden = !painters.length;
  const lacking = [["replace", "inpaint"], ["edit by instruction", "edit"]].filter(([, ability]) => !able(ability).length).map(([words]) => words);
  if (lacking.length) byId("lacking").textContent = `No model here can ${lacking.join(" or ")}.${able("inpaint").length ? "" : " Remove fills the selection from its surroundings, with OpenCV."}`;
  byId("instruction").hidden = !painters.length;
  document.querySelectorAll("[data-paint]").forEach((button) => button.addEventListener("click", () => paint(button.dataset.paint)));
  byId("instruction").addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    paint(draft.doc.selection && able("inpaint").length ? "replace" : "edit");
  });
  byId("edited").addEventListener("change", ({ target }) => {
    useFile(target.files[0]);
    target.value = "";
  });
  byId("cycle").addEventListener("click", () => {
    const all = candidates();
    take(all[(all.findIndex(({ id }) => id === current().id) + 1) % all.length].id);
  });

  draft.on("change update", () => {
    const calls = draft.known.calls.filter((call) => NEEDS[call.tool]);
    const arrived = calls.find((call) => call.result.images && awaited.delete(call.id));
    if (arrived) return take(arrived.result.images[0]);
    document.querySelectorAll("[data-paint]").forEach((button) => {
      const action = button.dataset.paint;
      button.disabled = !current() || (action !== "edit" && !draft.doc.selection) || (action !== "remove" && !able(NEEDS[action]).length);
    });
    const shown = calls.filter((call, n) => n === 0 || isRunning(call));
    fill(byId("calls"), shown, () => shown.flatMap(callNotice));
    const all = candidates().length > 1 ? candidates() : [];
    fill(byId("candidates"), [all.map(({ id }) => id), current()?.id], () => all.map((image) => {
      const last = image.made.at(-1);
      const label = image.id === image.original ? "Original" : last?.model ?? last?.method ?? "As sent";
      return make("button", { ariaPressed: image.id === current().id, onclick: () => take(image.id) }, thumbnail(image, "thumbnail"), label);
    }));
    byId("choosing").hidden = !all.length;
    byId("download").hidden = !current();
    if (current()) byId("download").href = current().url;
  });
  return useFile;
}
