"""Which images people label, and which of their labels may count.

An estimate uses only labels that Viver drew at random, or that the user declares random. Labels that
someone chose, such as those of the images that looked wrong, would bias it.
"""

import hashlib
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

STEP = 10  # An unfinished draw that holds chosen labels counts in whole steps of this many.


class Candidate(NamedTuple):
    key: str
    task: str
    prompt: str


def _lot(*words: object) -> bytes:
    return hashlib.sha256(repr(words).encode()).digest()


def random_order(seed: str, group: str, candidates: Sequence[Candidate]) -> list[str]:
    """The keys of one image model's samples, shuffled. A draw of N is the first N.

    A sample's lot goes by its prompt, so image models are labelled on the same prompts, which sharpens
    their differences. Nobody picks the seed, and so nobody can draw again until the result pleases.
    """
    seen: Counter[tuple[str, str]] = Counter()
    lots = {}
    for key, task, prompt in sorted(candidates, key=lambda candidate: _lot(seed, candidate.key)):
        seen[task, prompt] += 1
        lots[key] = _lot(seed, task, prompt, seen[task, prompt]) if prompt else _lot(seed, group, key)
    return sorted(lots, key=lambda key: lots[key])


class Drawn(NamedTuple):
    has_label: bool
    was_chosen: bool  # whether it got votes or an answer otherwise than by this draw


def usable(drawn: Sequence[Drawn]) -> int:
    """The labels among the first this many drawn samples are a random sample.

    A finished draw is one, however its labels came about. While it is unfinished, chosen labels would be
    there before the others, so then only its finished beginning counts.
    """
    finished = sum(1 for _ in takewhile(lambda each: each.has_label, drawn))
    if finished == len(drawn) or not any(each.was_chosen for each in drawn):
        return len(drawn)
    return finished - finished % STEP
