// The toolbar, and the pointers and keys that work the board.

import { byId } from "../dom.js";
import { shortcut } from "../keys.js";
import { Gestures } from "./gestures.js";
import { Selector } from "./selector.js";

const TOOL_FOR_TASK = { counting: "point", pointing: "point", "bounding-box": "box", gui: "box" };
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const ADVICE = {
  object: "Click an object, or drag a box around it. Shift adds another, Alt leaves a part out, N tries another shape.",
  rectangle: "Drag a box around an object, or paint over it with the brush.",
  brush: "Paint over what is to change. [ and ] change the size.",
  eraser: "Rub out part of the selection. [ and ] change the size.",
  point: "Click in the true half; the false half copies it. Then add, drag or right-click a point there.",
  box: "Drag in the true half; the false half copies it. Then drag its edge there, or a corner to resize it.",
  region: "Drag a box around the error. It is stored beside the false half, and not drawn into it.",
  move: "Drag a point, a box or the selection, or the picture to pan it.",
};

export function setUpDrawing(draft, board, { hasSegmenter, attempt }) {
  const { canvas } = board;
  const tools = [...document.querySelectorAll("[data-tool]")];
  const pointers = new Map();
  let [tool, task, held, spaced] = ["object", null, null, false];

  const advise = (words) => (byId("advice").textContent = words ?? ADVICE[tool === "object" && !hasSegmenter ? "rectangle" : tool]);
  const selector = new Selector(board, draft, hasSegmenter, advise);
  const gestures = new Gestures(board, draft, selector);
  const hasBrush = () => tool === "brush" || tool === "eraser";

  function take(name) {
    tool = name;
    tools.forEach((button) => (button.ariaPressed = button.dataset.tool === tool));
    byId("brush").hidden = !hasBrush();
    byId("colour").hidden = tool !== "point" && tool !== "box";
    [board.sketch, board.picked] = [null, null];
    board.draw();
    advise();
  }

  function flip(on) {
    byId("flip").ariaPressed = board.flipped = on;
    board.draw();
  }

  draft.on("open", () => (task = null));
  draft.on("open change", () => {
    if (task !== draft.doc.task) take(TOOL_FOR_TASK[(task = draft.doc.task)] ?? "object");
    if (tool === "object" && board.panes().length) selector.ready(board.panes()[0].image);
    flip(false);
  });
  tools.forEach((button) => button.addEventListener("click", () => take(button.dataset.tool)));
  document.querySelectorAll("[data-zoom]").forEach((button) => button.addEventListener("click", () => board.zoom(Number(button.dataset.zoom))));
  byId("flip").addEventListener("click", () => flip(!board.flipped));
  byId("delete").addEventListener("click", () => gestures.remove());

  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    board.zoom(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : event.deltaMode ? 0.05 : 0.002)), event);
  }, { passive: false });
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener("pointerdown", attempt((event) => {
    document.activeElement.blur(); // so that keys are shortcuts again
    if (board.flipped) flip(false);
    const pane = board.locate(event);
    if (!pane) return;
    if (event.button === 2) return (board.picked = gestures.hit("move", pane)) && gestures.remove();
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
    [held, board.sketch] = [null, null]; // a second finger ends the first one's gesture
    const gesture = !spaced && !event.button && pointers.size === 1 && gestures.begin(tool, pane, Number(byId("brush").value));
    if (gesture) held = { gesture, pane };
    board.draw();
  }));
  canvas.addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    const pane = board.locate(event, held?.pane);
    if (last) pointers.set(event.pointerId, event);
    const other = [...pointers.values()].find((pointer) => pointer !== event);
    const apart = (one) => Math.max(Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY), 1);
    if (held) held.gesture.move(pane.at);
    else if (last && other) board.zoom(apart(event) / apart(last), other);
    else if (last) board.pan(event.clientX - last.clientX, event.clientY - last.clientY);
    else if (pane && hasBrush()) board.sketch = { half: pane.half, brush: { at: pane.at, radius: byId("brush").value / 2 / pane.scale } };
    else return (canvas.style.cursor = pane && gestures.hit(tool, pane) ? "move" : "");
    board.draw();
  });
  canvas.addEventListener("pointerup", attempt((event) => {
    const ended = held;
    if (!ended) return;
    [held, board.sketch] = [null, null];
    const outcome = ended.gesture.end?.(board.locate(event, ended.pane).at, event);
    board.draw();
    return outcome;
  }));
  canvas.addEventListener("lostpointercapture", (event) => {
    pointers.delete(event.pointerId);
    held = null;
  });

  document.addEventListener("keyup", (event) => event.key === " " && (spaced = false));
  document.addEventListener("keydown", (event) => {
    const key = shortcut(event);
    if (key === " " && event.target === document.body) spaced = true;
    else if (key === "n") selector.next();
    else if (key === "[" || key === "]") byId("brush").stepUp(key === "[" ? -6 : 6);
    else if (!ARROWS[key]) return;
    else if (!gestures.nudge(ARROWS[key].map((step) => step * (event.shiftKey ? 10 : 1)))) board.pan(...ARROWS[key].map((step) => -80 * step));
    event.preventDefault();
  });
}
