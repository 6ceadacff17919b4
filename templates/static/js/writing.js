// What the forms that write and edit samples share.

/** Submit through `save`, show its error without losing a field, and warn before unsaved work is left. */
export function saveWith(form, save, then) {
  const problem = form.querySelector("[data-error]");
  let [unsaved, saving] = [false, false];
  for (const change of ["input", "drop"]) form.addEventListener(change, () => (unsaved = true));
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (saving) return;
    [saving, problem.hidden] = [true, true];
    try {
      const saved = await save({ draft: event.submitter?.name === "draft" });
      unsaved = false;
      then(saved);
    } catch (error) {
      Object.assign(problem, { textContent: error.message, hidden: false }).scrollIntoView({ block: "nearest" });
    }
    saving = false;
  });
  form.hidden = false; // only now, or what was typed on a slow network would be overwritten
}

export function chooseTask(form, task) {
  const select = form.elements.task;
  const explain = () => (form.querySelector("p[data-guideline]").textContent = select.selectedOptions[0].dataset.guideline);
  if (task) select.value = task;
  select.addEventListener("change", explain);
  explain();
}
