// Ticking samples in the browser. Shift extends from the last tick.

const form = document.querySelector("[data-selection]");
const boxes = [...document.getElementsByName("sample")];
let last = 0;

function count() {
  const bar = form?.querySelector("[data-bulk]");
  if (!bar) return;
  const chosen = form.elements.all?.checked ? Number(form.dataset.selection) : boxes.filter((box) => box.checked).length;
  bar.hidden = !chosen;
  bar.querySelector("[data-count]").textContent = `${chosen.toLocaleString("en")} selected`;
}

form?.addEventListener("click", ({ target, shiftKey }) => {
  if (target.type !== "checkbox") return;
  const place = boxes.indexOf(target);
  const along = place < 0 ? boxes : shiftKey ? boxes.slice(Math.min(place, last), Math.max(place, last) + 1) : [];
  along.forEach((box) => (box.checked = target.checked));
  if (form.elements.all && target.name !== "all") form.elements.all.checked = false;
  last = Math.max(place, 0);
  count();
});
addEventListener("pageshow", count); // Back restores the ticks
