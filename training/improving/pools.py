"""The releases that an improvement makes for itself. They are archived, to stay out of the lists."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from random import Random
from statistics import fmean

from django.db import transaction

from benchmark import releases
from benchmark.models import Entry, Release, Run
from benchmark.runs import results
from benchmark.shortcuts.cases import Case
from pipelines import generators
from training.data import overlaps
from training.improving import choosing
from viver.errors import ViverError


def generators_by_task(difficulty: str) -> dict[str, str]:
    """Those that have this level. Of several for one task, the one that has the task's name."""
    found: dict[str, str] = {}
    for name in generators.names():
        generator = generators.find(name)
        task = generators.task_of(generator).slug
        if difficulty in generator.difficulties and (name == task or task not in found):
            found[task] = name
    return found


def _key(entry: Entry) -> str:
    return f"{entry.release_id}-{entry.position}"


def _pairs(entries: Iterable[Entry]) -> list[list[Entry]]:
    found = defaultdict(list)
    for entry in entries:
        found[entry.release_id, entry.pair or entry.position].append(entry)
    return list(found.values())


@transaction.atomic
def _freeze(name: str, entries: Sequence[Entry]) -> Release:
    records = [
        replace(entry.record, id=_key(entry), pair=entry.pair and f"{entry.release_id}-{entry.pair}"[:100])
        for entry in entries
    ]
    releases.from_records(name, records, tasks={entry.task: entry.kind for entry in entries})
    Release.objects.filter(name=name).update(archived=True)
    return releases.find(name)


def candidates(
    name: str, sources: Sequence[Release], tasks: Collection[str], kept_out: Sequence[Release], limit: int
) -> Release:
    """A random choice of the sources' samples of these tasks. None shares an image with `kept_out`."""
    entries: dict[tuple[str, ...], Entry] = {}
    for source in sources:
        for entry in source.entries.filter(task__in=tasks).order_by("position"):
            entries.setdefault((entry.question, *entry.images), entry)
    cases = [
        Case(_key(each), "", each.task, each.prompt, "", each.images, each.answer)
        for each in entries.values()
    ]
    theirs = [case for release in kept_out for case in overlaps.cases_of(release)]
    shared = overlaps.shared_keys(cases, theirs, {})
    pairs = [pair for pair in _pairs(entries.values()) if shared.isdisjoint(map(_key, pair))]
    if not pairs:
        raise ViverError("Every sample to train on shares an image with `dev` or `test`. Give other data.")
    Random(name).shuffle(pairs)
    return _freeze(name, choosing.in_turn(((pair[0].task, pair) for pair in pairs), limit))


def chosen(name: str, tried: Run, limit: int) -> Release:
    """The candidates that can teach most. Each has in its meta how often the model got it right."""
    marks = results.marks_of(tried)
    entries = list(tried.release.entries.order_by("position"))
    for entry in entries:
        share = fmean(asked.is_right for asked in marks[entry.position].askings)
        entry.meta = entry.meta | {"share_right": share}
    pairs = _pairs(entries)
    pairs.sort(key=lambda pair: choosing.worth(half.meta["share_right"] for half in pair), reverse=True)
    return _freeze(name, choosing.in_turn(((pair[0].task, pair) for pair in pairs), limit))
