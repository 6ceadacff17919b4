// What a reviewer or rechecker sees beside the prompt: the answer, the twin, votes and comments.

import { byId, make } from "../dom.js";
import { findingNotice } from "../findings.js";

const badge = (kind, words = kind) => make("span", { className: `badge ${kind}` }, String(words));

function showTwin({ twin, image_ids: images }) {
  byId("twin").hidden = !twin;
  if (!twin) return;
  const sameImages = String(twin.image_ids) === String(images);
  byId("twin-answer").replaceChildren(badge(twin.answer));
  byId("twin-stage").replaceChildren(badge(twin.stage));
  byId("twin-prompt").replaceChildren(...twin.prompt_diff.map(([kind, words]) => (kind === "added" ? make("mark", {}, words) : words)));
  byId("twin-note").textContent = `${twin.explanation} ${sameImages ? "Same image." : "Another image."}`.trim();
  Object.assign(byId("flip"), { hidden: sameImages, disabled: sameImages });
}

function showVotes({ votes, answer, balance: { now, if_removed: after }, twin }, task) {
  byId("votes").replaceChildren(...votes.map((vote) => {
    const notes = [`${Math.round(vote.seconds)} s`, vote.ambiguous && "ambiguous", vote.simulated && "simulated"];
    const right = vote.answer === answer;
    return badge(right ? "good" : "bad", [`${right ? "✓" : "✗"} ${vote.answer}`, ...notes].filter(Boolean).join(" · "));
  }));
  if (!votes.length) byId("votes").append("None on this revision.");
  const alone = twin && twin.stage !== "removed" ? " Its twin would stay, without a pair." : "";
  byId("balance").textContent =
    `Removing it takes ${task.label} from ${now.true} true and ${now.false} false to ${after.true} and ${after.false}.${alone}`;
}

/** What the decision before this one may have changed. */
export function showSurroundings(item, task) {
  showTwin(item);
  if (item.votes) showVotes(item, task);
}

export function showContext(item, task, samplePages) {
  byId("answer").replaceChildren(badge(item.answer, `Marked ${item.answer}`));
  byId("explanation").textContent = item.explanation;
  byId("flip").ariaPressed = false;
  showSurroundings(item, task);
  byId("findings").replaceChildren(...item.findings.map(findingNotice));
  byId("made").replaceChildren(...item.made.map(({ method, model }) => badge(model ? "warning" : "", model ? `${method}, model-made: ${model}` : method)));
  const said = (who, words) => make("p", { className: "hint words" }, make("strong", {}, `${who}: `), words);
  byId("comments").replaceChildren(
    ...item.comments.map(({ who, what, comment }) => said(`${who} ${what}`, comment)),
    ...item.threads.filter((thread) => !thread.resolved).flatMap((thread) => thread.comments.map(({ who, text }) => said(who, text))),
  );
  byId("discuss").href = `${samplePages}/${item.sample}#threads`;
  if (byId("harden")) byId("harden").search = `sample=${item.sample}&from=review`;
}
