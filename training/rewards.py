"""What a reply earns. The verdict is the one that evaluation would read."""

import json
import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from inference.verdicts.parsing import count_verdicts, parse

ACCURACY_WEIGHT = 0.9
FORMAT_WEIGHT = 0.1
MIN_IOU = 0.6

Boxes = Sequence[Sequence[float]]
# What an example pays for: the verdict, the verdict with its box, the box alone, or a checklist's score.
Goal = Literal["verdict", "joint", "box", "score"]


class Earned(NamedTuple):
    answer: bool | None = None
    accuracy: float = 0.0
    format: float = 0.0
    region: float = 0.0

    def total(self, region_weight: float = 0.0) -> float:
        return ACCURACY_WEIGHT * self.accuracy + FORMAT_WEIGHT * self.format + region_weight * self.region


def earned(
    reply: str,
    truth: bool,
    regions: Boxes = (),
    *,
    cut_off: bool = False,
    goal: Goal = "verdict",
    score: float = 0.0,
    thinks: bool = True,
    style: Literal["json", "yes-no"] = "json",
) -> Earned:
    """`regions` are in the units that the reply was asked for. `score` is the true one, for that goal."""
    if style == "yes-no":
        return _earned_by_one_word(reply, truth, cut_off=cut_off)
    verdict = parse(f"<think>{reply}" if cut_off else reply, cut_off=cut_off)
    if verdict.answer is None or (goal != "score" and count_verdicts(reply) > 1):
        return Earned()
    # Only the first box counts, or covering the image with guesses would pay.
    hit = any(iou(box, region) >= MIN_IOU for box in verdict.regions[:1] for region in regions)
    right = verdict.answer == truth
    if goal == "score":
        accuracy = 0.0 if verdict.score is None else 1 - abs(verdict.score - score)
    elif goal == "box":
        accuracy = float(hit)
    elif goal == "joint":
        accuracy = float(right and hit)
    else:
        accuracy = float(right)
    return Earned(
        answer=verdict.answer,
        accuracy=accuracy,
        format=float(is_well_formed(reply) if thinks else is_bare_json(reply, goal)),
        region=float(hit and right and not truth),
    )


def _earned_by_one_word(reply: str, truth: bool, *, cut_off: bool) -> Earned:
    """The format is a yes or a no, and nothing else."""
    answer = parse(reply, style="yes-no", cut_off=cut_off).answer
    if answer is None:
        return Earned()
    is_one_word = reply.strip().removesuffix(".").lower() in ("yes", "no")
    return Earned(answer=answer, accuracy=float(answer == truth), format=float(is_one_word))


def is_well_formed(reply: str) -> bool:
    """One closed think block, then one JSON object with a true or false answer, and nothing else."""
    thought, _, final = reply.strip().partition("</think>")
    if not thought.startswith("<think>") or thought.count("<think>") > 1:
        return False
    try:
        found = json.loads(re.sub(r"\A```(?:json)?(.*)```\Z", r"\1", final.strip(), flags=re.S))
    except (ValueError, RecursionError):
        return False
    return isinstance(found, dict) and isinstance(found.get("answer"), bool)


def is_bare_json(reply: str, goal: Goal) -> bool:
    """C1's format: one JSON object that has what was asked for, and nothing else."""
    try:
        found = json.loads(reply)
    except (ValueError, RecursionError):
        return False
    keys = {"sub_questions", "global_score"} if goal == "score" else {"answer"}
    return isinstance(found, dict) and keys <= found.keys()


def iou(one: Sequence[float], other: Sequence[float]) -> float:
    def area(x1: float, y1: float, x2: float, y2: float) -> float:
        return max(0, x2 - x1) * max(0, y2 - y1)

    shared = area(max(one[0], other[0]), max(one[1], other[1]), min(one[2], other[2]), min(one[3], other[3]))
    if not shared:
        return 0.0
    return shared / (area(*one) + area(*other) - shared)


def compute_score(
    data_source: str, solution_str: str, ground_truth: str, extra_info: Any = None, **_: Any
) -> dict[str, float]:
    """verl's entry point."""
    extra = extra_info or {}
    found = earned(
        solution_str,
        ground_truth == "true",
        json.loads(extra.get("regions", "[]")),
        goal=extra.get("goal", "verdict"),
        score=extra.get("score", 0.0),
        thinks=extra.get("thinks", True),
        style=extra.get("style", "json"),
    )
    parts = {"acc": found.accuracy, "format": found.format, "region": found.region}
    return {"score": found.total(extra.get("region_reward", 0.0)), **parts}
