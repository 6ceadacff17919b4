"""The authors' reply file: a JSON list of `{"task", "answer", "output", "question", "explanation"}`.

Viver's exports add keys that the authors' scripts ignore, and those are read back too. A row with an id
and no "output" is in a shorter shape, where "answer" is the model's: see `score_rows`.
"""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import IO, Any, NamedTuple

from annotation.tasks import TASKS, lookup
from benchmark.files import cells
from benchmark.scoring import score_rows, scores
from benchmark.scoring.metrics import Mark
from inference import chat
from inference.verdicts import parsing
from viver import text
from viver.errors import ViverError

MAX_BYTES = 256 * 2**20
MAX_PROBLEMS_SHOWN = 20
MAX_TASK_NAME = 250
MAX_FINISH_REASON = 30  # characters, as in the database
NUMBER_LIMIT = 2**31  # the database holds only smaller counts
STYLES: dict[str, parsing.ReplyStyle] = {"json": "json", "yes-no": "yes-no"}
# What an export keeps of a reply besides its text, named as in `inference.chat.Reply`.
DETAILS: dict[str, type] = {
    "reasoning": str,
    "finish_reason": str,
    "refusal": str,
    "note": str,
    "reduced_to": str,
    "input_tokens": int,
    "output_tokens": int,
    "seconds": float,
}
REQUIRED = ("task", "answer", "output")
KEYS = {*REQUIRED, "question", "explanation", "id", "pair", "reply_style", "error", "score", *DETAILS}

_BUILT_IN_SLUGS = {
    lookup.normalized(name): slug for slug, task in TASKS.items() for name in (slug, task.authors_name)
}
_NOT_SPACE = re.compile(r"[^\s\ufeff]")


class Line(NamedTuple):
    """One row of a reply file."""

    where: str
    task: str  # a built-in task's slug, or any other name as the file has it
    answer: bool | None  # A row with an id may leave out this and its task.
    output: str | None  # None if the request failed; a null output without an "error" is an empty reply
    question: str
    explanation: str
    id: str | None
    pair: str | None
    style: parsing.ReplyStyle | None
    details: dict[str, Any]

    @property
    def said(self) -> chat.Reply:
        return chat.Reply(self.output or "", **self.details)


def read(file: IO[bytes], name: str) -> list[Line]:
    """Every row of a JSON list, of JSON Lines or of a table. An error lists the bad rows."""
    lines = []
    problems = []
    for where, row in _placed_rows(file, name):
        try:
            lines.append(_line(_as_dictionary(row), where))
        except ViverError as error:
            problems.append(f"{where}: {error}")
    refuse(problems, "cannot be read")
    if not lines:
        raise ViverError(f"{name} holds no replies.")
    return lines


def refuse(problems: list[str], fault: str) -> None:
    """Raise one error that lists the problems, if there are any."""
    if not problems:
        return
    message = [f"{text.counted(len(problems), 'row')} {fault}:", *problems[:MAX_PROBLEMS_SHOWN]]
    if len(problems) > MAX_PROBLEMS_SHOWN:
        message.append(f"... and {len(problems) - MAX_PROBLEMS_SHOWN:,} more.")
    raise ViverError(text.cleaned("\n".join(message)))


def _placed_rows(file: IO[bytes], name: str) -> Iterator[tuple[str, object]]:
    if score_rows.is_table(name):
        return score_rows.table_rows(file, name)
    return ((f"{name} row {number}", row) for number, row in enumerate(_rows(file, name), 1))


def _rows(file: IO[bytes], name: str) -> Iterator[object]:
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ViverError(f"{name} is larger than {MAX_BYTES // 2**20} MB.")
    # An object comes as a tuple of its pairs, as a dictionary would hide a key that is given twice.
    decoder = json.JSONDecoder(object_pairs_hook=tuple)
    try:
        document = data.decode(json.detect_encoding(data))
        end = 0
        while start := _NOT_SPACE.search(document, end):
            value, end = decoder.raw_decode(document, start.start())
            if isinstance(value, list):
                yield from value
            else:
                yield value
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ViverError(f"{name} line {line} is not UTF-8 text. Save the file as UTF-8.") from None
    except json.JSONDecodeError as error:
        raise ViverError(
            f"{name} line {error.lineno} is not valid JSON{_describe_json_error(error)}"
        ) from None
    except (ValueError, RecursionError):
        raise ViverError(f"{name} is nested too deeply, or holds a number that is too long.") from None


def _describe_json_error(error: json.JSONDecodeError) -> str:
    near = error.doc[error.pos : error.pos + 20].partition("\n")[0].strip()
    if not near:
        return ": it ends early, so the file may be cut short."
    if near[0] in "]}" and error.doc[: error.pos].rstrip().endswith(","):
        return f": remove the comma before {near[0]}."
    cause = error.msg.removesuffix(" at")
    return f" at {near!r} ({cause}). The file must hold only a JSON list, or one object a line."


def _as_dictionary(pairs: object) -> dict[str, Any]:
    if not isinstance(pairs, tuple):
        raise ViverError('it is not an object with "task", "answer" and "output".')
    row: dict[str, Any] = {}
    for heading, value in pairs:
        key = heading.strip().lower()
        if key in row and key in KEYS:
            raise ViverError(f'"{key}" is given twice. Remove one.')
        row[key] = value
    has_id = not cells.is_empty(row.get("id"))
    if has_id and "output" not in row:
        return _with_output(row)
    if not has_id and "output" not in row and ("score" in row or "id" in row):
        raise ViverError('it has no "id".')
    missing = [f'"{key}"' for key in REQUIRED if key not in row]
    if missing and not has_id:
        raise ViverError(f"it has no {' or '.join(missing)}.")
    return row


