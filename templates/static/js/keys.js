// One key for each control: an element lists its keys in `data-key`.

const TYPING = "textarea, select, input:not([type=checkbox], [type=radio], [type=file])";

/** The key that was pressed as a shortcut, or null while the person types or holds a modifier. */
export function shortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches(TYPING)) return null;
  // On a layout without Latin letters, the key in a letter's place stands for it.
  return (/^[^\x00-\x7f]$/.test(event.key) && event.code.match(/^Key(.)$/)?.[1] || event.key).toLowerCase();
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && event.target.matches(TYPING)) return event.target.blur();
  const key = shortcut(event);
  const control = [...document.querySelectorAll("[data-key]")].find(
    (element) => element.dataset.key.split(" ").includes(key) && element.parentElement.checkVisibility(),
  );
  if (!control) return;
  event.preventDefault();
  // A key that is held down must not answer a row of samples.
  if (event.repeat && !control.matches("[data-zoom]")) return;
  if (control.matches("textarea")) control.focus();
  else control.click();
});
