"""What a sample says, apart from where it is stored or how far it has come."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from annotation import tasks
from annotation.samples.meta import Meta
from annotation.tasks.definition import Task, full_question
from inference.verdicts import checklists
from inference.verdicts.prompts import without_format
from viver import text
from viver.errors import ViverError

MAX_IMAGES = 8
MAX_REGIONS = 100
MAX_TEXT = 20_000
MAX_QUESTION = 2 * MAX_TEXT  # a question holds a prompt, with more text around it
MAX_KEY = 200
MAX_COORDINATE = 1_000_000


class Mistakes(ViverError):
    """All that is wrong with one sample or row."""

    def __init__(self, causes: Sequence[str]) -> None:
        self.causes = list(causes)
        super().__init__(" Also, ".join(causes))


@contextmanager
def noting(causes: list[str]) -> Iterator[None]:
    """Add the block's error to `causes`, and go on."""
    try:
        yield
    except Mistakes as mistakes:
        causes += mistakes.causes
    except ViverError as error:
        causes.append(str(error))


@dataclass(frozen=True, kw_only=True)
class Content:
    """Make one with `build`, which checks it. Errors start in lower case, to follow a line number."""

    task: str
    prompt: str
    images: list[str]  # digests in the image store
    answer: bool | None  # None until votes give it one
    explanation: str = ""
    regions: list[list[float]] = field(default_factory=list)
    verbatim: str = ""  # a question to send word for word, in place of the task's own
    credit: str = ""
    ask: str = ""  # the question of a lab's own task, as it stood when this was written
    checklist: list[str] = field(default_factory=list)  # what must hold for it to be true

    @classmethod
    def build(
        cls,
        *,
        task: str | Task,
        images: Sequence[str],
        answer: bool | None,
        prompt: str = "",
        question: str = "",
        explanation: str = "",
        regions: Sequence[Sequence[float]] = (),
        credit: str = "",
        checklist: Sequence[str] = (),
        needs_explanation: bool = True,
        draft: bool = False,
    ) -> "Content":
        """A `task` given by name must be a built-in one. `tasks.catalogue` finds a lab's own.

        A `draft` may lack its prompt and its explanation.
        """
        known_task = tasks.find(task) if isinstance(task, str) else task
        text.checked(prompt, "prompt", limit=MAX_TEXT)
        text.checked(question, "question", limit=MAX_QUESTION)
        text.checked(explanation, "explanation", limit=MAX_TEXT)
        text.checked(credit, "credit", limit=MAX_TEXT)
        prompt = prompt.strip()
        verbatim = _verbatim_question(known_task, prompt, question)
        if verbatim and not prompt:
            prompt = text.checked(without_format(question), "question", limit=MAX_TEXT)
        causes = []
        if known_task.needs_prompt and not prompt and not draft:
            causes.append("there is no prompt. Write one.")
        if not 1 <= len(images) <= MAX_IMAGES:
            causes.append(f"a sample has 1 to {MAX_IMAGES} images, and this one has {len(images)}.")
        if answer is False and needs_explanation and not explanation.strip() and not draft:
            causes.append("a false sample needs an explanation of what is wrong.")
        with noting(causes):
            boxes = _checked_regions(regions)
        with noting(causes):
            checks = checklists.checked(checklist)
        if causes:
            raise Mistakes(causes)
        return cls(
            task=known_task.slug,
            prompt=prompt,
            images=list(images),
            answer=answer,
            explanation=explanation.strip(),
            regions=boxes,
            verbatim=verbatim,
            credit=credit.strip(),
            ask="" if known_task.is_built_in else known_task.ask,
            checklist=checks,
        )

    @property
    def question(self) -> str:
        """What a model is sent."""
        return self.verbatim or full_question(self.asked, self.prompt)

    @property
    def asked(self) -> str:
        """What people are asked about the prompt and images."""
        return self.ask or tasks.TASKS[self.task].ask

    @property
    def digest(self) -> str:
        # Stored beside samples, so the empty fields are left out: a field added later changes no digest.
        filled = {name: value for name, value in asdict(self).items() if value}
        filled.pop("ask", None)  # rewording a task must not make its samples new to an import
        if self.answer is None:
            filled["unanswered"] = True
        return hashlib.sha256(json.dumps(filled, sort_keys=True).encode()).hexdigest()

    def changed(self, **changes: Any) -> "Content":
        """This content with some fields replaced, checked again. A new `task` is as `build` takes it."""
        fields = asdict(self) | changes
        del fields["verbatim"], fields["ask"]
        if self.ask and fields["task"] == self.task:
            fields["task"] = Task.own(self.task, name=self.task, question=self.ask)
        fields.setdefault("needs_explanation", self.answer is not False or bool(self.explanation))
        new = Content.build(**fields)
        if "question" in changes or not self.verbatim:
            return new
        if new.prompt == self.prompt:
            return replace(new, verbatim=self.verbatim)
        # Models must be asked about the new prompt, in the old wording where that is possible.
        if self.verbatim.count(self.prompt) == 1:
            return replace(new, verbatim=self.verbatim.replace(self.prompt, new.prompt))
        return new


