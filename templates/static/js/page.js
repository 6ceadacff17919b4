// Small behaviours that any page asks for with a data attribute.

import "./session.js";
import "./site.js";
import "./menus.js";
import "./once.js";
import "./confirming.js";
import "./unsaved/main.js";

const SUBMITS_ON_CHANGE = "[data-submit-on-change] :is(select, [type=checkbox], [type=radio])";
const LEAVING_MS = 10_000;

function switchTheme() {
  const root = document.documentElement.dataset;
  const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = isDark ? "light" : "dark";
  localStorage.theme = root.theme;
}

async function copy(button) {
  button.parentElement.querySelector("input")?.select();
  // Browsers offer the clipboard only over HTTPS or on localhost.
  await navigator.clipboard?.writeText(button.dataset.copy);
  button.textContent = navigator.clipboard ? "Copied" : "Press Ctrl+C";
}

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-theme-switch]")) switchTheme();
  const copyButton = target.closest("[data-copy]");
  if (copyButton) copy(copyButton);
});

document.addEventListener("change", ({ target }) => {
  if (target.matches(SUBMITS_ON_CHANGE)) target.form.requestSubmit();
});

// A job that ends reloads its page, which would cancel a link that was just clicked. So reloads are
// ignored after such a click, but only for a while: the link may be a download, which leaves the page open.
let leftAt = -Infinity;
addEventListener("beforeunload", () => {
  leftAt = performance.now();
});
document.addEventListener("htmx:beforeOnLoad", (event) => {
  const isLeaving = performance.now() - leftAt < LEAVING_MS;
  if (isLeaving && event.detail.xhr.getResponseHeader("HX-Refresh")) event.preventDefault();
});
