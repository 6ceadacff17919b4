// Telling the person what has not reached the server, and what it refused.

import { byId } from "../dom.js";

export function showUnsent({ entries, trouble }) {
  const banner = byId("unsent");
  banner.hidden = !trouble;
  if (!trouble) return;
  const count = entries.length === 1 ? "1 decision is" : `${entries.length} decisions are`;
  banner.querySelector("span").textContent = `${count} not saved yet. ${trouble.message} This browser keeps trying, even after a reload.`;
  banner.querySelector("a").hidden = trouble.status !== 401;
  banner.querySelector("[name=discard]").hidden = trouble.status !== 403;
}

export function showRefusal(message) {
  const notice = byId("refusal").content.firstElementChild.cloneNode(true);
  notice.querySelector("span").textContent = message;
  notice.querySelector("button").addEventListener("click", () => notice.remove());
  byId("notices").append(notice);
}

export function showRest(heading, words = "") {
  byId("rest").querySelector("h2").textContent = heading;
  byId("rest").querySelector("p").textContent = words;
}
