"""The dataset card of an export: what the Hub shows, and what tells `datasets` how to load it."""

import glob
import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import yaml

from annotation.tasks import TASKS, wording_counts
from annotation.tasks.definition import TaskJson
from benchmark.files.rows import Columns
from viver import text
from viver.uploads import file_names

MAX_CREDITS = 200

Counts = Counter[tuple[str, bool | None]]  # of samples, by task and answer

_MEANINGS = {
    "id": "The sample's own id.",
    "pair": "Shared by the true and the false sample that were made from one source.",
    "task": "The kind of sample.",
    "prompt": "The claim to check.",
    "question": "What a model is sent, word for word.",
    "images": "One to eight upright sRGB images, as JPEG or PNG.",
    "img": "One to eight upright sRGB images, as the bytes of JPEG or PNG files.",
    "answer": "Whether the images bear the claim out. It is empty while there is no answer.",
    "explanation": "What is wrong, for a false sample.",
    "regions": "Where it is wrong: boxes of x1, y1, x2, y2 in pixels.",
    "credit": "Who made the sample's sources, and their licence.",
    "stage": "How far the sample has come. Only `accepted` ones have passed every check.",
    "checklist": "What must hold for the sample to be true, as a list.",
    "meta": "The lab's own fields, as an object.",
    "task_definition": "For a task of the lab's own: its name, question, guideline and category.",
    "prompt_id": "The sample's number in this file.",
}
_FORMAT_WARNING = (
    "A photograph keeps its JPEG, and an edited copy is a PNG. Whoever answers must get only the pixels,"
    " since a file's name or size can give the answer away."
)
_STRING = {"dtype": "string"}
_FEATURES: dict[str, dict[str, Any]] = {
    "flag": {"dtype": "bool"},
    "images": {"list": "string"},
    "boxes": {"list": {"list": "float64"}},
    "json": {"dtype": "json"},
}


def write(
    title: str, facts: Sequence[str], data_file: str, columns: Columns, rows: Iterable[dict[str, Any]]
) -> bytes:
    """The card, as the bytes of a README.md. `facts` are Markdown."""
    counts: Counts = Counter()
    own_tasks: dict[str, TaskJson] = {}
    questions: dict[str, Counter[str]] = defaultdict(Counter)  # of each of the lab's own tasks
    credits: Counter[str] = Counter()
    for row in rows:
        counts[row["task"], row["answer"]] += 1
        if definition := row["task_definition"]:
            own_tasks[row["task"]] = definition
            questions[row["task"]][definition["question"]] += 1
        credit = row["credit"]
        # One credit more than is listed is counted, which shows that the list was cut.
        if credit and (credit in credits or len(credits) <= MAX_CREDITS):
            credits[credit] += 1
    lines = [
        *_front_matter(title, data_file, columns),
        f"# {_plain(title)}",
        "",
        _summary(counts.total(), has_own_tasks=bool(own_tasks)),
        "",
        *(f"- {fact}" for fact in facts),
        "",
        "With this card as the folder's `README.md`:",
        "",
        "```python",
        "from datasets import load_dataset",
        "",
        'samples = load_dataset("PATH/TO/THIS/FOLDER", split="test")',
        "```",
        "",
        "## Tasks",
        "",
        *_counts_table(counts, [*TASKS, *own_tasks]),
        *_definitions_table(own_tasks, questions),
        "## Columns",
        "",
        "| Column | Holds |",
        "|---|---|",
        *(f"| `{name}` | {_MEANINGS[name]} |" for name in columns),
        "",
        _FORMAT_WARNING,
        "",
        *_format_notes(file_names.suffix(data_file)),
        *_credits(credits),
    ]
    return _signed("\n".join(lines).encode() + b"\n", data_file)


def _summary(size: int, *, has_own_tasks: bool) -> str:
    opening = f"{text.counted(size, 'sample')} for visual verification"
    if has_own_tasks:
        return f"{opening}: given images and a question about them, answer true or false."
    return (
        f"{opening}: given images and a prompt, say whether the prompt is true of them. "
        "The tasks are those of ViVerBench (arXiv 2510.13804)."
    )