def _verbatim_question(task: Task, prompt: str, question: str) -> str:
    """The question to keep word for word, or "" to use the task's own."""
    if not question.strip():
        return ""
    # An export has the task's own question beside the prompt. It is made again from the prompt, so
    # that a prompt which someone corrected in the file is not overruled by the old question.
    if prompt and task.wraps(question):
        return ""
    if question == task.question(""):
        return ""
    return question


def _is_box(box: Sequence[float]) -> bool:
    if len(box) != 4:
        return False
    x1, y1, x2, y2 = box
    return 0 <= x1 < x2 < MAX_COORDINATE and 0 <= y1 < y2 < MAX_COORDINATE


def _int_if_whole(number: float) -> float:
    """40 and 40.0 must give one digest, whichever of them a file format gives back."""
    return int(number) if number == int(number) else float(number)


def _checked_regions(regions: Sequence[Sequence[float]]) -> list[list[float]]:
    if len(regions) > MAX_REGIONS:
        raise ViverError(f"there are {len(regions)} regions; the limit is {MAX_REGIONS}.")
    for box in regions:
        if not _is_box(box):
            raise ViverError(
                f"the region {list(box[:5])} is not x1, y1, x2, y2 in pixels, with x1 < x2 and y1 < y2."
            )
    return [[_int_if_whole(number) for number in box] for box in regions]


@dataclass(frozen=True)
class Record:
    """A sample as a file holds it."""

    content: Content
    id: str | None = None
    pair: str | None = None
    where: str = ""  # such as "samples.jsonl line 14"
    meta: Meta = field(default_factory=dict)  # checked with `meta.checked`, and part of no digest
    prompt_in_question: str | None = None  # if the task's question stood around another prompt than its own

    def __post_init__(self) -> None:
        for name, value in (("id", self.id), ("pair", self.pair)):
            text.checked(value or "", name, limit=MAX_KEY)

    @property
    def key(self) -> str:
        """Its id or, with none, a name made from its content."""
        if self.id is not None:
            return self.id
        return "c-" + hashlib.sha256(f"{self.content.digest}:{self.pair or ''}".encode()).hexdigest()[:20]


@dataclass(frozen=True)
class Problem:
    """A row that could not be read."""

    where: str
    cause: str

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}"


class BadRows(ViverError):
    def __init__(self, problems: Sequence[Problem]) -> None:
        self.problems = problems
        bad_rows = len({problem.where for problem in problems})
        heading = f"Nothing was imported, because of {text.counted(bad_rows, 'bad row')}:"
        super().__init__("\n".join([heading, *map(str, problems)]))
