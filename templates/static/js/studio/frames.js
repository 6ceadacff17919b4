// Each half's images, in order. What is done to the true half's is done to the false half's too.

import { api, upload } from "../api.js";
import { byId, fill, make } from "../dom.js";
import { shortcut } from "../keys.js";

const MOST = 8;

export const thumbnail = (image, className = "") => make("img", { className, src: `${image.url}?thumbnail=1`, alt: "" });

/** Upload a file into the draft, perhaps as an edit of one of its images. */
export async function bringIn(draft, file, editOf = null) {
  const { url } = draft;
  const image = await api("POST", `${url}/images`, { image: (await upload(file)).id, edit_of: editOf });
  if (url !== draft.url) throw new Error(`${file.name} arrived after its draft was closed.`);
  draft.images.set(image.id, image);
  return image.id;
}

/** `onEdited` takes a file that is dropped or pasted once the draft has an image. */
export function setUpFrames(draft, board, { attempt, onEdited }) {
  const isEmpty = () => draft.known.halves.every((half) => !draft.doc[half].images.length);
  const change = (half, mutate) => draft.change((doc) => {
    const both = half === "true" && doc.true.images.length === doc.false.images.length;
    (both ? ["true", "false"] : [half]).forEach((name) => mutate(doc[name].images));
    // An edit would otherwise be made of a frame that is gone.
    const kept = [...doc.true.images, ...doc.false.images].map((id) => draft.images.get(id).original);
    if (doc.selection && !kept.includes(draft.images.get(doc.selection.image).original)) doc.selection = null;
  });
  const step = (frame) => {
    board.frame = frame;
    draft.dispatchEvent(new Event("update"));
  };

  const add = attempt(async (half, files) => {
    if (draft.doc[half].images.length + files.length > MOST) throw new Error(`A sample has at most ${MOST} images.`);
    const ids = [];
    for (const file of files.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }))) ids.push(await bringIn(draft, file));
    change(half, (images) => images.push(...ids));
    if (!draft.doc[half].prompt) byId(`${half}-prompt`).focus();
  });

  function listen(input, half) {
    input.addEventListener("change", () => {
      add(half ?? draft.known.halves[0], [...input.files]);
      input.value = "";
    });
  }

  listen(byId("first").querySelector("input"));
  for (const half of ["true", "false"]) {
    listen(byId(half).querySelector("[type=file]"), half);
    byId(half).addEventListener("click", ({ target }) => {
      const [action, frame] = [target.dataset.frames, board.frameOf(half)];
      if (!action) return;
      board.frame = frame + { earlier: -1, later: 1, remove: 0 }[action];
      change(half, (images) => {
        const moved = images.splice(frame, 1);
        if (action !== "remove") images.splice(board.frame, 0, ...moved);
      });
    });
  }

  const receive = (event, files) => {
    if (!files.length || !draft.doc) return;
    event.preventDefault();
    if (isEmpty() || files.length > 1) add(draft.known.halves[0], [...files]);
    else onEdited(files[0]);
  };
  document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  document.addEventListener("drop", (event) => receive(event, event.dataTransfer.files));
  // Text copied from an office program comes with a picture of itself.
  document.addEventListener("paste", (event) => {
    if (!(event.clipboardData.types.includes("text/plain") && event.target.matches("textarea, input"))) receive(event, event.clipboardData.files);
  });
  document.addEventListener("keydown", (event) => {
    const [direction, count] = [{ ",": -1, ".": 1 }[shortcut(event)], Math.max(draft.doc?.true.images.length, draft.doc?.false.images.length)];
    if (direction && count) step((board.frame + direction + count) % count);
  });

  draft.on("change update", () => {
    byId("first").hidden = !isEmpty();
    byId("advice").hidden = isEmpty();
    for (const half of ["true", "false"]) {
      const [{ images }, frame] = [draft.doc[half], board.frameOf(half)];
      const able = { earlier: frame > 0, later: frame < images.length - 1, remove: images.length > 0 };
      byId(half).querySelectorAll("[data-frames]").forEach((button) => {
        Object.assign(button, { disabled: !able[button.dataset.frames], hidden: images.length < 2 && button.dataset.frames !== "remove" });
      });
      fill(byId(half).querySelector(".frames"), [images, frame], () => (images.length < 2 ? [] : images).map((id, n) => make(
        "button", { ariaLabel: `Frame ${n + 1} of the ${half} half`, ariaPressed: n === frame, onclick: () => step(n) }, thumbnail(draft.images.get(id)),
      )));
    }
  });
}
