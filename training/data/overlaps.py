"""Training data that shares images, or near-duplicates of them, with a release that models are scored on."""

import json
from collections.abc import Sequence

from django.db.models import Exists, OuterRef, Q

from benchmark.models import Release, Run
from benchmark.shortcuts import overlap, reports
from benchmark.shortcuts.cases import Case, Look
from benchmark.shortcuts.subjects import Subject
from training.config import Config
from training.data.examples import Example
from viver.errors import ViverError
from viver.text import counted


def check(
    config: Config, train: Sequence[Example], sources: Sequence[Release], tests: Sequence[Release]
) -> dict[str, int]:
    """By release, how many examples overlap it. Unless the config allows that, it is refused.

    It looks at `tests`, and at every release that is public or has a run. A run on a release that is
    named for training does not make that a benchmark.
    """
    has_run = Exists(Run.objects.filter(release=OuterRef("pk")))
    is_source = Q(pk__in=[source.pk for source in sources])
    scored = Release.objects.filter(Q(public=True) | (has_run & ~is_source))
    ours = as_cases(train)
    looks: dict[str, Look] = {}
    counts = {}
    for release in {*tests, *scored}:
        if count := len(shared_keys(ours, cases_of(release), looks)):
            counts[release.name] = count
    refused = sorted(counts.keys() - set(config.exempt_releases))
    if refused and config.allow_overlap is not True:
        said = "; ".join(f'{counted(counts[name], "sample")} with "{name}"' for name in refused)
        raise ViverError(
            f"The training data shares images with a release that models are scored on: {said}. Scores on it "
            f"would mean little. To train all the same, set allow_overlap = {json.dumps(sorted(counts))}."
        )
    return counts


def shared_keys(ours: Sequence[Case], theirs: Sequence[Case], looks: dict[str, Look]) -> set[str]:
    """Those of ours that have one of their images, or a near-duplicate. It adds what it reads to `looks`."""
    their_images = {image for case in theirs for image in case.images}
    rest = [case for case in ours if their_images.isdisjoint(case.images)]
    images = their_images | {image for case in rest for image in case.images}
    looks |= reports.looks_of(images - looks.keys())
    identical = {case.key for case in ours} - {case.key for case in rest}
    return identical | overlap.matched(rest, theirs, looks)


def cases_of(release: Release) -> list[Case]:
    return list(Subject("release", release.name).cases())


def as_cases(examples: Sequence[Example]) -> list[Case]:
    return [
        Case(each.key, each.pair, each.task, each.claim, "", each.images, each.answer) for each in examples
    ]
