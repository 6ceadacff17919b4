// Files and whole folders, chosen or dropped.

/** Calls `add` with [path, file] pairs from the element's file inputs, or from a drop on it. */
export function gatherFiles(drop, add) {
  drop.addEventListener("change", ({ target }) => {
    add([...target.files].map((file) => [file.webkitRelativePath || file.name, file]));
    target.value = "";
  });
  drop.addEventListener("dragover", (event) => {
    event.preventDefault();
    drop.classList.add("over");
  });
  drop.addEventListener("dragleave", () => drop.classList.remove("over"));
  drop.addEventListener("drop", async (event) => {
    event.preventDefault();
    drop.classList.remove("over");
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    add((await Promise.all(items.map(dropped))).flat());
  });
}

async function dropped(item) {
  const entry = item.webkitGetAsEntry();
  const file = item.getAsFile();
  return entry?.isDirectory ? within(entry) : [[file.name, file]];
}

async function within(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...end) => entry.file(...end))]];
  const reader = entry.createReader();
  const entries = [];
  for (let some; (some = await new Promise((...end) => reader.readEntries(...end))).length; ) entries.push(...some);
  return (await Promise.all(entries.map(within))).flat();
}
