"""How an upload would be read under a person's choices: what the page shows, and what it then imports."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from django.db import transaction

from annotation.access import Access
from annotation.tasks import Task, catalogue
from benchmark.files import cells
from benchmark.files.guided import answer_values, questions
from benchmark.files.guided.choices import SAMPLES, VOTES, Choices
from benchmark.files.guided.uploads import Upload
from benchmark.files.importing import fields, preview, shards
from benchmark.files.importing.preview import PreviewJson
from benchmark.files.importing.target import Target
from benchmark.files.votes import answers
from viver.errors import ViverError
from viver.uploads import upload_store
from viver.uploads.archives import Source

# The menu above each column. Its first entry is for a column that holds no field.
FIELD_LABELS = {
    SAMPLES: {
        fields.META: "Keep as meta",
        "images": "Image",
        "prompt": "Prompt",
        "id": "Id",
        "task": "Task",
        "answer": "Answer",
        "explanation": "Explanation",
        "question": "Whole question",
        "pair": "Pair",
        "regions": "Regions",
        "credit": "Credit",
        "checklist": "Checklist",
        "task_definition": "Task’s definition",
    },
    VOTES: {
        preview.UNUSED: "Not used",
        "sample": "Sample",
        "user": "Voter",
        "answer": "Answer",
        "seconds": "Seconds",
        "comment": "Reason",
        "box": "Box",
    },
}
NO_GUESS = "corrected"  # it is no field, so the next reading of the form sees a correction again


class Column(NamedTuple):
    name: str
    field: str
    guess: str


@dataclass
class Plan:
    holds: str
    target: Target = field(default_factory=Target)
    question_tasks: list[Task | None] = field(default_factory=list)  # one for each typed question
    preview: PreviewJson | None = None
    columns: list[Column] = field(default_factory=list)
    answer_values: list[tuple[str, int]] = field(default_factory=list)
    tables: list[str] = field(default_factory=list)  # the upload's data files
    problem: str = ""  # why nothing can be imported

    @property
    def tasks(self) -> list[Task]:
        return [task for task in self.question_tasks if task]

    @property
    def field_labels(self) -> dict[str, str]:
        return FIELD_LABELS[self.holds]

    @property
    def is_on_a_scale(self) -> bool:
        return not all(answers.is_yes_or_no(value) for value, _ in self.answer_values)

    def check(self) -> None:
        if self.problem:
            raise ViverError(self.problem)
        if self.preview and self.preview["needs_task"]:
            raise ViverError("Type a question to ask about these images, or tick a task.")
        if self.holds == VOTES and self.is_on_a_scale and not self.target.true_values:
            raise ViverError("Tick the values that mean true.")


def takes_votes(access: Access | None) -> bool:
    return access is not None and access.is_admin and access.dataset.consensus


def make(upload: Upload, choices: Choices, access: Access | None) -> Plan:
    """`access` is to the dataset, or None for a new one."""
    with upload_store.opened(upload.name) as source:
        source.title = upload.title
        plan = Plan(_holds(source, choices) if takes_votes(access) else SAMPLES)
        plan.tables = shards.candidates(source.possible_data_files)
        plan.target = Target(
            dataset=access.dataset.slug if access else "", votes=plan.holds == VOTES, tables=choices.tables
        )
        try:
            _follow(plan, choices, source)
        except ViverError as error:
            plan.problem = str(error)
            # The columns stay on the page, so that a correction which does not work can be undone.
            with suppress(ViverError):
                plan.preview = preview.of(source, replace(plan.target, tasks=[], mapping={}))
    if plan.preview:
        plan.problem = plan.problem or plan.preview["problem"]
        plan.columns = _columns(plan.preview, choices)
        plan.answer_values = _answer_values(upload, plan, plan.preview)
    return plan


def _holds(source: Source, choices: Choices) -> str:
    if choices.holds in FIELD_LABELS:
        return choices.holds
    if not any(map(cells.is_image_path, source.names)):
        with suppress(ViverError):
            if not preview.of(source, Target(votes=True))["problem"]:
                return VOTES
    return SAMPLES


@transaction.atomic
def _follow(plan: Plan, choices: Choices, source: Source) -> None:
    plan.target = replace(plan.target, true_values=choices.true_values())
    if plan.holds == SAMPLES:
        plan.question_tasks = questions.as_tasks(choices.questions)
        slugs = [*choices.tasks, *(task.slug for task in plan.tasks)]
        plan.target = replace(plan.target, tasks=slugs, stage=choices.stage, frame=choices.regions or None)
    plan.target = replace(plan.target, mapping=choices.mapping())
    # Rows are read with the new tasks in place, which are then rolled back.
    for task in plan.tasks:
        catalogue.add(task)
    plan.preview = preview.of(source, plan.target)
    transaction.set_rollback(True)


def _columns(shown: PreviewJson, choices: Choices) -> list[Column]:
    columns = []
    for column in shown["columns"]:
        # A column of votes cannot be told to hold nothing, so it shows the field that it still holds.
        if corrected := choices.corrections.get(column["name"]):
            columns.append(Column(column["name"], corrected, NO_GUESS))
        else:
            columns.append(Column(column["name"], column["field"], column["field"]))
    return columns


def _answer_values(upload: Upload, plan: Plan, shown: PreviewJson) -> list[tuple[str, int]]:
    """A table of samples is read to its end only if its first answers are neither yes nor no."""
    for position, column in enumerate(plan.columns):
        if column.field == "answer":
            first_values = filter(None, (row["cells"][position] for row in shown["rows"]))
            if plan.holds == VOTES or not all(map(answers.is_yes_or_no, first_values)):
                return answer_values.counted(upload.name, tuple(plan.target.tables), column.name)
    return []
