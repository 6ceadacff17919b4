"""From a recipe and a number to a pair. The same two give the same pair, in any process."""

import hashlib
import heapq
import json
import threading
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from annotation.samples.content import Problem
from pipelines import generators
from pipelines.generators import Order, Pair, Redraw, Source
from pipelines.generators.interface import DIFFICULTIES, NO_CLEAR_PAIR
from pipelines.user_data.files import Files
from viver import text
from viver.errors import ViverError, did_you_mean

MAX_PAIRS = 1_000_000
MAX_SEED = 2**53  # a browser reads no larger number exactly
MAX_PROBLEMS = 200  # So many are kept, and all are counted.
# How often one attempt may call a generator that raises `Redraw`.
MAX_DRAWS = 500
MAX_DRAWS_FROM_DATA = 6

_drawing = threading.Lock()  # Matplotlib is not thread-safe


@dataclass(frozen=True)
class Recipe:
    """`data` and `images` are paths. With no `variant`, all are used in rotation."""

    generator: str
    seed: int = 0
    difficulty: str = "medium"
    variant: str = ""
    data: str = ""
    images: str = ""
    regions: str = ""
    credit: str = ""

    def check(self) -> None:
        generator = generators.find(self.generator)
        if not 0 <= self.seed < MAX_SEED:
            raise ViverError(f"The seed must be from 0 to {MAX_SEED - 1:,}.")
        if self.difficulty not in DIFFICULTIES:
            raise ViverError(f"The difficulties are: {', '.join(DIFFICULTIES)}.")
        if self.difficulty not in generator.difficulties:
            levels = ", ".join(generator.difficulties)
            raise ViverError(f'"{self.generator}" has no {self.difficulty} level. It has: {levels}.')
        if self.data and not generator.takes:
            raise ViverError(f'"{self.generator}" draws its own scenes, and takes no data.')
        if not self.data and (self.images or self.regions):
            raise ViverError("Images and the frame of their regions go with data. Give that too.")
        if self.variant and self.variant not in self._offered:
            hint = did_you_mean(self.variant, self._offered) or f" It has: {', '.join(self._offered)}."
            with_data = " for your own data" if self.data else ""
            raise ViverError(f'"{self.generator}" has no variant {self.variant[:60]!r}{with_data}.{hint}')
        text.checked(self.credit, "The credit", limit=2_000)

    @property
    def _offered(self) -> tuple[str, ...]:
        generator = generators.find(self.generator)
        if self.data and generator.data_variants:
            return generator.data_variants
        return generator.variants

    def variant_at(self, position: int) -> str:
        if self.variant:
            return self.variant
        return self._offered[position % len(self._offered)]


class PairAttempt(NamedTuple):
    """One try at a pair."""

    number: int
    variant: str
    source: Source | None

    @property
    def where(self) -> str:
        """How messages name it."""
        return self.source.where if self.source else f"pair {self.number + 1}"


@dataclass
class UserSources:
    """What was found in the user's data. It is empty if the generator draws its own scenes."""

    sources: list[Source] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    problem_count: int = 0

    def attempt(self, recipe: Recipe, number: int) -> PairAttempt:
        """Every source is used once before any is used again, and then for its next variant."""
        if not self.sources:
            return PairAttempt(number, recipe.variant_at(number), None)
        rounds, place = divmod(number, len(self.sources))
        return PairAttempt(number, recipe.variant_at(rounds + place), self.sources[place])


def max_attempts(pairs: int) -> int:
    """After so many attempts, the generator or the data is taken to have no more pairs to give."""
    return 10 * pairs + 50


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


class PairMaker(ExitStack):
    """Follows one recipe, and keeps its data open until it is closed."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        recipe.check()
        self.recipe = recipe
        self.generator = generators.find(recipe.generator)
        self.task = generators.task_of(self.generator)

    @cached_property
    def _files(self) -> Files:
        images = Path(self.recipe.images) if self.recipe.images else None
        return self.enter_context(Files(Path(self.recipe.data), images, self.recipe.regions or None))

    def read(self, pairs: int) -> UserSources:
        """As many sources as could be needed, in an order that depends only on the seed and their content."""
        found = UserSources()
        if not self.recipe.data:
            return found

        def usable() -> Iterator[Source]:
            for entry in self.generator.read(self._files):
                if isinstance(entry, Source):
                    yield entry
                    continue
                found.problem_count += 1
                if len(found.problems) < MAX_PROBLEMS:
                    found.problems.append(entry)

        found.sources = heapq.nsmallest(
            max_attempts(pairs), usable(), key=lambda source: digest(self.recipe.seed, source.data)
        )
        if not found.sources:
            lines = [f"The data has nothing to draw from. It must be: {self.generator.takes}"]
            lines += [str(problem) for problem in found.problems[:10]]
            raise ViverError("\n".join(lines))
        return found

    def draw(self, attempt: PairAttempt) -> Pair | Problem:
        recipe = self.recipe
        rng = Random(
            digest(recipe.generator, recipe.seed, recipe.difficulty, attempt.variant, attempt.number)
        )
        order = Order(rng, recipe.difficulty, attempt.variant)
        cause = ""
        for _ in range(MAX_DRAWS_FROM_DATA if attempt.source else MAX_DRAWS):
            try:
                with _drawing:
                    if attempt.source:
                        return self.generator.draw_from(order, attempt.source.data, self._files)
                    return self.generator.draw(order)
            except Redraw as error:
                cause = str(error) or NO_CLEAR_PAIR
            except ViverError as error:
                cause = str(error)
                break
        return Problem(attempt.where, cause)


def pairs(recipe: Recipe, count: int) -> Iterator[Pair]:
    """The first pairs of a recipe, drawn in this process and not stored."""
    with PairMaker(recipe) as maker:
        sources = maker.read(count)
        made = 0
        outcome = None
        for number in range(max_attempts(count)):
            outcome = maker.draw(sources.attempt(recipe, number))
            if isinstance(outcome, Pair):
                yield outcome
                made += 1
                if made == count:
                    return
        if not made:
            raise ViverError(f"No pair could be drawn. {outcome}")
