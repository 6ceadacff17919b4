// The form that writes a new pair, or one sample.

import { api } from "./api.js";
import { randomHex } from "./basics.js";
import { byId } from "./dom.js";
import { findingNotice } from "./findings.js";
import { hideNotice, showNotice } from "./notices.js";
import { ImagePicker } from "./picker.js";
import { chooseTask, saveWith } from "./writing.js";

const KEY_BYTES = 5;
const ANSWERS = { true: true, false: false, open: null }; // by the name of a part of the form
const HALVES = Object.keys(ANSWERS);

const form = byId("author");
const fields = form.elements;
const pickers = {
  true: new ImagePicker(fields.true.querySelector(".picker")),
  false: new ImagePicker(fields.false.querySelector(".picker")),
  open: new ImagePicker(fields.open.querySelector(".picker")),
};
let pairKey = randomHex(KEY_BYTES); // with it, a second try after a lost reply adds nothing
let lastSent = null; // the samples of a try that was not confirmed
let lastTruePrompt = "";
let warnedSamples = null; // as JSON

const chosenHalves = () => fields.halves.value.split(" ");

/** The false prompt is a copy of the true one until it is edited. */
function copyTruePrompt() {
  const truePrompt = fields["true-prompt"].value;
  if (fields["false-prompt"].value === lastTruePrompt) fields["false-prompt"].value = truePrompt;
  lastTruePrompt = truePrompt;
}

function showHalves() {
  for (const half of HALVES) {
    const isLeftOut = !chosenHalves().includes(half);
    fields[half].hidden = isLeftOut;
    fields[half].disabled = isLeftOut;
  }
}

async function readSample(half) {
  // A false half without images of its own uses those of the true half.
  const picker = pickers[half].isEmpty ? pickers[chosenHalves()[0]] : pickers[half];
  if (picker.isEmpty) throw new Error("Add an image first.");
  return {
    task: fields.task.value,
    prompt: fields[`${half}-prompt`].value,
    images: await picker.ids(),
    answer: ANSWERS[half],
    explanation: half === "false" ? fields.explanation.value : "",
    credit: fields.credit.value,
    checklist: fields.checklist.value.split("\n"),
  };
}

/** Throws once if reviewers would be warned of something. The same pair, sent again, goes through. */
function stopForWarnings(samples, findings) {
  const warnings = findings.filter((finding) => !finding.minor);
  byId("findings").replaceChildren(...warnings.map(findingNotice));
  if (warnings.length) byId("findings").scrollIntoView({ block: "nearest" });
  if (warnings.some((finding) => finding.blocks)) throw new Error("Put that right, and send it again.");
  if (warnings.length && warnedSamples !== JSON.stringify(samples)) {
    warnedSamples = JSON.stringify(samples);
    throw new Error(
      "Not sent yet. Change the pair, or send it again as it is: reviewers will see these notes.",
    );
  }
}

function linksTo(sample) {
  // Someone who is going to vote on the sample cannot open it until it is finished.
  if (lastSent[0].answer === null) return [];
  return [{ label: "See it", href: `${form.dataset.pages}/${sample.id}` }];
}

/** An earlier try arrived, and only its reply was lost. Changes made since then stay in the form. */
function acceptEarlierTry(samples, first) {
  if (JSON.stringify(samples) === JSON.stringify(lastSent)) {
    const place = first.stage === "draft" ? "a draft" : `in ${first.stage}`;
    return { first, message: `It was saved the first time, and is ${place}.` };
  }
  pairKey = randomHex(KEY_BYTES);
  showNotice("It was saved the first time.", { kind: "success", name: "saved", actions: linksTo(first) });
  throw new Error("Your changes since then are not in it. Edit it, or send this as a new one.");
}

async function save({ draft }) {
  hideNotice("saved");
  const samples = await Promise.all(chosenHalves().map(readSample));
  if (!draft || lastSent) {
    const { findings, saved } = await api("POST", `${form.dataset.url}/check`, { samples, key: pairKey });
    if (saved.length) return acceptEarlierTry(samples, saved[0]);
    if (!draft) stopForWarnings(samples, findings);
  }
  lastSent = samples;
  const added = await api("POST", form.dataset.url, { samples, key: pairKey, draft });
  const [first] = added.samples;
  return { first, message: first.stage === "draft" ? "Saved as a draft." : `Sent to ${first.stage}.` };
}

function startNext({ first, message }) {
  showNotice(message, { kind: "success", name: "saved", actions: linksTo(first) });
  lastSent = null;
  byId("findings").replaceChildren();
  for (const area of form.querySelectorAll("textarea")) area.value = "";
  for (const half of HALVES) pickers[half].set();
  pairKey = randomHex(KEY_BYTES);
  lastTruePrompt = "";
  fields.task.focus();
  scrollTo(0, 0);
}

fields["true-prompt"].addEventListener("input", copyTruePrompt);
chooseTask(form);
showHalves();
form.addEventListener("change", showHalves);
saveWith(form, save, startNext);
