import { api } from "./api.js";
import { byId } from "./dom.js";
import { findingNotice } from "./findings.js";
import { Picker } from "./picker.js";
import { chooseTask, saveWith } from "./writing.js";

const form = byId("author");
const fields = form.elements;
const pickers = Object.fromEntries(["true", "false"].map((half) => [half, new Picker(fields[half].querySelector(".picker"))]));
const halves = () => fields.halves.value.split(" ");
// Sent with the pair, so that a second try after a lost reply adds nothing.
const newKey = () => Array.from(crypto.getRandomValues(new Uint8Array(5)), (n) => n.toString(16).padStart(2, "0")).join("");
let key = newKey();

// The false prompt follows the true one until it is edited.
let mirrored = "";
fields["true-prompt"].addEventListener("input", ({ target }) => {
  if (fields["false-prompt"].value === mirrored) fields["false-prompt"].value = target.value;
  mirrored = target.value;
});

function showHalves() {
  for (const half of ["true", "false"]) fields[half].hidden = fields[half].disabled = !halves().includes(half);
}

async function sample(half) {
  const picker = pickers[half].isEmpty ? pickers[halves()[0]] : pickers[half];
  if (picker.isEmpty) throw new Error("Add an image first.");
  return {
    task: fields.task.value,
    prompt: fields[`${half}-prompt`].value,
    images: await picker.ids(),
    answer: half === "true",
    explanation: half === "true" ? "" : fields.explanation.value,
    credit: fields.credit.value,
  };
}

/** Stop once for what reviewers would be warned of. The same pair again goes through. */
let warnedOf = null;
async function check(samples) {
  const { findings } = await api("POST", `${form.dataset.url}/check`, { samples });
  const doubts = findings.filter((finding) => !finding.minor);
  byId("findings").replaceChildren(...doubts.map(findingNotice));
  if (doubts.some((finding) => finding.blocks)) throw new Error("Put that right, and send it again.");
  if (doubts.length && warnedOf !== JSON.stringify(samples)) {
    warnedOf = JSON.stringify(samples);
    throw new Error("Not sent yet. Change the pair, or send it again as it is: reviewers will see these notes.");
  }
}

function startNext({ samples: [first] }) {
  const notice = form.querySelector("[data-saved]");
  notice.querySelector("span").textContent = first.stage === "draft" ? "Saved as a draft." : "Sent to review.";
  notice.querySelector("a").href = `${form.dataset.pages}/${first.id}`;
  notice.hidden = false;
  byId("findings").replaceChildren();
  form.querySelectorAll("textarea").forEach((area) => (area.value = ""));
  Object.values(pickers).forEach((picker) => picker.set());
  [key, mirrored] = [newKey(), ""];
  fields.task.focus();
  scrollTo(0, 0);
}

chooseTask(form);
showHalves();
form.addEventListener("change", showHalves);
saveWith(form, async ({ draft }) => {
  form.querySelector("[data-saved]").hidden = true;
  const samples = await Promise.all(halves().map(sample));
  if (!draft) await check(samples);
  return api("POST", form.dataset.url, { samples, key, draft });
}, startNext);
