import { api } from "./api.js";
import { byId, given } from "./dom.js";
import { Revising } from "./revising.js";
import { chooseTask, saveWith } from "./writing.js";
import "./sample.js";

const form = byId("edit");
const sample = given("content");
const revising = new Revising(form);
revising.fill(sample);
chooseTask(form, sample.task);

saveWith(form, async ({ draft }) => {
  const { task, note } = form.elements;
  const body = { ...(await revising.changes()), task: task.value, note: note.value, revision: sample.revision, draft };
  return api("PATCH", form.dataset.url, body);
}, () => location.assign(form.dataset.back));
