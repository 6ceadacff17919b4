// A form that starts a job: it gathers files and folders, and uploads them with a progress bar.

import { gatherFiles } from "./gather.js";
import { zip } from "./zip.js";

const DATA_FILE = /(^|\/)[^./][^/]*\.(jsonl?|ndjson|[ct]sv|parquet|zip)$/i;
const HIDDEN = /(^|\/)\./;

// Its `dataset` property is hidden by a field of that name.
const form = document.querySelector("[data-upload]");

/** `prepare` may change the form's data before it is sent, or throw a message. */
export function sendWithFiles(prepare) {
  if (!form) return;
  const drop = form.querySelector("[data-drop]");
  const chosen = form.querySelector("[data-chosen]");
  const problem = form.querySelector("[role=alert]");
  const progress = form.querySelector("progress");
  const submit = form.querySelector("button.primary");
  const files = new Map(); // by path

  function add(found) {
    for (const [path, file] of found) if (!HIDDEN.test(path)) files.set(path, file);
    const data = [...files.keys()].filter((path) => DATA_FILE.test(path));
    const names = data.slice(0, 3);
    const others = files.size - names.length;
    if (others) names.push(`${others.toLocaleString("en")} ${data.length ? "more " : ""}file${others === 1 ? "" : "s"}`);
    chosen.firstElementChild.textContent = new Intl.ListFormat("en").format(names);
    chosen.hidden = !files.size;
  }

  chosen?.lastElementChild.addEventListener("click", () => {
    files.clear();
    add([]);
  });
  if (drop) gatherFiles(drop, add);

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const show = (share) => (progress.value = share);
    problem.hidden = true;
    progress.hidden = false;
    submit.disabled = true;
    try {
      const body = new FormData(form);
      body.delete("file");
      if (files.size) body.set("file", ...(await asOneFile(files, show)));
      prepare(body);
      location.assign((await upload(body, show)).page);
    } catch (error) {
      problem.textContent = error.message;
      problem.hidden = false;
    }
    progress.hidden = true;
    submit.disabled = false;
  });
}

async function asOneFile(files, onProgress) {
  const [[path, first]] = files;
  if (files.size === 1) {
    if (first.size > form.getAttribute("data-most-bytes")) throw new Error(`${first.name} is larger than an upload may be. Split it.`);
    return [first, first.name];
  }
  const name = [...files.keys()].find((other) => DATA_FILE.test(other)) ?? path;
  return [await zip(files, onProgress), `${name.split("/")[0].replace(/\.\w+$/, "")}.zip`];
}

// fetch reports no progress for an upload.
function upload(body, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", form.getAttribute("data-upload"));
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onerror = () => reject(new Error("The upload broke off. Check the connection, choose the files again and retry."));
    request.onload = () =>
      request.status === 202
        ? resolve(request.response)
        : reject(new Error(request.response?.detail ?? `The server answered with error ${request.status}.`));
    request.send(body);
  });
}
