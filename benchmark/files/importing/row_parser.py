"""Turning rows into samples, apart from their images."""

import posixpath
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from annotation.models import Stage
from annotation.samples.content import MAX_IMAGES, Content, Mistakes, Record, noting
from annotation.tasks import TASKS, Task
from annotation.tasks.definition import full_question
from benchmark.files import cells
from benchmark.files.importing import fields, sample_ids
from benchmark.files.importing.file_tasks import FileTasks
from benchmark.files.importing.layouts.layout import Layout, SourceRow
from benchmark.files.importing.meta_cells import MetaCollector
from benchmark.files.importing.options import Options
from benchmark.files.importing.sample_ids import Draft, IdKind
from benchmark.files.rows import shown
from benchmark.files.votes import answers
from inference.verdicts.prompts import without_format
from viver.errors import ViverError

_TEXT_FIELDS = ("id", "pair", "prompt_id", "task", "prompt", "question", "explanation", "credit")


class ParsedRow(NamedTuple):
    drafts: list[Draft]  # one for each task; their images are still blank
    images: list[str | bytes]  # paths, or the bytes of embedded files


class BadRow(Mistakes):
    """Its `images` can still be looked for, so that all of its mistakes are told at once."""

    def __init__(self, causes: list[str], images: list[str | bytes]) -> None:
        super().__init__(causes)
        self.images = images


class RowParser:
    """Reads the rows of one import, in order."""

    def __init__(self, layout: Layout, options: Options) -> None:
        self.layout = layout
        self.options = options
        self.guesser = fields.Guesser(layout.mapping)
        self.tasks = FileTasks(options.known)
        self.meta = MetaCollector()
        self._scale = answers.Scale(options.true_values)
        self._pairs: dict[str, str] = {}
        self._prompt_ids: Counter[str] = Counter()
        self.rows_with_two_claims = 0  # whose prompt is not in their question

    def parse(self, row: SourceRow) -> ParsedRow:
        try:
            return self._parse(row)
        except ViverError as error:
            raise self._all_mistakes(row, error) from None

    def _all_mistakes(self, row: SourceRow, first: ViverError) -> BadRow:
        """Check each part of the row by itself, with something harmless in the place of one that is wrong."""
        causes = list(first.causes) if isinstance(first, Mistakes) else [str(first)]
        task = Task.own("any", name="Any", question="Is it right?")
        images: list[str | bytes] = []
        answer = None
        regions: Sequence[Sequence[float]] = []
        with noting(causes):
            columns = self.guesser.columns(row.cells)
            values = {field: row.cells[heading] for field, heading in columns.fields.items()}
            texts = {field: cells.words(values.get(field), field) for field in _TEXT_FIELDS}
            with noting(causes):
                task = self._tasks_of(row, texts, values)[0]
            with noting(causes):
                images = images_of(row, columns)
            with noting(causes):
                answer = self._answer(values.get("answer"))
            with noting(causes):
                regions = cells.regions(values.get("regions"))
            Content.build(
                task=task,
                images=[""],
                answer=answer,
                regions=regions,
                prompt=texts["prompt"],
                question=texts["question"],
                explanation=texts["explanation"],
                needs_explanation=self.options.needs_explanation,
            )
        return BadRow(list(dict.fromkeys(causes)), images[:MAX_IMAGES])

    def _parse(self, row: SourceRow) -> ParsedRow:
        columns = self.guesser.columns(row.cells)
        values = {field: row.cells[heading] for field, heading in columns.fields.items()}
        # Only a row with its own task and answer is known by its content, or by ViVerBench's `prompt_id`.
        is_labelled = not (
            row.file or cells.is_empty(values.get("task")) or cells.is_empty(values.get("answer"))
        )
        meta = self.meta.of(_meta_cells(row, columns, is_labelled), values.get("meta"))
        texts = {field: cells.words(values.get(field), field) for field in _TEXT_FIELDS}
        tasks = self._tasks_of(row, texts, values)
        # macOS may save an accent apart from its letter, and that must not count as changed content.
        # A row that has a question, as every exported row does, is kept word for word.
        if not texts["question"]:
            for field in ("prompt", "explanation", "credit"):
                texts[field] = unicodedata.normalize("NFC", texts[field])
        images = images_of(row, columns)
        answer = self._answer(values.get("answer"))
        if len(tasks) > 1:
            _check_shareable(answer, texts["question"])
        regions = cells.regions(values.get("regions"))
        drafts = []
        for task in tasks:
            worded_task, prompt, question = _wording(task, texts["prompt"], texts["question"])
            content = Content.build(
                task=worded_task,
                prompt=prompt,
                question=question,
                images=[""] * len(images),
                answer=answer,
                explanation=texts["explanation"],
                regions=regions,
                credit=texts["credit"],
                checklist=cells.checklist(values.get("checklist")),
                needs_explanation=self.options.needs_explanation,
            )
            pair = self._pair(texts["pair"])
            if pair and len(tasks) > 1:
                pair = sample_ids.with_task(pair, task.slug)
            other_prompt = _other_prompt(worded_task, content, texts["question"])
            if other_prompt is not None or content.prompt not in content.question:
                self.rows_with_two_claims += 1
            record = Record(content, texts["id"] or None, pair, row.where, meta, other_prompt)
            if is_labelled:
                key = record.id or self._authors_id(task.slug, texts["prompt_id"])
                drafts.append(Draft(replace(record, id=key)))
            else:
                drafts.append(self._draft(record, row, images, has_task=bool(texts["task"])))
        return ParsedRow(drafts, images)

    def _tasks_of(self, row: SourceRow, texts: dict[str, str], values: dict[str, Any]) -> list[Task]:
        has_answer = not cells.is_empty(values.get("answer"))
        defined = self.tasks.define(values.get("task_definition"), has_answer=has_answer)
        if texts["task"]:
            task = self._named_task(texts["task"])
            if defined and defined.slug == task.slug:
                return [defined]
            # Someone changed an exported row's task, and left the old task's question beside it.
            if defined and defined.wraps(texts["question"]):
                texts["question"] = ""
            return [task]
        if self.options.tasks:
            return list(self.options.tasks)
        if defined:
            return [defined]
        if "task" in values:
            raise ViverError('there is no task. Give one, such as "object", or import with --task.')
        raise ViverError(f"there is no task. The row has {fields.listed(row.cells)}.")

    def _named_task(self, name: str) -> Task:
        try:
            return self.tasks.find(cells.keyword(name))
        except ViverError as error:
            if not self.options.tasks:
                raise
            raise ViverError(f"{error} If this column names no tasks, give --map task= too.") from None

    def _answer(self, value: object) -> bool | None:
        if cells.is_empty(value):
            if self.options.needs_answer:
                raise ViverError(f"there is no answer. Write true or false. {self.options.needs_answer}")
            return None
        if self._scale.true_values:
            return self._scale.means(answers.spelled(value))
        try:
            return cells.answer(value)
        except ViverError as error:
            raise ViverError(f"{error} Correct it, or name the values that mean true with --true.") from None

    def _draft(self, record: Record, row: SourceRow, images: list[str | bytes], *, has_task: bool) -> Draft:
        is_one_of_several = not has_task and len(self.options.tasks) > 1
        if record.id and not row.is_shared:
            if self.layout.is_about_files:
                return Draft(record, IdKind.FILE, is_one_of_several)
            return Draft(record, IdKind.FIXED if has_task else IdKind.ROW, is_one_of_several)
        path = self._path_of(row, images)
        if path is None:
            return Draft(record)
        named = replace(record, id=sample_ids.from_path(path))
        return Draft(named, IdKind.FILE, is_one_of_several, former_id=record.id)

    def _path_of(self, row: SourceRow, images: list[str | bytes]) -> str | None:
        """The path of the row's image, if it has just one and that is a file."""
        if row.file:
            return row.file.path
        if len(images) > 1 or not isinstance(images[0], str):
            return None
        is_apart = self.layout.images.is_apart
        folder = "" if is_apart else posixpath.dirname(self.layout.images.path_of(row.beside))
        return posixpath.normpath(posixpath.join(folder, images[0].strip().replace("\\", "/")))

    def _pair(self, key: str) -> str | None:
        """Keys that look alike name one pair, spelt as its first half spells it."""
        return self._pairs.setdefault(unicodedata.normalize("NFC", key.strip()), key) or None

    def _authors_id(self, task: str, prompt_id: str) -> str | None:
        """Nothing promises that ViVerBench's `prompt_id` is unique, even within a task."""
        if not prompt_id:
            return None
        key = f"{task}-{prompt_id}"
        self._prompt_ids[key] += 1
        return key if self._prompt_ids[key] == 1 else f"{key}~{self._prompt_ids[key]}"


