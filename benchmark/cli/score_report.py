"""How commands print a score."""

from collections.abc import Mapping
from typing import Any

from viver.console import table
from viver.text import counted


def figure(part: Mapping[str, Any], key: str = "overall") -> str:
    """The value under `key`, with the part's interval."""
    return "none" if part[key] is None else _with_interval(part[key], part["ci95"])


def _with_interval(value: float, ends: list[float]) -> str:
    return f"{value:.3f} (95% interval {ends[0]:.3f} to {ends[1]:.3f})"


def _figures(score: Mapping[str, Any]) -> list[str]:
    from benchmark.scoring import metrics, scores

    rows = (
        [task, round(part["correct"], 1), part["total"], f"{part['accuracy']:.3f}"]
        for task, part in score["tasks"].items()
    )
    lines = [
        table(["Task", "Correct", "Total", "Accuracy"], rows),
        "",
        f"Overall, the mean over tasks: {scores.overall(score).as_text()}",
        f"Micro, the mean over samples: {score['micro']:.3f}",
    ]
    if judged := score["model_based"]:
        undecided = "" if judged["complete"] and not judged["judge_unparsed"] else ", incomplete"
        model_based = scores.overall(score, metrics.MODEL_BASED).as_text()
        lines.append(f"Model-based, judged by {judged['judge']}{undecided}: {model_based}")
        if unexplained := judged.get("unexplained"):
            have = counted(unexplained, "false sample has", "false samples have")
            lines.append(f"{have} no explanation to judge by, so only the verdict counts there.")
    extras = [metric for metric in scores.EXTRAS if score[metric.key]]
    lines += [f"{metric.label}: {figure(score[metric.key])}" for metric in extras]
    if repeats := score.get("repeats"):
        lines.append(
            f"These are means of {repeats['count']} repeats, which gave {min(repeats['overalls']):.3f} to "
            f"{max(repeats['overalls']):.3f} (standard deviation {repeats['sd']:.3f}). "
            f"The verdict changed on {counted(repeats['changed'], 'sample')}."
        )
        lines.append(f"Majority vote: {figure(repeats['majority'])}")
    return lines + _graded(score)


def _graded(score: Mapping[str, Any]) -> list[str]:
    graded = score.get("graded")
    if not graded:
        return []
    lines = []
    if score["auc"] is not None:
        lines.append(f"AUC: {_with_interval(score['auc'], graded['auc_ci95'])}")
    if score["pair_order"] is not None:
        lines.append(f"Pair order: {_with_interval(score['pair_order'], graded['pair_order_ci95'])}")
    if graded["scored"]:
        lines.append(f"Calibration error: {graded['calibration_error']:.3f}. Brier: {graded['brier']:.3f}.")
    if graded["best_threshold"] is not None:
        lines.append(f"Best threshold here, to apply to other releases: {graded['best_threshold']:.4g}")
    if graded["warning"]:
        lines.append(graded["warning"])
    return lines


def _slices(slices: Mapping[str, Any]) -> str:
    from benchmark.board.table_exports import number
    from benchmark.scoring import scores

    rows = (
        [value, part["samples"], number(part["auc"]), scores.overall(part).as_text()]
        for value, part in slices.items()
    )
    return table(["Value", "Samples", "AUC", "Overall"], rows)


def report(score: Mapping[str, Any]) -> str:
    """The score of a run or of a reply file, in words."""
    from benchmark.scoring import scores

    overall = scores.overall(score)
    lines = _figures(score) if overall.value is not None else [f"Overall: {overall.as_text()}"]
    lines.append(f"Parser: {score['parser']}. Unparsed: {score['unparsed']:,}. Errors: {score['errors']:,}.")
    if score.get("threshold") is not None:
        lines.append(f"A score of {score['threshold']:.4g} or more counts as true.")
    if reduced := score.get("reduced"):
        lines.append(f"The images of {counted(reduced, 'sample')} were reduced to fit the model's limits.")
    if score["missing_tasks"]:
        lines.append(f"Not in the mean, having no replies: {', '.join(score['missing_tasks'])}.")
    if score.get("cost") is not None:
        lines.append(f"Cost: ${score['cost']:,.4f}")
    if "slices" in score:
        lines += ["", _slices(score["slices"]), ""]
    if "run" in score:
        warning = "" if score["complete"] else " It is incomplete and unranked."
        if score.get("trial"):
            warning = " It is a trial, and is never ranked."
        lines.append(f"This is run {score['run']}.{warning}")
    return "\n".join(lines)
