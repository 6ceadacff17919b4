"""The job that fills a dataset with a generator's pairs."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from django.db import transaction

from annotation import datasets
from annotation.samples.content import Problem
from pipelines.generation import pair_maker, storing
from pipelines.generation.pair_maker import MAX_PROBLEMS, Recipe, UserSources
from pipelines.generation.process_pool import DrawingPool, EncodedPair
from pipelines.generation.storing import StoreOutcome
from viver import text
from viver.errors import ViverError
from viver.images import image_store
from viver.jobs import Item, JobFailure, JobKind
from viver.models import Job
from viver.uploads import upload_store

MAX_DEFAULT_WORKERS = 8
FEW_PAIRS = 20  # Starting a process takes longer than drawing this many.
ATTEMPTS_PER_ITEM = 50  # Their pairs are stored in one transaction.


class Generate(JobKind):
    """Its progress counts pairs.

    Each item is the next chunk of attempts, and adds the item after it. Pairs are therefore stored in
    order, and which of two repeats is kept does not depend on the number of workers.
    """

    name = "generate"
    max_attempts = 1

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.recipe = Recipe(**job.params["recipe"])
        self.wanted: int = job.params["pairs"]
        self.pool: DrawingPool | None = None

    def plan(self) -> Iterable[Item]:
        tally = {outcome.value: 0 for outcome in StoreOutcome} | {"skipped": 0}
        return [_item(0, tally)]

    def _workers(self) -> int:
        if self.job.params["workers"]:
            return int(self.job.params["workers"])
        if self.wanted <= FEW_PAIRS:
            return 1
        return min(os.cpu_count() or 1, MAX_DEFAULT_WORKERS)

    @cached_property
    def _sources(self) -> UserSources:
        """The first use also starts the pool, which reads the user's data."""
        recipe = self.recipe
        if upload := self.job.params["upload"]:
            recipe = replace(recipe, data=str(upload_store.path(upload)))
        self.pool = DrawingPool(recipe, self._workers(), image_store.write_encoded)
        return self.pool.read(self.wanted)

    def work(self, item: Item) -> Sequence[object]:
        return self.draw(item.payload["next"], min(self.missing(item), ATTEMPTS_PER_ITEM), self.missing(item))

    def missing(self, item: Item) -> int:
        return self.wanted - _pairs_done(item.payload["tally"])

    def draw(self, first: int, count: int, needed: int) -> list[EncodedPair | Problem]:
        """The outcomes of `count` attempts. More are started if they may be `needed`, for the next item."""
        try:
            sources = self._sources
        except ViverError as error:
            raise JobFailure(str(error)) from error
        assert self.pool
        end = min(first + min(needed, 2 * count), pair_maker.max_attempts(self.wanted))
        attempts = [sources.attempt(self.recipe, number) for number in range(first, end)]
        return self.pool.take(attempts, count)

    def commit(self, finished: Sequence[tuple[Item, Sequence[object]]]) -> None:
        [(item, outcomes)] = finished
        drawn = [outcome for outcome in outcomes if isinstance(outcome, EncodedPair)]
        skipped = [outcome for outcome in outcomes if isinstance(outcome, Problem)]
        dataset = datasets.find(self.job.params["dataset"])
        stored = storing.store(
            dataset, self.recipe, drawn, stage=self.job.params["stage"], by=self.job.created_by
        )
        tally = Counter(item.payload["tally"])
        tally.update(outcome.value for outcome in stored)
        tally["skipped"] += len(skipped)
        self.count(outcomes, tally)

        done = _pairs_done(tally)
        next_attempt = item.payload["next"] + len(outcomes)
        if done < self.wanted and next_attempt < pair_maker.max_attempts(self.wanted):
            self.add_items([_item(next_attempt, tally)])
        else:
            self._end(done)
        self.report_progress(done, self.wanted)
        result = self.result(tally, skipped)
        if warning := storing.voter_shortage(dataset, self.job.params["stage"]):
            result["warning"] = warning
        self.report_result(result)

    def count(self, outcomes: Sequence[object], tally: Counter[str]) -> None:
        """For a subclass that has outcomes of its own."""

    def result(self, tally: Counter[str], skipped: list[Problem]) -> dict[str, Any]:
        if before := self.result_so_far():
            known = [Problem(**problem) for problem in before["problems"]]
        else:
            known = self._sources.problems
        distinct = list(dict.fromkeys([*known, *skipped]))
        return {
            "generated": 2 * tally["generated"],
            "unchanged": 2 * tally["unchanged"],
            "repeats": tally["repeats"],
            "skipped": tally["skipped"],
            "unusable": self._sources.problem_count,
            "problems": [
                {"where": text.cleaned(problem.where), "cause": text.cleaned(problem.cause)}
                for problem in distinct[:MAX_PROBLEMS]
            ],
        }

    def _end(self, made: int) -> None:
        if upload := self.job.params["upload"]:
            transaction.on_commit(lambda: upload_store.forget(upload))
        if made < self.wanted:  # An error from `finish` would undo the pairs of this transaction.
            self.fail(self.shortfall(made))

    def shortfall(self, made: int) -> str:
        kept = f"{made:,} of the {text.counted(self.wanted, 'pair')}"
        return f"There is only enough for {kept}. Add data, or ask for fewer."

    def finish(self) -> dict[str, Any]:
        if self.job.done < self.wanted and not self.job.failed:
            raise JobFailure(self.shortfall(self.job.done))
        result: dict[str, Any] = self.job.result
        return result

    def close(self) -> None:
        if self.pool:
            self.pool.close()


def _item(first_attempt: int, tally: dict[str, int]) -> Item:
    return Item(f"from {first_attempt}", {"next": first_attempt, "tally": tally})


def _pairs_done(tally: dict[str, int]) -> int:
    return tally["generated"] + tally["unchanged"]


def summary(result: dict[str, Any]) -> str:
    notes = [
        (result["unchanged"], "sample was there already", "samples were there already"),
        (result["repeats"], "pair repeated another", "pairs repeated others"),
        (result["skipped"], "try gave no clear pair", "tries gave no clear pair"),
        (result["unusable"], "part of the data was unusable", "parts of the data were unusable"),
    ]
    clauses = [f"Generated {text.counted(result['generated'], 'sample')}"]
    clauses += [text.counted(count, singular, plural) for count, singular, plural in notes if count]
    sentences = ["; ".join(clauses) + "."]
    if "missed_by" in result:
        asked = text.counted(result["basis"]["total"], "pair")
        sentences.append(f"Of {asked} that it was asked, {result['missed_by']} missed {result['missed']:,}.")
        sentences.append(result["basis"].get("warning", ""))
    sentences.append(result.get("warning", ""))
    return " ".join(sentence for sentence in sentences if sentence)
