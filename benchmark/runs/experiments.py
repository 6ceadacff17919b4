"""How one run may depart from its model's settings, and which samples a trial takes."""

import hashlib
from collections import defaultdict
from itertools import chain, zip_longest

from pydantic import Field

from benchmark.models import Release
from inference.spec import Spec
from inference.verdicts import wording
from inference.verdicts.parsing import ReplyStyle
from viver import text
from viver.errors import ViverError
from viver.schemas import Body

MAX_REPEATS = 50


class Experiment(Body):
    """What is left out stays as the model has it."""

    template: str | None = Field(default=None, description='Words around {prompt} or {question}, or "plain".')
    template_name: str = Field(
        default="", max_length=100, description="What the leaderboard calls the template."
    )
    system_prompt: str | None = None
    reply_style: ReplyStyle | None = Field(
        default=None, description="By default, the one that a template asks for."
    )
    temperature: float | None = Field(default=None, ge=0, le=2)
    limit: int | None = Field(
        default=None, ge=1, description="Ask only this many samples. A trial is never ranked."
    )
    repeats: int = Field(default=1, ge=1, le=MAX_REPEATS, description="Ask each sample this many times.")
    threshold_from: int | None = Field(
        default=None, description="A run on another release to fit a threshold to."
    )

    def applied_to(self, spec: Spec) -> Spec:
        given = self.model_dump(include={*wording.FILE_KEYS, "temperature"}, exclude_none=True)
        changed = spec.changed(**wording.with_reply_style(given))
        if changed.threshold is not None and changed != spec:
            return changed.changed(threshold=None)  # it was fitted to other scores
        return changed

    def wording_name(self, spec: Spec) -> str:
        """A template with no name is called by the start of its hash, so that two can be told apart."""
        if spec.template == wording.PLAIN and not spec.system_prompt:
            return wording.PLAIN
        if not (spec.template or spec.system_prompt):
            return ""
        digest = hashlib.sha256(f"{spec.system_prompt}\0{spec.template}".encode()).hexdigest()
        return " ".join(text.cleaned(self.template_name).split()) or digest[:6]


def check_prompts(release: Release, spec: Spec) -> None:
    if "prompt" in wording.placeholders(spec.template) and (
        count := release.entries.filter(prompt="").count()
    ):
        lacking = text.counted(count, "sample has", "samples have")
        raise ViverError(
            f"The template has {{prompt}}, and {lacking} no prompt. "
            "Use {question}, which holds the prompt if there is one."
        )


def trial_positions(release: Release, limit: int) -> list[int]:
    """Pairs from each task in turn, in a shuffled order that is the same for every model."""
    tasks: dict[str, dict[str | int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for task, pair, position in release.entries.order_by("position").values_list("task", "pair", "position"):
        tasks[task][pair or position].append(position)

    def shuffled_place(halves: list[int]) -> bytes:
        return hashlib.sha256(f"{release.sha256} {halves[0]}".encode()).digest()

    shuffled = [sorted(pairs.values(), key=shuffled_place) for pairs in tasks.values()]
    in_turn = chain.from_iterable(zip_longest(*shuffled, fillvalue=[]))
    return sorted(list(chain.from_iterable(in_turn))[:limit])
