/** A new element. Strings among `children` become text, never markup. */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const byId = (id) => document.getElementById(id);

/** What the template passed with `json_script`. */
export const given = (id) => JSON.parse(byId(id).textContent);
