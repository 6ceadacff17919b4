"""The result of an improvement, which is also all that it needs to go on after a stop."""

from typing import Any

from typing_extensions import TypedDict

from benchmark.models import Run
from benchmark.runs import comparison
from benchmark.runs.comparison import PairedTestJson
from viver.figures import BasisJson


class RoundJson(TypedDict, total=False):
    """It gains its keys as the round goes on."""

    tasks: list[str]  # the weakest first
    release: str  # of the samples that it trains on
    samples: int
    sometimes_right: int  # of those
    training: int
    model: str
    dev: float
    dev_run: int


class ImprovementJson(TypedDict):
    model: str | None
    before: float | None  # on the test release, as is all below
    after: float | None
    gain: PairedTestJson | None
    worse_tasks: dict[str, PairedTestJson]  # those whose accuracy fell, whether or not that is a tie
    basis: BasisJson | None
    warnings: list[str]
    test_runs: list[int]  # of the first model, and of the result
    dev_before: float | None
    dev_runs: list[int]  # of the first model, and then of each round's
    rounds: list[RoundJson]


def empty() -> ImprovementJson:
    return {
        "model": None,
        "before": None,
        "after": None,
        "gain": None,
        "worse_tasks": {},
        "basis": None,
        "warnings": [],
        "test_runs": [],
        "dev_before": None,
        "dev_runs": [],
        "rounds": [],
    }


def add_test(outcome: ImprovementJson, before: Run, after: Run) -> None:
    compared = comparison.compare(after, before)
    gain = compared["metrics"]["rule-based"]
    outcome["before"] = gain["b"]
    outcome["after"] = gain["a"]
    outcome["gain"] = gain
    outcome["worse_tasks"] = {
        task: test for task, test in compared["tasks"].items() if test["difference"] < 0
    }
    outcome["basis"] = compared["a_basis"]
    if max(each["dev"] for each in outcome["rounds"]) <= (outcome["dev_before"] or 0):
        outcome["warnings"].append(f"No round did better than {before.name} on the development release.")
    for run, basis in (before, compared["b_basis"]), (after, compared["a_basis"]):
        if basis["warning"]:
            outcome["warnings"].append(f"For {run.name}, {basis['warning']} Those count as wrong.")
        if run.trained_on:
            outcome["warnings"].append(f"{run.name} was trained on {run.trained_on:,} of the test's samples.")


def _change(test: PairedTestJson) -> str:
    low, high = test["ci95"]
    tie = ", a tie" if test["tie"] else ""
    return f"{test['b']:.3f} to {test['a']:.3f} (95% interval of the change {low:+.3f} to {high:+.3f}{tie})"


def sentences(outcome: dict[str, Any]) -> list[str]:
    """What the test release showed. There are none until it has been scored."""
    if not outcome["gain"]:
        return []
    worse = [f"{task} fell from {_change(test)}." for task, test in outcome["worse_tasks"].items()]
    return [
        f"On the test release, accuracy went from {_change(outcome['gain'])}.",
        *(worse or ["No task got worse."]),
        *outcome["warnings"],
    ]
