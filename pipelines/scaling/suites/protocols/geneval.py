"""GenEval++: a judge gives 1 or 0 against a checklist."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from inference.calling.caller import Bill, Caller, after_thinking
from inference.chat import Reply, Request
from pipelines.scaling.suites.protocols.interface import (
    Case,
    Marks,
    Reader,
    Suite,
    decoded,
    filled,
    prompt_of,
)
from viver import text
from viver.errors import ViverError, did_you_mean

# A key such as "correct" with its value, or a reply that is only a 0 or a 1.
_MARK = re.compile(
    r"""["'](?:correct|score|answer)["']\s*:\s*["']?(1|0|true|false)\b(?![./]\d)|\A\W*([01])\W*\Z""", re.I
)
# The optional keys of an object that must be there, with their words in the checklist.
_DETAILS = {"color": "colour", "region": "position", "size": "relative size"}


class GenEval(Suite):
    name = "GenEval++"
    categories = {
        "color_attr": "Color",
        "counting": "Count",
        "color_count_attr": "Color/Count",
        "color_spatial_attr": "Color/Pos",
        "spatial_count_attr": "Pos/Count",
        "size_spatial_attr": "Pos/Size",
        "multi_object_count_attr": "Multi-Count",
    }
    scale = 1
    missing_is_wrong = True
    prompts = {
        "check": (
            "An image was generated for this prompt: {prompt}\n\nIt is right only if every line holds:\n"
            "{checklist}\n\nIt must also be one natural picture: a cartoon, a collage or a grid of panels is "
            'wrong. Reply with one JSON object: {"reason": "one sentence", "correct": 1 or 0}'
        )
    }

    def load(self, names: Sequence[str], read: Reader) -> list[Case]:
        files = [name for name in names if name.lower().endswith(".jsonl")]
        if published := [name for name in files if "geneval++" in name.lower()]:
            files = published
        if not files:
            return []
        if len(files) > 1:
            raise ViverError(f"There are several files of prompts: {', '.join(files[:5])}. Give one.")
        [name] = files
        rows = {}
        for line_number, line in enumerate(re.split("\r\n?|\n", read(name)), 1):
            if line.strip():
                where = f"{name} line {line_number}"
                rows[where] = decoded(line, where)
        if not published and not any(isinstance(row, dict) and "include" in row for row in rows.values()):
            return []  # they are the user's own prompts
        return [self._case(number, row, where) for number, (where, row) in enumerate(rows.items(), 1)]

    def _case(self, number: int, row: Any, where: str) -> Case:
        prompt = prompt_of(row, where)
        tag = str(row.get("tag")).strip().lower()
        if tag not in self.categories:
            raise ViverError(f"{where} has no tag of GenEval++.{did_you_mean(tag, self.categories)}")
        try:
            lines = [_included(item) for item in row["include"]]
            lines += [_excluded(item) for item in row.get("exclude") or []]
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
            lines = []
        if not lines:
            raise ViverError(f'{where}: "include" must list objects, each with a "class" and a "count".')
        return Case(tag, number, prompt, {"checklist": text.cleaned("\n".join(lines))})

    def image_pattern(self, case: Case) -> str:
        return rf"(?:.*/)?0*{case.number}"

    def judge(self, case: Case, png: bytes, judge: Caller, prompts: Mapping[str, str], bill: Bill) -> Marks:
        request = Request(filled(prompts["check"], prompt=case.prompt, **case.rubric), [png])
        mark = judge.ask_until_readable(request, _read_mark, bill)
        return {} if mark is None else {"accuracy": mark}


def _included(item: dict[str, Any]) -> str:
    line = f"- {item['class'].strip()}: exactly {int(item['count'])}"
    for key, words in _DETAILS.items():
        if item.get(key):
            line += f"; {words}: {item[key]}"
    return line


def _excluded(item: dict[str, Any]) -> str:
    return f"- {item['class'].strip()}: at most {int(item['count']) - 1}"


def _read_mark(reply: Reply) -> float | None:
    found = _MARK.findall(after_thinking(reply))
    if not found or reply.ended_early:  # what was cut off may have been a first thought
        return None
    after_key, alone = found[-1]
    return 1.0 if (after_key or alone).lower() in ("1", "true") else 0.0
