/** A new element. Strings among `children` become text, never markup. */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const byId = (id) => document.getElementById(id);

/** What the template passed with `json_script`. */
export const given = (id) => JSON.parse(byId(id).textContent);

const filledFrom = new WeakMap();

/** Rebuild an element's children only when `source` has changed, so that focus and clicks survive. */
export function fill(element, source, children) {
  const key = JSON.stringify(source);
  if (filledFrom.get(element) !== key) element.replaceChildren(...children());
  filledFrom.set(element, key);
}
