"""The job that keeps only those of a generator's pairs that a model gets wrong."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, NamedTuple

from annotation import datasets
from annotation.samples.content import Content, Problem
from annotation.tasks.definition import CAPTION_TASKS
from inference import verifier
from inference.calling import roles
from inference.calling.busy_server import with_retries
from inference.calling.caller import Bill
from inference.calling.model_job import ModelJob
from inference.verifier import Claim
from pipelines.generation import storing
from pipelines.generation.job import ATTEMPTS_PER_ITEM, Generate
from pipelines.generation.process_pool import EncodedPair
from viver import text
from viver.errors import JobFailure, TryLater, ViverError
from viver.figures import Basis, Gap
from viver.images import image_store
from viver.jobs import Item
from viver.models import Job

MIN_ATTEMPTS_PER_ITEM = 8  # The budget is checked between items, so they stay small.
MAX_EXPLANATION = 300


class Said(NamedTuple):
    """What the model said of one half."""

    answer: bool | None
    explanation: str
    gap: Gap | None


class PassedOver(NamedTuple):
    """A pair that the model was asked about, and that is not kept."""

    gap: Gap | None  # None if both verdicts were right


class GenerateMissed(Generate, ModelJob):
    """A pair is missed if both halves get a verdict, and one is wrong. A reply with no verdict is no miss."""

    name = "generate-missed"

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.model: str = job.params["names"]["verifier"]
        self.spec = roles.specs(job.params)["verifier"]
        self.caller = self.callers.of(self.spec)

    def work(self, item: Item) -> Sequence[object]:
        """The outcomes of the next attempts, up to the one that gives the last pair that is wanted."""
        count = min(max(self.spec.threads, MIN_ATTEMPTS_PER_ITEM), ATTEMPTS_PER_ITEM)
        attempts = self.draw(item.payload["next"], count, needed=2 * count)
        drawn = [attempt for attempt in attempts if isinstance(attempt, EncodedPair)]
        drawn = list(storing.in_labs_wording(self.recipe, drawn, self.job.created_by))
        known = storing.already_there(datasets.find(self.job.params["dataset"]), drawn)
        new = [pair for pair in drawn if pair.attempt.number not in known]
        with ThreadPoolExecutor(self.spec.threads) as threads:
            tried = dict(zip((pair.attempt.number for pair in new), threads.map(self._try, new), strict=True))
        outcomes: list[object] = []
        missing = self.missing(item)
        for attempt in attempts:
            outcome = attempt if isinstance(attempt, Problem) else tried.get(attempt.attempt.number, attempt)
            outcomes.append(outcome)
            if isinstance(outcome, EncodedPair):
                missing -= 1
            if not missing:
                break
        return outcomes

    def _try(self, pair: EncodedPair) -> EncodedPair | PassedOver:
        said = [self._ask(half) for half in pair.halves]
        on_true, on_false = said
        gap = on_true.gap or on_false.gap
        if not gap and (on_true.answer, on_false.answer) != (True, False):
            verdicts = [{"answer": each.answer, "explanation": each.explanation} for each in said]
            return replace(pair, miss={"model": self.model, "verdicts": verdicts})
        return PassedOver(gap)

    def _ask(self, half: Content) -> Said:
        claim = Claim(half.question, image_store.Files(half.images), half.prompt, half.task in CAPTION_TASKS)
        bill = Bill()
        brief = verifier.needs_only_verdict(self.spec)
        try:
            verdict, _ = with_retries(lambda: self.caller.grade(claim, bill, brief=brief))
        except JobFailure:
            raise
        except (TryLater, ViverError):
            return Said(None, "", Gap.FAILED)
        return Said(verdict.answer, text.cleaned(verdict.explanation)[:MAX_EXPLANATION], bill.gap)

    def commit(self, finished: Sequence[tuple[Item, Sequence[object]]]) -> None:
        super().commit(finished)
        [(_, outcomes)] = finished
        basis = _basis(outcomes)
        if basis.is_all_lacking:
            self.pause(f"Lately, {basis.warning} Try the model on its page, and then resume.")

    def count(self, outcomes: Sequence[object], tally: Counter[str]) -> None:
        basis = _basis(outcomes)
        tally["asked"] += basis.total
        tally["missed"] += sum(isinstance(each, EncodedPair) and bool(each.miss) for each in outcomes)
        tally.update({gap.value: count for gap, count in basis.gaps.items()})

    def result(self, tally: Counter[str], skipped: list[Problem]) -> dict[str, Any]:
        basis = Basis("pair", tally["asked"], Counter({gap: tally[gap.value] for gap in Gap}))
        own = {"missed_by": self.model, "missed": tally["missed"], "basis": basis.as_json()}
        return super().result(tally, skipped) | own

    def shortfall(self, made: int) -> str:
        kept = f"{made:,} of the {text.counted(self.wanted, 'pair')}"
        return f"{self.model} missed only enough for {kept}. Try a higher difficulty or another seed."


def _basis(outcomes: Sequence[object]) -> Basis:
    """Of the pairs that the model was asked about."""
    gaps = [each.gap for each in outcomes if isinstance(each, PassedOver)]
    gaps += [None for each in outcomes if isinstance(each, EncodedPair) and each.miss]
    return Basis.count("pair", gaps)