def _counts_table(counts: Counts, slugs: list[str]) -> list[str]:
    headings: dict[bool | None, str] = {True: "True", False: "False"}
    if any(answer is None for _, answer in counts):
        headings[None] = "No answer"
    lines = [f"| Task | {' | '.join(headings.values())} |", "|---|" + "--:|" * len(headings)]
    for slug in slugs:
        numbers = [counts[slug, answer] for answer in headings]
        if any(numbers):
            lines.append(f"| {slug} | {' | '.join(f'{number:,}' for number in numbers)} |")
    return [*lines, ""]


def _definitions_table(own_tasks: dict[str, TaskJson], questions: dict[str, Counter[str]]) -> list[str]:
    if not own_tasks:
        return []
    lines = ["| The lab's own task | Name | Category | Question | Samples |", "|---|---|---|---|--:|"]
    for slug, task in own_tasks.items():
        opening = f"| {slug} | {_plain(task['name'])} | {_plain(task['category'])} |"
        listed = wording_counts.commonest(questions[slug])
        lines += [f"{opening} {_plain(each.question)} | {each.samples:,} |" for each in listed]
        if others := questions[slug].total() - sum(each.samples for each in listed):
            lines.append(f"{opening} Other wordings | {others:,} |")
    if any(len(counts) > 1 for counts in questions.values()):
        lines += ["", "A task with several rows mixes different questions. Each sample keeps its own."]
    return [*lines, ""]


def _front_matter(title: str, data_file: str, columns: Columns) -> list[str]:
    pattern = glob.escape(data_file)
    about: dict[str, Any] = {
        "pretty_name": title,
        "task_categories": ["visual-question-answering"],
        "configs": [{"config_name": "default", "data_files": [{"split": "test", "path": pattern}]}],
    }
    # Text formats have no types, and guessing them would turn an id like 2024-01-01 into a date.
    suffix = file_names.suffix(data_file)
    if suffix != "parquet":
        typed = {"flag": _FEATURES["flag"]} if suffix in ("csv", "tsv") else _FEATURES
        features = [{"name": name} | typed.get(kind, _STRING) for name, kind in columns.items()]
        about["dataset_info"] = {"features": features}
    return ["---", *yaml.safe_dump(about, sort_keys=False, allow_unicode=True).splitlines(), "---", ""]


def _format_notes(suffix: str) -> list[str]:
    if suffix == "parquet":
        return ["Objects such as `meta` are JSON text.", ""]
    notes = "Image paths are relative to this folder."
    if suffix in ("csv", "tsv"):
        notes += (
            " Lists and objects are JSON text. Text that a spreadsheet would run or change, such as"
            " `=1+1` or `007`, has an apostrophe put before it, which Viver takes off on import."
        )
    return [notes, ""]


def _credits(credits: Counter[str]) -> list[str]:
    lines = [
        f"- {_plain(credit)} ({text.counted(count, 'sample')})" for credit, count in credits.most_common()
    ]
    if len(lines) > MAX_CREDITS:
        lines[MAX_CREDITS:] = ["- The `credit` column has the rest."]
    if not lines:
        lines = ["No sample carries a credit."]
    return ["## Credits", "", *lines, ""]


def _plain(words: str) -> str:
    """Text from users stays text in Markdown."""
    return re.sub(r"[\\`*_\[\]<>&|#~$]", r"\\\g<0>", " ".join(words.split()))


def _signed(body: bytes, data_file: str) -> bytes:
    """The card ends in a comment with its own hash, by which `is_untouched` notices an edit."""
    digest = hashlib.sha256(data_file.encode() + body).hexdigest()[:16]
    return body + f"<!-- viver {digest} -->\n".encode()


def is_untouched(card: bytes, data_file: str) -> bool:
    """Whether this is the card of an export to that file, just as it was written."""
    body, _, _ = card.rpartition(b"<!-- viver ")
    return card == _signed(body, data_file)
