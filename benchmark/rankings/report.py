"""A ranking's figures, from the scores and labels as they stand now."""

from collections import defaultdict
from itertools import combinations
from typing import Any, Literal

import numpy as np
from django.db.models import Exists, F, OuterRef
from django.db.models.functions import Coalesce
from typing_extensions import TypedDict

from annotation.models import ImportedVote, Stage
from benchmark.models import Ranking
from benchmark.rankings import drawing, estimates
from benchmark.rankings.estimates import Images
from viver.figures import Basis, BasisJson, Gap
from viver.text import counted

VERIFIER_ALONE = "the verifier's alone"


class GroupJson(TypedDict):
    """One image model. With no labels, `estimate` is the verifier's figure and has no interval."""

    estimate: float | None
    ci95: list[float] | None
    source: Literal["people", "verifier"]
    verifier: float | None  # its mean score
    labelled: int  # the labels that count
    labels_alone: float | None  # their share of passes
    samples: int
    waiting: int  # drawn images that have no label yet
    basis: BasisJson  # of the verifier's scores


class DifferenceJson(TypedDict):
    a: str
    b: str
    difference: float
    ci95: list[float]
    p: float
    tie: bool
    shared_prompts: int  # 0 if they share none, and were compared on all their images
    more_labels: int | None  # for each, to separate them if the gap stays. Null if that takes more images.


class SummaryJson(TypedDict):
    id: int
    dataset: str
    by: str
    task: str
    verifier: str
    labels: int  # drawn for each image model
    labels_are_random: bool
    keep_queue: bool
    job: int | None


class RankingJson(SummaryJson):
    groups: dict[str, GroupJson]  # the best first
    differences: list[DifferenceJson]
    notes: list[str]
    basis: BasisJson


def summary(ranking: Ranking) -> SummaryJson:
    return {
        "id": ranking.pk,
        "dataset": ranking.dataset.slug,
        "by": ranking.field,
        "task": ranking.task,
        "verifier": ranking.verifier,
        "labels": ranking.labels,
        "labels_are_random": ranking.labels_are_random,
        "keep_queue": ranking.keeps_queue,
        "job": ranking.job_id,
    }


def _rows_by_group(ranking: Ranking) -> dict[str, list[Any]]:
    imported = ImportedVote.objects.filter(revision=OuterRef("sample__revision"), void=False)
    rows = ranking.images.exclude(sample__stage=Stage.REMOVED).annotate(
        answer=Coalesce("sample__revision__answer", "sample__label"),
        stage=F("sample__stage"),
        votes=F("sample__votes"),
        true_votes=F("sample__true_votes"),
        prompt=F("revision__prompt"),
        pictures=F("revision__images"),
        has_imported_votes=Exists(imported),
    )
    columns = ("group", "score", "gap", "is_drawn", "was_chosen", *rows.query.annotations)
    groups = defaultdict(list)
    for row in rows.order_by("group", "place").values_list(*columns, named=True):
        groups[row.group].append(row)
    return groups


def _label(row: Any) -> bool | None:
    """A tie counts as not passed until a rechecker settles it. Leaving it out would drop the hard cases."""
    if row.answer is None and row.stage == Stage.RECHECK and 0 < row.votes == 2 * row.true_votes:
        return False
    answer: bool | None = row.answer
    return answer


def _images(rows: list[Any], prompts: dict[object, int], *, labels_are_random: bool) -> Images:
    """`rows` are in their random order. `prompts` numbers the prompts of all image models."""
    labels = [_label(row) for row in rows]
    if not labels_are_random:
        drawn = [
            drawing.Drawn(label is not None, row.was_chosen or row.has_imported_votes)
            for row, label in zip(rows, labels, strict=True)
            if row.is_drawn
        ]
        usable = drawing.usable(drawn)
        labels[usable:] = [None for _ in labels[usable:]]
    numbers = [prompts.setdefault(row.prompt or tuple(row.pictures), len(prompts)) for row in rows]
    return Images(np.array([row.score for row in rows], float), np.array(labels, float), np.array(numbers))


