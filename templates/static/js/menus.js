// A menu is a `details` element. It closes on a click elsewhere, on Escape and when the focus leaves it.

function closeAllBut(element) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(element)) menu.open = false;
  }
}

document.addEventListener("click", ({ target }) => closeAllBut(target));
document.addEventListener("focusin", ({ target }) => closeAllBut(target));
document.addEventListener("keydown", ({ key, target }) => {
  if (key !== "Escape") return;
  target.closest?.(".menu")?.querySelector("summary").focus();
  closeAllBut(null);
});
// The Back button would otherwise bring the page back with its menu open.
addEventListener("pagehide", () => closeAllBut(null));