def images_of(row: SourceRow, columns: fields.Columns) -> list[str | bytes]:
    if row.file:
        return [row.file.path]
    return [image for heading in columns.images for image in cells.images(row.cells[heading])]


def _meta_cells(row: SourceRow, columns: fields.Columns, is_labelled: bool) -> dict[str, Any]:
    headings = dict(columns.meta)
    unused = []
    if not is_labelled:
        unused.append("prompt_id")
    if row.is_shared:
        unused.append("id")
    # An export says how far each sample had come, which is not the lab's own data.
    if row.cells.get(columns.fields.get("stage", "")) not in Stage.values:
        unused.append("stage")
    for field in unused:
        if field in columns.fields:
            headings.setdefault(columns.fields[field], columns.fields[field])
    return {name: row.cells[heading] for name, heading in headings.items()}


def _check_shareable(answer: bool | None, question: str) -> None:
    if answer is not None:
        raise ViverError(
            "one answer cannot stand for several tasks. Give one --task, or keep the answers as meta, "
            "with --map answer=."
        )
    if question:
        raise ViverError(
            f"the question {shown(question, 40)} would be asked in place of every task's own. Give one "
            "--task, or read it as the prompt, with --map prompt=COLUMN."
        )


def _wording(task: Task, prompt: str, question: str) -> tuple[Task, str, str]:
    """An export carries both the prompt and the question. Keep the one that the other was made from."""
    if prompt.strip() == without_format(question):
        return task, "", question
    if prompt and any(built_in.wraps(question) for built_in in TASKS.values()):
        return task, prompt, ""
    if not task.is_built_in:
        # A lab may have reworded its task since. The sample keeps the words that its answer is about.
        before, _, after = full_question("\0", prompt.strip()).rpartition("\0")
        ask = question.removeprefix(before).removesuffix(after)
        if ask.strip() and before + ask + after == question and not task.wraps(question):
            return Task.own(**task.describe() | {"question": ask}), prompt, ""
    return task, prompt, question


def _other_prompt(task: Task, content: Content, question: str) -> str | None:
    """The prompt inside the row's question, if that is the task's own question around another prompt."""
    if content.verbatim or not task.wraps(question):
        return None
    inside = task.prompt_in(question)
    return inside if inside and inside != content.prompt else None
