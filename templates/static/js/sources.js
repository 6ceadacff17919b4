// The pool's page: adding a folder of images, and the buttons on each source.

import { api, upload } from "./api.js";
import { byId } from "./dom.js";
import { gatherFiles } from "./gather.js";

const TEXT = /(^|\/)[^./][^/]*\.(txt|[ct]sv|jsonl)$/i;
const AT_ONCE = 3;

const card = byId("add");
const { url } = card.dataset;
const [progress, problem] = [card.querySelector("progress"), card.querySelector("[role=alert]")];

async function readText([path, file]) {
  try {
    return [path, new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer())];
  } catch {
    throw new Error(`${path} is not UTF-8 text. Save it as UTF-8.`);
  }
}

/** Each image is added as it arrives. Gives the causes of those that failed. */
async function add(found) {
  const files = new Map(found);
  const texts = Object.fromEntries(await Promise.all(found.filter(([path]) => TEXT.test(path)).map(readText)));
  const { sources } = await api("POST", `${url}/match`, { paths: [...files.keys()], texts });
  Object.assign(progress, { max: sources.length, value: 0, hidden: false });
  const failures = [];
  for (let start = 0; start < sources.length; start += AT_ONCE) {
    const some = await Promise.all(sources.slice(start, start + AT_ONCE).map((source) => upload(files.get(source.name)).then(
      ({ id }) => [{ ...source, task: source.task || byId("new-task").value, image: id }],
      (error) => (failures.push(error.message), []),
    )));
    await api("POST", url, { sources: some.flat() });
    progress.value += some.length;
  }
  return failures;
}

gatherFiles(card.querySelector(".dropzone"), async (found) => {
  problem.hidden = true;
  const failures = await add(found).then(
    (causes) => (causes.length ? [`${causes.length} of the images were left out. Reload to see the others.`, ...causes.slice(0, 20)] : []),
    (error) => [error.message],
  );
  progress.hidden = true;
  if (failures.length) Object.assign(problem, { textContent: failures.join("\n"), hidden: false });
  else location.assign(location.pathname);
});

document.addEventListener("click", ({ target: { dataset } }) => {
  if (!dataset.method) return;
  api(dataset.method, `${url}/${dataset.path}`).then(
    () => location.reload(),
    (error) => Object.assign(byId("refused"), { textContent: error.message, hidden: false }),
  );
});
