"""What a release adds up to: its hash and its balance."""

import hashlib
import json
from collections import defaultdict
from typing import NamedTuple

from annotation.samples.content import Record
from benchmark.scoring.metrics import in_order
from viver.errors import ViverError
from viver.text import counted

Balance = dict[str, dict[str, int]]

TOLERATED_SKEW = 0.05  # how far a task's share of true samples may be from a half


class _Half(NamedTuple):
    task: str
    digest: str


class Contents:
    """Takes a release's samples one by one, and keeps only a digest of each."""

    def __init__(self) -> None:
        self.size = 0
        self._counts: Balance = defaultdict(lambda: {"true": 0, "false": 0, "lone": 0})
        # The halves of each pair, by its name. An unpaired sample is alone, under its position.
        self._groups: dict[str | int, list[_Half]] = defaultdict(list)

    def add(self, record: Record) -> None:
        content = record.content
        halves = self._groups[record.pair or self.size]
        if len(halves) == 2:
            raise ViverError(f'the pair "{record.pair}" already has two samples.')
        hashed = [
            content.task,
            content.prompt,
            content.question,
            content.images,
            content.answer,
            content.explanation,
            content.regions,
            content.credit,
        ]
        if content.checklist:  # a sample without one keeps the hash that it always had
            hashed.append(content.checklist)
        halves.append(_Half(content.task, hashlib.sha256(json.dumps(hashed).encode()).hexdigest()))
        self._counts[content.task]["true" if content.answer else "false"] += 1
        self.size += 1

    def sha256(self) -> str:
        """Covers what each sample says and which are twins, but no id, pair name or order."""
        lines = []
        for halves in self._groups.values():
            lines.append(" ".join(sorted(half.digest for half in halves)))
        return hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest()

    def balance(self) -> Balance:
        balance = {task: dict(counts) for task, counts in self._counts.items()}
        for name, halves in self._groups.items():
            if isinstance(name, str) and len(halves) == 1:
                balance[halves[0].task]["lone"] += 1
        return balance


def warnings(balance: Balance, where: str = "in this release") -> list[str]:
    """What would let a model beat chance without looking, or hide samples from pair accuracy."""
    found = []
    for task in in_order(balance):
        true = balance[task]["true"]
        false = balance[task]["false"]
        if abs(true - false) > 2 * TOLERATED_SKEW * (true + false):
            found.append(
                f"{task} has {true:,} true and {false:,} false samples, so always answering "
                f"{'true' if true > false else 'false'} scores {max(true, false) / (true + false):.3f}."
            )
    lone = sum(counts["lone"] for counts in balance.values())
    if lone:
        found.append(f"{counted(lone, 'pair has', 'pairs have')} only one half {where}.")
    return found
