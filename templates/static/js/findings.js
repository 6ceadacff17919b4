import { make } from "./dom.js";

/** One finding of the checks on a pair. */
export function findingNotice({ message, blocks, minor, links }) {
  const linked = links.flatMap(({ label, url }) => [" ", make("a", { href: url, target: "_blank" }, label)]);
  return make("p", { className: minor ? "hint" : `notice ${blocks ? "error" : "warning"}` }, message, ...linked);
}
