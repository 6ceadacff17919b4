"""The three probes, on each task and on all tasks together."""

from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

from annotation.tasks import TASKS
from benchmark.shortcuts import features
from benchmark.shortcuts.cases import Case, Look

ALL = "all"
PROBES = ("text", "image", "order")
FEWEST = 10  # groups with each answer
MOST = 10_000  # groups in one trial
LIMIT = 0.55
SURE = 3  # standard errors above chance, as a report makes dozens of trials


def run(cases: Sequence[Case], looks: Mapping[str, Look]) -> list[dict[str, Any]]:
    """A row for each task. Where there are too few samples, its `probes` are empty."""
    groups, order = features.groups(cases), features.of_order(cases)
    present = {case.task for case in cases}
    rows = []
    for task in [*(task for task in TASKS if task in present), *[ALL] * (len(present) > 1)]:
        chosen = [n for n, case in enumerate(cases) if task in (ALL, case.task)]
        row = {"task": task, "samples": len(chosen), "repeats": repeats([cases[n] for n in chosen])}
        names = sorted({groups[n] for n in chosen})
        kept = set(Random(0).sample(names, min(len(names), MOST)))
        chosen = [n for n in chosen if groups[n] in kept]
        sides = Counter(answer for _, answer in {(groups[n], cases[n].answer) for n in chosen})
        found = {}
        if min(sides[True], sides[False]) >= FEWEST:
            found = _probe(
                [cases[n] for n in chosen], [groups[n] for n in chosen], [order[n] for n in chosen], looks
            )
        rows.append(row | {"probes": found})
    return rows


def repeats(cases: Sequence[Case]) -> int:
    """How many show a model just what an earlier one did."""
    return len(cases) - len({(case.task, features.wording(case), *case.images) for case in cases})


def _probe(
    cases: Sequence[Case],
    groups: Sequence[int],
    order: Sequence[features.Features],
    looks: Mapping[str, Look],
) -> dict[str, Any]:
    from benchmark.shortcuts.classifiers import Trial  # scikit-learn takes a second to load

    answers, found = [case.answer for case in cases], {}
    trials = (
        Trial(answers, groups, [*map(features.of_text, cases)], [*map(features.wording, cases)]),
        Trial(answers, groups, [features.of_images(case, looks) for case in cases]),
        Trial(answers, groups, order),
    )
    for name, trial in zip(PROBES, trials, strict=True):
        score, error = trial.score()
        leaks = score > LIMIT and score - SURE * error > 0.5
        found[name] = {
            "score": round(score, 4),
            "interval": [round(max(0, score - 1.96 * error), 4), round(min(1, score + 1.96 * error), 4)],
            "leak": trial.culprit() if leaks else None,
        }
    return found


def warnings(rows: Sequence[dict[str, Any]]) -> list[str]:
    """A leak over all tasks is named only if no single task has it."""
    said, named = [], set()
    for row in rows:
        for name, probe in row["probes"].items():
            if (leak := probe["leak"]) and not (row["task"] == ALL and name in named):
                named.add(name)
                where = "Over all tasks" if row["task"] == ALL else f"In {row['task']}"
                said.append(
                    f"{where}, the {name} alone gives {probe['score']:.1%} of the answers. The strongest "
                    f"clue is {leak['name']}: {_means(leak['true'], leak['false'])}."
                )
    return said


def _means(true: float, false: float) -> str:
    one, other = (f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}" for value in (true, false))
    if one == other:
        return "its values differ between the answers, although their means are alike"
    return f"its mean is {one} in true samples and {other} in false ones"
