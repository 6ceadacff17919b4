"""A suite's run in the shape of the paper's tables 3 and 4."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import itemgetter
from statistics import fmean
from typing import Any

from annotation.samples import bulk_import
from inference.scaling import next_step
from pipelines.models import Trial
from pipelines.scaling.suites import tables
from pipelines.scaling.suites.protocols.interface import CaseKey, Suite
from pipelines.scaling.suites.tables import Marked
from viver.figures import Gap
from viver.models import Job
from viver.text import counted

NO_SCALING = "none"  # the strategy that keeps the first image


@dataclass
class StrategyResults:
    """What one strategy got on each case, and what that took."""

    by_max_images: dict[int, dict[CaseKey, Marked]] = field(default_factory=lambda: defaultdict(dict))
    lost: dict[CaseKey, Marked] = field(default_factory=dict)  # cases that have a gap at any max images
    efforts: list[dict[str, float]] = field(default_factory=list)  # each case's images, seconds and cost

    def sheet(self, max_images: int) -> tables.Sheet:
        return self.by_max_images.get(max_images, {}) | self.lost

    def mean_effort(self) -> dict[str, float]:
        if not self.efforts:
            return {}
        return {name: fmean(effort[name] for effort in self.efforts) for name in self.efforts[0]}

    def curve(self, suite: Suite) -> list[dict[str, Any]]:
        """The overall score against max images, which a point calls `budget`."""
        points = []
        for max_images in sorted(self.by_max_images):
            if score := tables.overall(suite, self.sheet(max_images)):
                points.append({"budget": max_images, **score})
        return points


def of(job: Job, suite: Suite) -> dict[str, Any]:
    """The job's result."""
    order = job.params["order"]
    results = {NO_SCALING: StrategyResults()}
    for strategy in ("parallel", "sequential"):
        if order["verifier"] and order[strategy]:
            results[strategy] = StrategyResults()
    cases = []
    for trial in Trial.objects.filter(job=job).prefetch_related("refinements").iterator(bulk_import.CHUNK):
        cases.append(trial.case.key)
        _add_trial(results, trial, suite, is_generated=bool(order["generator"]))

    baseline = results[NO_SCALING].sheet(1)
    rows = []
    for strategy, found in results.items():
        if strategy == NO_SCALING:
            scores = tables.row(suite, baseline)
        else:
            scores = tables.row(suite, found.sheet(order["budget"]), baseline)
        curve = found.curve(suite)
        rows.append({"strategy": strategy, **scores, **found.mean_effort(), "curve": curve})

    present = {category for category, _ in cases}
    return {
        "suite": suite.name,
        "scale": suite.scale,
        "cases": len(cases),
        "columns": [(name, heading) for name, heading in suite.headings(present).items() if name in present],
        "rows": rows,
        "basis": min((row["basis"] for row in rows), key=itemgetter("usable")),  # that of the worst row
        "warnings": warnings_about_settings(job) + _warnings_about_gaps(suite, rows, present),
    }


def _add_trial(
    results: dict[str, StrategyResults], trial: Trial, suite: Suite, *, is_generated: bool
) -> None:
    case = trial.case.key
    first = trial.first or {}
    if not first.get("image"):
        for found in results.values():
            found.lost[case] = _without_image(trial, suite, is_generated)
        return
    found = results[NO_SCALING]
    found.by_max_images[1][case] = _marked(trial, first["image"])
    found.efforts.append({"images": 1, "seconds": first.get("seconds", 0), "cost": first.get("cost", 0)})
    for refinement in trial.refinements.all():
        state = refinement.state
        found = results[state.settings.strategy]
        gap = Gap.FAILED if next_step.due(state) else state.gap
        if gap:
            found.lost[case] = Marked({}, gap)
            continue
        found.efforts.append({"images": len(state.steps), "seconds": state.seconds, "cost": state.cost})
        for max_images, step in next_step.chosen_by_max_images(state).items():
            found.by_max_images[max_images][case] = _marked(trial, step.image)


def _without_image(trial: Trial, suite: Suite, is_generated: bool) -> Marked:
    """A suite may call an image wrong that its generator refused, or that is not among the files."""
    if is_generated and trial.first is None:  # the generator's server failed
        return Marked({}, Gap.FAILED)
    marks = {"accuracy": 0.0} if suite.missing_is_wrong else {}
    return Marked(marks, Gap.REFUSED if is_generated else Gap.FAILED)


def _marked(trial: Trial, image: str) -> Marked:
    if image not in trial.marks:
        return Marked({}, Gap.FAILED)
    if not trial.marks[image]:
        return Marked({}, Gap(trial.gaps.get(image, Gap.UNREADABLE)))
    return Marked(trial.marks[image])


def warnings_about_settings(job: Job) -> list[str]:
    """Those that are known before the run ends."""
    specs = job.params["specs"]
    order = job.params["order"]
    warnings = []
    if order["verifier"] and specs["judge"]["model"] == specs["verifier"]["model"]:
        warnings.append("The judge is the same model as the verifier, so the gains are overstated.")
    if order["limit"]:
        warnings.append(f"It uses {counted(order['limit'], 'case')} of each category, not the whole suite.")
    return warnings


def label(row: Mapping[str, Any]) -> str:
    return "No scaling" if row["strategy"] == NO_SCALING else str(row["strategy"]).title()


def _warnings_about_gaps(suite: Suite, rows: list[dict[str, Any]], categories: set[str]) -> list[str]:
    warnings = []
    for row in rows:
        if row["basis"]["warning"]:
            warnings.append(f"{label(row)}: {row['basis']['warning']}")
        if row["overall"] and (emptied := categories - row["categories"].keys()):
            headings = ", ".join(
                heading for name, heading in suite.headings(categories).items() if name in emptied
            )
            warnings.append(f"{label(row)}: Overall lacks {headings}, where no case gave a result.")
    if warnings:
        but = ", but one with no first image counts as wrong" if suite.missing_is_wrong else ""
        warnings.append(f"Such cases are left out{but}. Rows then differ in their cases, so go by the gain.")
    if absent := [heading for name, heading in suite.headings(categories).items() if name not in categories]:
        warnings.append(f"Overall lacks {', '.join(absent)}.")
    return warnings
