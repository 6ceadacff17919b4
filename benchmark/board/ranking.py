"""A release's leaderboard, from what its runs have stored. It holds aggregate scores only."""

from collections import Counter
from typing import Any, Literal, NamedTuple

from annotation.tasks import TASKS, Task
from benchmark.board import by_meta, categories
from benchmark.board.table import Row, Table
from benchmark.models import Outcome, Release
from benchmark.scoring import metrics, scores, statistics
from benchmark.scoring.metrics import Measurement, Metric
from benchmark.scoring.statistics import Tally
from viver.errors import NotAllowed


class _Contender(NamedTuple):
    """A complete run's row, with what the paired test needs."""

    row: Row
    measurements: dict[str, Measurement]


def columns(release: Release) -> list[Task]:
    """A release with any of the paper's tasks gets all 16, so that its table lines up with the paper's."""
    if TASKS.keys().isdisjoint(release.tasks):
        return list(release.tasks.values())
    return list((TASKS | release.tasks).values())


def table(
    release: Release, *, metric: str = "", category: str = "", by: str = "", full: bool = False
) -> Table:
    """The runs best first, then people and chance. `full` adds the hidden runs, for its managers.

    Only they may split it `by` a meta field, whose values could say too much. Trials are left out.
    """
    if by and not full:
        raise NotAllowed("Only whoever manages the release can split its scores by meta.")
    chosen_metric = metrics.find(metric or metrics.RULE_BASED.slug)
    tasks = categories.tasks_in(category, columns(release))
    shown = [task.slug for task in tasks if task.slug in release.balance]
    if chosen_metric.replies and not full:
        # A recall for a task with one kind of answer would tell an evaluator all of its labels.
        shown = [task for task in shown if release.balance[task]["true"] and release.balance[task]["false"]]
    outcomes = Outcome.objects.filter(
        run__release=release, run__trial=None, metric=chosen_metric.slug
    ).order_by("run")
    if not full:
        outcomes = outcomes.filter(run__published=True)
    unexplained = _count_unexplained(release) if chosen_metric == metrics.MODEL_BASED else 0
    contenders = []
    unranked = []
    for outcome in outcomes.select_related("run").defer("run__marks"):
        measurements = {task: measured for task, measured in outcome.measurements.items() if task in shown}
        if not measurements:
            continue
        tallies = {task: measured.tally for task, measured in measurements.items()}
        basis = scores.basis_of(outcome.run.score, chosen_metric)
        if basis.is_all_lacking:
            row = Row(outcome.run.name, "model", cells={}, overall=None)
        else:
            row = _row(outcome.run.name, "model", tallies)
        row.run = outcome.run_id
        row.basis = basis
        _add_extras(row, outcome.run.score, chosen_metric, is_whole=not category)
        row.notes = _notes(outcome, chosen_metric)
        if unexplained:
            row.notes.append(f"{unexplained:,} unexplained")
        if _is_complete(outcome) and basis.usable:
            contenders.append(_Contender(row, measurements))
        else:
            unranked.append(row)
    rows = _rank(contenders) + unranked
    _number_rows_with_one_caption(rows)
    rows += _human_rows(release, chosen_metric, shown)
    # Where verdicts alone count, a coin's score depends on the labels, which evaluators must not learn.
    if shown and chosen_metric.chance is not None and not unexplained:
        rows.append(Row("Chance", "chance", dict.fromkeys(shown, chosen_metric.chance), chosen_metric.chance))
    found = Table(release.name, chosen_metric, tasks, rows)
    return by_meta.sliced(found, release, by) if by else found


def _add_extras(row: Row, score: dict[str, Any], metric: Metric, *, is_whole: bool) -> None:
    """These figures are about all of a run's tasks, so a table of one category has only the cost."""
    row.cost = score["cost"]
    if metric == metrics.RULE_BASED and is_whole and row.overall is not None:
        row.auc = score.get("auc")
        if repeats := score.get("repeats"):
            row.sd = repeats["sd"]
            row.majority = repeats["majority"]["overall"]


def _count_unexplained(release: Release) -> int:
    """The false samples that no judge can be asked about. Every judged run has counted the same."""
    counts = release.runs.values_list("score__model_based__unexplained", flat=True)
    return max((count for count in counts if count), default=0)


def _is_complete(outcome: Outcome) -> bool:
    return outcome.complete and not (outcome.metric == metrics.MODEL_BASED.slug and outcome.run.awaits_judge)


def _notes(outcome: Outcome, metric: Metric) -> list[str]:
    run = outcome.run
    notes = run.notes
    lacking = {"unparsed": run.score["unparsed"], "without a reply": run.score["errors"]}
    if metric == metrics.MODEL_BASED:
        lacking["unparsed"] = run.score["model_based"]["unparsed"]
        lacking["not judged"] = scores.basis_of(run.score, metric).lacking - sum(lacking.values())
    notes += [f"{count:,} {words}" for words, count in lacking.items() if count]
    graded = run.score.get("graded")
    if graded and (unscored := run.score["samples"] - graded["scored"]):
        notes.append(f"{unscored:,} with no score")
    if reduced := run.score.get("reduced"):
        notes.append(f"{reduced:,} with reduced images")
    if metric == metrics.MODEL_BASED:
        notes.append(f"judge {run.judge}")
    if not _is_complete(outcome):
        notes.append("incomplete")
    return notes


def _row(name: str, kind: Literal["model", "human"], tallies: dict[str, Tally]) -> Row:
    found = statistics.estimate(list(tallies.values()))
    cells = {task: tally.mean for task, tally in tallies.items()}
    return Row(name, kind, cells, found.value, (found.low, found.high))


def _rank(contenders: list[_Contender]) -> list[Row]:
    """Going down, a run shares a rank while the paired test cannot tell it from that rank's best."""
    contenders.sort(key=lambda contender: contender.row.overall or 0, reverse=True)
    best_of_rank = None
    for place, contender in enumerate(contenders, 1):
        if best_of_rank and metrics.compare(best_of_rank.measurements, contender.measurements).is_tie:
            contender.row.rank = best_of_rank.row.rank
            contender.row.tied = True
            best_of_rank.row.tied = True
        else:
            contender.row.rank = place
            best_of_rank = contender
    return [contender.row for contender in contenders]


def _number_rows_with_one_caption(rows: list[Row]) -> None:
    captions = Counter(row.caption for row in rows)
    for row in rows:
        if captions[row.caption] > 1:
            row.notes.append(f"run {row.run}")


def _human_rows(release: Release, metric: Metric, tasks: list[str]) -> list[Row]:
    """One row, or none if no vote had anything to be compared with."""
    voted = release.human.get(metric.slug, {})
    tallies = {task: Tally(*voted[task]) for task in tasks if task in voted}
    if not tallies:
        return []
    human = _row("Human", "human", tallies)
    if release.labelled_by_votes:
        human.notes.append("against the other votes")
    if release.imported_votes:
        human.notes.append("imported votes")
    if release.simulated:
        human.notes.append("simulated")
    return [human]
