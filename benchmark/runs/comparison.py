"""Runs against each other: where two disagree, and what nearly all of them miss."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from django.db import transaction
from typing_extensions import TypedDict

from annotation.access import Access
from annotation.models import Dataset, Sample, Stage
from annotation.samples import admin_moves
from benchmark import releases
from benchmark.models import Entry, Release, Reply, Run
from benchmark.runs.results import RIGHT, WRONG
from benchmark.scoring import metrics, scores, statistics
from benchmark.scoring.metrics import Measurement
from viver import text
from viver.errors import ViverError
from viver.figures import BasisJson
from viver.models import User

NEARLY_ALL = 0.8  # the share of verdicts that are wrong on an often missed sample
FEWEST_RUNS = 2  # that must give a verdict on it


class PairedTestJson(TypedDict):
    a: float
    b: float
    difference: float
    ci95: list[float]
    p: float
    tie: bool


class ComparisonJson(TypedDict):
    metrics: dict[str, PairedTestJson]
    tasks: dict[str, PairedTestJson]
    only_a_right: int
    only_b_right: int
    a_basis: BasisJson
    b_basis: BasisJson


def compare(a: Run, b: Run) -> ComparisonJson:
    """Paired tests of `a` minus `b`: for each metric that both have, and rule-based for each task."""
    if a.release_id != b.release_id:
        raise ViverError(
            "The runs are on different releases, so their samples cannot be paired. Choose two on one."
        )
    if a.trial != b.trial:
        raise ViverError("A trial has only some of the samples. Compare it with a trial of the same size.")
    for run in (a, b):
        if not run.complete:
            raise ViverError(f"Run {run.pk} is incomplete. Complete it before comparing it.")
        if scores.basis_of(run.score).is_all_lacking:
            raise ViverError(f"Run {run.pk} has no score, as no reply holds a verdict. Choose another.")
    of_a = _complete_measurements(a)
    of_b = _complete_measurements(b)
    shared = [metric for metric in metrics.METRICS if metric in of_a and metric in of_b]
    tasks_of_a = of_a[metrics.RULE_BASED.slug]
    tasks_of_b = of_b[metrics.RULE_BASED.slug]
    a_is_right = _marks(a) == RIGHT
    b_is_right = _marks(b) == RIGHT
    return {
        "metrics": {metric: _paired_test(of_a[metric], of_b[metric]) for metric in shared},
        "tasks": {
            task: _paired_test({task: tasks_of_a[task]}, {task: tasks_of_b[task]}) for task in tasks_of_a
        },
        "only_a_right": int(np.count_nonzero(a_is_right & ~b_is_right)),
        "only_b_right": int(np.count_nonzero(b_is_right & ~a_is_right)),
        "a_basis": scores.basis_of(a.score).as_json(),
        "b_basis": scores.basis_of(b.score).as_json(),
    }


def _complete_measurements(run: Run) -> dict[str, dict[str, Measurement]]:
    outcomes = run.outcomes.filter(complete=True)
    if run.awaits_judge:
        outcomes = outcomes.exclude(metric=metrics.MODEL_BASED.slug)
    return {outcome.metric: outcome.measurements for outcome in outcomes}


def _paired_test(a: dict[str, Measurement], b: dict[str, Measurement]) -> PairedTestJson:
    difference = metrics.compare(a, b)
    return {
        "a": _overall(a),
        "b": _overall(b),
        "difference": difference.value,
        "ci95": [difference.low, difference.high],
        "p": difference.p,
        "tie": difference.is_tie,
    }


def _overall(by_task: dict[str, Measurement]) -> float:
    return statistics.estimate([measurement.tally for measurement in by_task.values()]).value


def _marks(run: Run) -> np.ndarray:
    return np.frombuffer(run.marks, np.uint8)


def disagreements(a: Run, b: Run, *, task: str = "") -> list[int]:
    """The positions of the samples that exactly one of two complete runs got right."""
    positions = np.flatnonzero((_marks(a) == RIGHT) != (_marks(b) == RIGHT)).tolist()
    if not task:
        return positions
    in_task = set(releases.entries(a.release, task=task).values_list("position", flat=True))
    return [position for position in positions if position in in_task]


def side_by_side(runs: Sequence[Run], positions: Sequence[int]) -> list[tuple[Entry, list[Reply]]]:
    """Those samples, each with the complete runs' replies."""
    entries = list(runs[0].release.entries.filter(position__in=positions).order_by("position"))
    replies = Reply.objects.filter(run__in=runs, entry__in=entries).select_related("entry", "judgement")
    found = {(reply.run_id, reply.entry_id): reply for reply in replies}
    rows = []
    for entry in entries:
        to_entry = []
        for run in runs:
            reply = found[run.pk, entry.pk]
            reply.run = run  # spares a query for each reply
            to_entry.append(reply)
        rows.append((entry, to_entry))
    return rows


class Miss(NamedTuple):
    position: int
    wrong: int
    verdicts: int


def often_missed(release: Release) -> list[Miss]:
    """The samples that nearly every complete run gets wrong, the most missed first.

    An unparsed reply says nothing about a label, so it counts on neither side.
    """
    wrong = np.zeros(release.size, int)
    right = np.zeros(release.size, int)
    for run in release.runs.filter(complete=True, trial=None).only("marks", "release"):
        wrong += _marks(run) == WRONG
        right += _marks(run) == RIGHT
    verdicts = wrong + right
    positions = np.flatnonzero((verdicts >= FEWEST_RUNS) & (wrong >= NEARLY_ALL * verdicts))
    found = [Miss(int(position), int(wrong[position]), int(verdicts[position])) for position in positions]
    return sorted(found, key=lambda miss: (-miss.wrong / miss.verdicts, -miss.wrong))


def with_entries(release: Release, misses: Sequence[Miss]) -> list[tuple[Entry, Miss]]:
    entries = release.entries.filter(position__in=[miss.position for miss in misses])
    found = {entry.position: entry for entry in entries.select_related("source__sample__dataset")}
    return [(found[miss.position], miss) for miss in misses]


class MissedSampleJson(releases.EntryJson):
    wrong: int
    verdicts: int


def describe_misses(release: Release, misses: Sequence[Miss]) -> list[MissedSampleJson]:
    return [
        {**releases.describe_entry(entry), "wrong": miss.wrong, "verdicts": miss.verdicts}
        for entry, miss in with_entries(release, misses)
    ]


@transaction.atomic
def send_to_recheck(release: Release, keys: Sequence[str] | None = None, *, by: User | None) -> int:
    """Send the often missed samples, or those with these ids, to recheck in their datasets.

    The release stays as it is. Samples that have been edited or moved since are left. Gives how many went.
    """
    if not release.datasets:
        raise ViverError(f"{release} was imported, so it has no dataset to recheck its samples in.")
    if keys is None:
        entries = release.entries.filter(position__in=[miss.position for miss in often_missed(release)])
    else:
        entries = release.entries.filter(key__in=[text.checked(key, "An id", limit=500) for key in keys])
        unknown = set(keys) - set(entries.values_list("key", flat=True))
        if unknown:
            raise ViverError(f'{release} has no sample "{min(unknown)}".')
    chosen = Sample.objects.filter(revision__in=entries.values("source"))
    comment = f"Models miss it in the release {release}."
    sent = 0
    for dataset in Dataset.objects.filter(slug__in=release.datasets):
        Access(dataset, by).require_admin()
        sent += admin_moves.send(chosen.filter(dataset=dataset), Stage.RECHECK, by=by, comment=comment)
    return sent
