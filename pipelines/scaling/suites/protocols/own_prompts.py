"""The user's own prompts: one a line, or a table with `prompt` and perhaps `category` and `checklist`."""

import io
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from benchmark.files import cells, formats
from benchmark.files.formats.headers import AsWritten
from benchmark.files.rows import Row
from inference import verifier
from inference.calling.caller import Bill, Caller
from inference.verdicts import checklists
from pipelines.scaling.suites.protocols.interface import Case, Marks, Reader, Suite, prompt_of
from viver import text
from viver.errors import ViverError
from viver.uploads import file_names

SUFFIXES = ("txt", "csv", "tsv", "jsonl", "json")
HEADINGS = {
    "prompt": "prompt",
    "caption": "prompt",
    "category": "category",
    "tag": "category",
    "checklist": "checklist",
}
MAX_CATEGORY = 30  # characters, as in the database
ALL = "All"


class OwnPrompts(Suite):
    name = "Own prompts"
    categories = {}
    scale = 1
    missing_is_wrong = False
    prompts = {}

    def headings(self, present: Collection[str]) -> dict[str, str]:
        return {category: category for category in sorted(present)}

    def load(self, names: Sequence[str], read: Reader) -> list[Case]:
        files = [name for name in names if file_names.suffix(name) in SUFFIXES]
        if len(files) != 1:
            return []
        rows = _rows(files[0], read(files[0]))
        return [_case(number, row, where) for number, (where, row) in enumerate(rows, 1)]

    def image_pattern(self, case: Case) -> str:
        return rf"(?:.*/)?0*{case.number}"

    def judge(self, case: Case, png: bytes, judge: Caller, prompts: Mapping[str, str], bill: Bill) -> Marks:
        """The judge is asked as a verifier would be. A checklist must hold as a whole."""
        checks = case.rubric["checklist"].splitlines()
        claim = verifier.about_prompt(judge.spec, case.prompt, [png], checks)
        if checks and judge.spec.score != "checklist":
            listed = "\n".join(f"- {check}" for check in checks)
            claim = verifier.about_prompt(judge.spec, f"{case.prompt}\n{listed}", [png])
        verdict, _ = judge.grade(claim, bill)
        return {} if verdict.answer is None else {"accuracy": float(verdict.answer)}


def _rows(name: str, written: str) -> Iterator[tuple[str, dict[str, Any]]]:
    if file_names.suffix(name) == "txt":
        lines = enumerate(io.StringIO(written, newline=None), 1)
        yield from ((f"{name} line {number}", {"prompt": line}) for number, line in lines if line.strip())
        return
    naming = AsWritten(lambda heading: heading.strip().lower() in HEADINGS, "prompt, and perhaps category")
    for row in formats.READERS[file_names.suffix(name)](io.BytesIO(written.encode()), name, naming):
        if not isinstance(row, Row):
            raise ViverError(str(row))
        if not all(cells.is_empty(cell) for cell in row.cells.values()):
            yield (
                row.where,
                {HEADINGS.get(heading.strip().lower(), ""): cell for heading, cell in row.cells.items()},
            )


def _case(number: int, row: dict[str, Any], where: str) -> Case:
    prompt = prompt_of(row, where).strip()
    try:
        category = text.checked(
            cells.words(row.get("category"), "category").strip(), "the category", limit=MAX_CATEGORY
        )
        checks = checklists.checked(cells.checklist(row.get("checklist")))
    except ViverError as error:
        raise ViverError(f"{where}: {error}") from None
    return Case(category or ALL, number, prompt, {"checklist": "\n".join(checks)})
