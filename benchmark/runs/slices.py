"""A run's score for each value of a meta field."""

from collections import defaultdict

from annotation.samples import meta, meta_queries
from benchmark.models import Release, Run
from benchmark.releases import meta_filters
from benchmark.runs import results
from benchmark.scoring import scores
from benchmark.scoring.metrics import Mark
from viver import text
from viver.errors import ViverError

MAX_VALUES = 200
NO_VALUE = "(none)"  # for the samples that lack the field

Slices = dict[str, scores.RuleBasedScoreJson]


def values_by_position(release: Release, field: str) -> dict[int, str]:
    """The field "task" gives the tasks, unless the samples have meta of that name."""
    text.checked(field, "The meta field", limit=meta.MAX_FIELD_NAME)
    if field == "task" and field not in release.meta_fields:
        return dict(release.entries.values_list("position", "task"))
    meta_filters.check({field: [""]}, release.meta_fields)
    rows = release.entries.values_list("position", meta_queries.value_of(field))
    values = {position: NO_VALUE if value is None else value for position, value in rows}
    if (count := len(set(values.values()))) > MAX_VALUES:
        raise ViverError(f'"{field}" has {count:,} values; the limit is {MAX_VALUES}. Choose another field.')
    return values


def in_order(values: set[str]) -> list[str]:
    """Whole numbers by size, then words, and the samples with no value last."""
    return sorted(values, key=lambda value: (value == NO_VALUE, not value.isdecimal(), _width(value), value))


def _width(value: str) -> int:
    return len(value) if value.isdecimal() else 0


def marks_by_value(run: Run, values: dict[int, str]) -> dict[str, list[Mark]]:
    grouped = defaultdict(list)
    for position, mark in results.marks_of(run).items():
        grouped[values[position]].append(mark)
    return grouped


def of_run(run: Run, field: str) -> Slices:
    """A pair counts as one only in a slice that has both its halves."""
    values = values_by_position(run.release, field)
    sizes: dict[str, int] = defaultdict(int)
    for position in run.trial or values:
        sizes[values[position]] += 1
    grouped = marks_by_value(run, values)
    found = {}
    for value in in_order(set(sizes)):
        marks = grouped[value]
        errors = sizes[value] - len(marks)
        found[value] = scores.score(marks, scores.measure(marks), errors=errors, parser=run.parser)
        found[value]["missing_tasks"] = []
    return found