def _with_output(row: dict[str, Any]) -> dict[str, Any]:
    """A row that gives only an answer or a score, as if the model had written that verdict.

    Beside a task and a question, as in the authors' files and Viver's exports, "answer" is the right one.
    """
    answer_is_truth = "task" in row and "question" in row
    if "score" not in row and (answer_is_truth or "answer" not in row):
        raise ViverError('it has no "output" or "score", nor the model\'s own "answer".')
    given = None if answer_is_truth else row.pop("answer", None)
    explanation = "" if answer_is_truth else _text(row, "explanation") or ""
    answer = None if cells.is_empty(given) else cells.answer(given)
    output = score_rows.as_reply(answer, score_rows.read_score(row.get("score")), explanation)
    return {"note": score_rows.NOTE, **row, "output": output, "error": "no verdict"}


def _line(row: dict[str, Any], where: str) -> Line:
    if isinstance(row["output"], list):
        row["output"] = next(iter(row["output"]), None)
    output = _text(row, "output")
    if output is None and not row.get("error"):
        output = ""
    style = _text(row, "reply_style")
    if style and style not in STYLES:
        raise ViverError(f'"reply_style" must be {" or ".join(STYLES)}.')
    key = cells.words(row.get("id"), "id")
    pair = cells.words(row.get("pair"), "pair")
    details = _details(row)
    return Line(
        where=where,
        task=_task(row) if "task" in row else "",
        answer=cells.answer(row["answer"]) if "answer" in row else None,
        output=output,
        question=_text(row, "question") or "",
        explanation=_text(row, "explanation") or "",
        id=key or None,
        pair=pair or None,
        style=STYLES.get(style or ""),
        details=details,
    )


def _task(row: dict[str, Any]) -> str:
    name = " ".join(text.checked(_text(row, "task") or "", '"task"', limit=MAX_TASK_NAME).split())
    if not name:
        raise ViverError('"task" is empty.')
    return _BUILT_IN_SLUGS.get(lookup.normalized(name), unicodedata.normalize("NFC", name))


def _details(row: dict[str, Any]) -> dict[str, Any]:
    details = {}
    for name, kind in DETAILS.items():
        value = _text(row, name) if kind is str else _number(row, name)
        if value is not None:
            details[name] = kind(value)
    details["score"] = score_rows.read_score(row.get("score"))
    if len(details.get("finish_reason", "")) > MAX_FINISH_REASON:
        raise ViverError('"finish_reason" must be a word such as "stop" or "length".')
    return details


def _text(row: dict[str, Any], key: str) -> str | None:
    value = row.get(key)
    if isinstance(value, str):
        return text.cleaned(value)
    if cells.is_empty(value):
        return None
    raise ViverError(f'"{key}" must be text, or null.')


def _number(row: dict[str, Any], key: str) -> float | None:
    value: Any = row.get(key)
    if cells.is_empty(value):
        return None
    if not isinstance(value, bool):
        with suppress(TypeError, ValueError, OverflowError):
            if 0 <= float(value) < NUMBER_LIMIT:
                return float(value)
    raise ViverError(f'"{key}" must be a number from 0 up, or null.')


def style_of(lines: Iterable[Line], given: parsing.ReplyStyle | None) -> parsing.ReplyStyle:
    """The style that was asked for, or else the one that the file names, or else JSON."""
    if given:
        return given
    named = {line.style for line in lines if line.style}
    if len(named) > 1:
        raise ViverError("The file mixes reply styles. Split it, or say which style to read.")
    return named.pop() if named else "json"


class FileScoreJson(scores.RuleBasedScoreJson):
    model_based: None  # a file is scored without a judge
    reply_style: str


def score(
    lines: list[Line], *, parser: parsing.Parser = "standard", style: parsing.ReplyStyle | None = None
) -> FileScoreJson:
    """The rule-based score of a file, which needs no release."""
    unlabelled = [line for line in lines if not line.task or line.answer is None]
    advice = 'it has no "task" or no "answer". Add them, or upload the file to its release.'
    refuse([f"{line.where}: {advice}" for line in unlabelled], "cannot be scored")
    style = style_of(lines, style)
    marks = []
    spellings: dict[str, str] = {}  # the first of each task
    for line in lines:
        task = spellings.setdefault(lookup.normalized(line.task) or line.task, line.task)
        if line.output is None:
            continue
        said = line.said
        verdict = parsing.parse(
            said.text, parser=parser, style=style, cut_off=said.ended_early, reasoning=said.reasoning
        )
        graded = verdict.score if said.score is None or verdict.answer is None else said.score
        marks.append(Mark(task, bool(line.answer), verdict.answer, line.pair, gap=said.gap, score=graded))
    errors = len(lines) - len(marks)
    rule_based = scores.score(
        marks, scores.measure(marks), errors=errors, parser=parser, tasks=spellings.values()
    )
    return {**rule_based, "model_based": None, "reply_style": style}


def write(rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """A JSON list, a row a line."""
    yield "["
    for number, row in enumerate(rows):
        separator = ",\n" if number else "\n"
        yield separator + json.dumps(row)
    yield "\n]\n"
