"""Drawing and encoding pairs on several cores, ahead of whoever stores them."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from annotation.pairs import rule
from annotation.samples.content import Content, Problem
from pipelines.generation.pair_maker import PairAttempt, PairMaker, Recipe, UserSources
from pipelines.generators import Half
from viver import text
from viver.errors import ViverError
from viver.images import likeness, pixels

T = TypeVar("T")


class ImageFacts(NamedTuple):
    """What the database records about an image, beside its digest."""

    width: int
    height: int
    fingerprint: list[int]


@dataclass
class EncodedPair:
    """A pair that is ready to be stored."""

    attempt: PairAttempt
    halves: tuple[Content, Content]  # true and false
    facts: dict[str, Any]
    images: dict[str, ImageFacts]  # by digest
    unwritten_pngs: dict[str, bytes]  # by digest
    miss: dict[str, Any] | None = None  # if a model's miss chose it: the `model` and its `verdicts`


def draw_and_encode(maker: PairMaker, attempt: PairAttempt) -> EncodedPair | Problem:
    pair = maker.draw(attempt)
    if isinstance(pair, Problem):
        return pair
    digests: dict[int, str] = {}  # by `id`, as the halves often share a picture
    images: dict[str, ImageFacts] = {}
    pngs: dict[str, bytes] = {}
    for picture in (*pair.true.images, *pair.false.images):
        if id(picture) in digests:
            continue
        rgb = picture if picture.mode == "RGB" else pixels.decode(pixels.encode(picture))
        digest = pixels.digest(rgb)
        digests[id(picture)] = digest
        if digest not in images:
            images[digest] = ImageFacts(rgb.width, rgb.height, likeness.fingerprint(rgb))
            pngs[digest] = pixels.encode(rgb)
    credit = _credit(maker.recipe, attempt)

    def content(half: Half, **fields: Any) -> Content:
        shown = [digests[id(picture)] for picture in half.images]
        return Content.build(task=maker.task, prompt=half.prompt, images=shown, credit=credit, **fields)

    try:
        true = content(pair.true, answer=True)
        false = content(pair.false, answer=False, explanation=pair.explanation, regions=pair.regions)
    except ViverError as error:
        return Problem(attempt.where, str(error))
    if rule.between(rule.Half.of(true, "true"), rule.Half.of(false, "false")):
        return Problem(attempt.where, "its two halves are the same.")
    return EncodedPair(attempt, (true, false), pair.facts, images, pngs)


def _credit(recipe: Recipe, attempt: PairAttempt) -> str:
    """The data's own credit, and then the one that the user gave."""
    own = attempt.source.credit if attempt.source else ""
    return text.cleaned("; ".join(credit for credit in (own, recipe.credit) if credit))


class DrawingPool:
    """With one worker, it draws in this process. `write` is given each PNG as soon as it is ready."""

    def __init__(self, recipe: Recipe, workers: int, write: Callable[[str, bytes], None]) -> None:
        self.maker = PairMaker(recipe)
        self.write = write
        self.started: dict[int, Future[EncodedPair | Problem]] = {}  # by the attempt's number
        self.threads = ThreadPoolExecutor(2 * workers + 1 if workers > 1 else 1)
        self.processes: ProcessPoolExecutor | None = None
        if workers > 1:
            # They are spawned, as a fork would copy the locks of the job's other threads.
            context = multiprocessing.get_context("spawn")
            self.processes = ProcessPoolExecutor(workers, context, _set_up_child, (recipe,))

    def _call(self, function: Callable[[PairMaker, Any], T], argument: object) -> T:
        if self.processes:
            return self.processes.submit(_call_in_child, function, argument).result()
        return function(self.maker, argument)

    def read(self, pairs: int) -> UserSources:
        return self._call(PairMaker.read, pairs)

    def take(self, attempts: Sequence[PairAttempt], count: int) -> list[EncodedPair | Problem]:
        """The outcomes of the first `count` attempts. The others are started, for the next call."""
        for attempt in attempts:
            if attempt.number not in self.started:
                self.started[attempt.number] = self.threads.submit(self._draw_and_write, attempt)
        return [self.started.pop(attempt.number).result() for attempt in attempts[:count]]

    def _draw_and_write(self, attempt: PairAttempt) -> EncodedPair | Problem:
        outcome = self._call(draw_and_encode, attempt)
        if isinstance(outcome, EncodedPair):
            for digest, png in outcome.unwritten_pngs.items():
                self.write(digest, png)
            outcome.unwritten_pngs.clear()
        return outcome

    def close(self) -> None:
        self.threads.shutdown(wait=False, cancel_futures=True)
        if self.processes:
            self.processes.shutdown(cancel_futures=True)
        self.threads.shutdown()
        self.maker.close()


_child_maker: PairMaker  # set in each child process


def _set_up_child(recipe: Recipe) -> None:
    global _child_maker
    # On Ctrl-C the parent pauses the job, and then ends its children itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(5)  # A lower priority keeps the web pages quick.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _child_maker = PairMaker(recipe)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call_in_child(function: Callable[[PairMaker, Any], T], argument: object) -> T:
    return function(_child_maker, argument)