def _basis(rows: list[Any], *, is_scoring: bool) -> Basis:
    """An image with neither a score nor a gap is still to be asked about, or else its request failed."""
    gaps: list[Gap | None] = []
    for row in rows:
        if row.score is not None:
            gaps.append(None)
        elif row.gap or not is_scoring:
            gaps.append(Gap(row.gap or Gap.FAILED))
    return Basis.count("image", gaps)


def _group(rows: list[Any], images: Images, basis: Basis) -> GroupJson:
    labelled = int(images.is_labelled.sum())
    verifier = float(np.nanmean(images.scores)) if basis.usable else None
    found = estimates.pass_rate(images) if labelled else None
    return {
        "estimate": found.value if found else verifier,
        "ci95": [found.low, found.high] if found else None,
        "source": "people" if found else "verifier",
        "verifier": verifier,
        "labelled": labelled,
        "labels_alone": float(np.nanmean(images.labels)) if labelled else None,
        "samples": len(rows),
        "waiting": sum(1 for row in rows if row.is_drawn and _label(row) is None),
        "basis": basis.as_json(),
    }


def _difference(a: str, b: str, images: dict[str, Images]) -> DifferenceJson:
    test, shared, more = estimates.compare(images[a], images[b])
    return {
        "a": a,
        "b": b,
        "difference": test.value,
        "ci95": [test.low, test.high],
        "p": test.p,
        "tie": test.is_tie,
        "shared_prompts": shared,
        "more_labels": more,
    }


def describe(ranking: Ranking, *, is_scoring: bool | None = None) -> RankingJson:
    if is_scoring is None:
        is_scoring = ranking.is_active
    rows = _rows_by_group(ranking)
    prompts: dict[object, int] = {}
    images = {
        name: _images(rows[name], prompts, labels_are_random=ranking.labels_are_random) for name in rows
    }
    bases = {name: _basis(rows[name], is_scoring=is_scoring) for name in rows}
    groups = {name: _group(rows[name], images[name], bases[name]) for name in rows}
    # A figure of the verifier's alone is on another scale, so it does not stand among people's.
    order = sorted(groups, key=lambda name: (not groups[name]["labelled"], -(groups[name]["estimate"] or 0)))
    with_labels = [name for name in order if groups[name]["labelled"]]
    basis = sum(bases.values(), Basis("image", 0))
    labels = sum(_label(row) is not None for of_group in rows.values() for row in of_group)
    return {
        **summary(ranking),
        "groups": {name: groups[name] for name in order},
        "differences": [_difference(a, b, images) for a, b in combinations(with_labels, 2)],
        "notes": _notes(ranking, groups, labels),
        "basis": basis.as_json(),
    }


def _notes(ranking: Ranking, groups: dict[str, GroupJson], labels: int) -> list[str]:
    notes = []
    alone = [name for name, group in groups.items() if not group["labelled"]]
    if alone:
        subject = (
            "These figures are" if len(alone) == len(groups) else f"For {', '.join(alone)}, the figure is"
        )
        notes.append(
            f"{subject} {VERIFIER_ALONE}: no human label counts yet. A verifier can put image models in the "
            "wrong order, so there is no interval."
        )
    if waiting := sum(group["waiting"] for group in groups.values()):
        notes.append(f"{counted(waiting, 'drawn image waits', 'drawn images wait')} for people's labels.")
    if unused := labels - sum(group["labelled"] for group in groups.values()):
        notes.append(
            f"{counted(unused, 'label does', 'labels do')} not count, being outside a finished random draw. "
            "If they were made at random or on every image, say that the labels are random."
        )
    if ranking.labels_are_random:
        notes.append("The labels are taken to be a random sample, as was declared.")
    if unscored := ranking.images.filter(score=None).exclude(explanation="").first():
        notes.append(f"The first image with no score: {unscored.explanation}")
    others = ranking.population.exclude(stage=Stage.REMOVED).exclude(pk__in=ranking.images.values("sample"))
    if count := others.count():
        notes.append(
            f'{counted(count, "sample is", "samples are")} left out, having no "{ranking.field}" or being '
            "newer than the ranking. Rank again to take in new ones."
        )
    return notes
