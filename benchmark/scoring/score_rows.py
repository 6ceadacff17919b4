"""Rows of an id with a model's answer or score, as people's own scripts write them."""

import json
import math
from collections.abc import Iterator
from typing import IO, Any

from benchmark.files import cells
from benchmark.files.rows import Row, shown
from viver import text
from viver.errors import ViverError
from viver.uploads import file_names, limits

TABLES = ("csv", "tsv", "xlsx", "parquet")
HEADINGS = ("id", "answer", "score", "output", "task", "question", "explanation")
NOTE = "This verdict was uploaded without the model's own words."


def is_table(name: str) -> bool:
    return file_names.suffix(name) in TABLES


def table_rows(file: IO[bytes], name: str) -> Iterator[tuple[str, tuple[tuple[str, Any], ...]]]:
    """Where each filled row is, with its headings and cells."""
    from benchmark.files import formats  # its libraries would slow down `viver score` on JSON
    from benchmark.files.formats.headers import AsWritten

    naming = AsWritten(lambda heading: heading.strip().lower() in HEADINGS, "id and answer, score or output")
    try:
        for count, row in enumerate(formats.READERS[file_names.suffix(name)](file, name, naming), 1):
            limits.check_rows(count, name)
            if not isinstance(row, Row):
                raise ViverError(str(row))
            if not all(cells.is_empty(cell) for cell in row.cells.values()):
                yield row.where, tuple(row.cells.items())
    except UnicodeDecodeError:
        raise ViverError(f'{name} is not UTF-8 text. Save it as "CSV UTF-8".') from None


def read_score(value: object) -> float | None:
    """A spreadsheet may have written it with a decimal comma, or as a percentage."""
    if cells.is_empty(value):
        return None
    written = cells.keyword(str(value)).replace(",", ".")
    try:
        number = float(written.removesuffix("%")) / (100 if written.endswith("%") else 1)
    except ValueError:
        number = math.nan
    if not 0 <= number <= 1:
        raise ViverError(f"the score {shown(value, 40)} is not a number from 0 to 1.")
    return number


def as_reply(answer: bool | None, score: float | None, explanation: str) -> str | None:
    """A text that both parsers read as this verdict. With only a score, 0.5 and above is true."""
    if answer is None and score is None:
        return None
    verdict = answer if answer is not None else (score or 0) >= 0.5
    return text.cleaned(json.dumps({"answer": verdict, "explanation": explanation}, ensure_ascii=False))
