"""What every suite defines, and helpers for reading its files."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from inference.calling.caller import Bill, Caller
from inference.scaling.state import MAX_PROMPT
from viver import text
from viver.errors import ViverError

Reader = Callable[[str], str]  # from a file's name to its text
CaseKey = tuple[str, int]  # a category, and a number within it
Marks = dict[str, float]  # `accuracy`, and perhaps `quality`; empty if the judge could not be read


class Case(NamedTuple):
    category: str
    number: int
    prompt: str  # all that the generator and the verifier see
    rubric: dict[str, str]  # what only the judge sees

    @property
    def key(self) -> CaseKey:
        return self.category, self.number


class Suite(ABC):
    name: ClassVar[str]
    categories: ClassVar[dict[str, str]]  # with their headings in the paper's tables
    scale: ClassVar[int]  # a perfect score
    missing_is_wrong: ClassVar[bool]  # otherwise a case with no image is left out
    prompts: ClassVar[dict[str, str]]  # the judge's

    def headings(self, present: Collection[str]) -> dict[str, str]:
        """The categories that it should have, given those of a run's cases."""
        return self.categories

    @abstractmethod
    def load(self, names: Sequence[str], read: Reader) -> list[Case]:
        """Its cases, or none if these are not its files."""

    @abstractmethod
    def image_pattern(self, case: Case) -> str:
        """A pattern for the name of that case's image, without its extension."""

    @abstractmethod
    def judge(self, case: Case, png: bytes, judge: Caller, prompts: Mapping[str, str], bill: Bill) -> Marks:
        """Have the judge mark one image. If it gives no marks, the bill says why."""


def filled(template: str, **values: str) -> str:
    """Like `str.format`, but other braces stay, as the published prompts hold examples of JSON."""
    return re.sub(r"\{(\w+)\}", lambda found: values.get(found[1], found[0]), template)


def decoded(written: str, where: str) -> Any:
    try:
        return json.loads(written)
    except (ValueError, RecursionError) as error:
        raise ViverError(f"{where} is not valid JSON: {error}") from None


def prompt_of(row: object, where: str) -> str:
    prompt = row.get("prompt") if isinstance(row, dict) else None
    if not isinstance(prompt, str) or not prompt.strip():
        raise ViverError(f'{where} has no "prompt".')
    return text.checked(prompt, f"{where}: the prompt", limit=MAX_PROMPT)
