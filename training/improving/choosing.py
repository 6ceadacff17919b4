"""Which tasks and which samples a round trains on."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, zip_longest
from typing import TypeVar

T = TypeVar("T")


def weak_tasks(accuracies: Mapping[str, float], available: Collection[str], count: int) -> list[str]:
    """The weakest of those that there is data for. One with no miss is not weak."""
    weak = [task for task in accuracies if task in available and accuracies[task] < 1]
    return sorted(weak, key=lambda task: (accuracies[task], task))[:count]


def worth(shares_right: Iterable[float]) -> tuple[float, float]:
    """How much a pair can teach, from how often the model got each half right.

    DAPO learns only from a sample whose rollouts differ, so those that are right only sometimes come
    first. Those that are always missed come next, and those that are always right last.
    """
    shares = list(shares_right)
    return max(share * (1 - share) for share in shares), 1 - min(shares)


def in_turn(pairs: Iterable[tuple[str, Sequence[T]]], limit: int) -> list[T]:
    """Whole pairs, each given with its task, from one task after another until there are `limit` samples."""
    by_task = defaultdict(list)
    for task, halves in pairs:
        by_task[task].append(halves)
    taken: list[T] = []
    for halves in chain.from_iterable(zip_longest(*by_task.values(), fillvalue=())):
        if len(taken) + len(halves) <= limit:
            taken += halves
    return taken
