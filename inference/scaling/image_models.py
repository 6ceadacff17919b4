"""Carrying out a refinement's calls: generating, editing, verifying and comparing images."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from random import Random
from typing import Any, Protocol

import numpy as np
from PIL import Image

from inference import verifier
from inference.calling.caller import Bill, Callers
from inference.images import masks, painting
from inference.images.painting import Painted
from inference.scaling.next_step import ModelCall, Outcome
from inference.scaling.state import BY_CHANCE, Settings, State, Step
from inference.spec import Spec, read_size
from inference.verdicts import prompts
from inference.verdicts.parsing import Verdict
from viver.errors import JobFailure, ViverError
from viver.figures import Gap
from viver.images import pixels

SEEDS = 2**31  # every image model takes a seed below this
COMPARE = (
    "Prompt: {prompt}\n\nDoes the first image show what the prompt describes more faithfully than the second?"
    "\n\n" + prompts.FORMAT_MARK + " as one JSON object:\n"
    '{"answer": true/false, "explanation": "the deciding difference, in one sentence"}'
)


class Store(Protocol):
    """Keeps pictures by their digests, as the module `viver.images.image_store` does."""

    def read(self, digest: str) -> bytes: ...
    def picture(self, digest: str) -> Image.Image: ...
    def write(self, digest: str, picture: Image.Image, original: bytes | None = None) -> object: ...


class MemoryStore:
    """A `Store` that needs no home and no database."""

    def __init__(self) -> None:
        self._pictures: dict[str, Image.Image] = {}

    def read(self, digest: str) -> bytes:
        return pixels.encode(self._pictures[digest])

    def picture(self, digest: str) -> Image.Image:
        return self._pictures[digest]

    def write(self, digest: str, picture: Image.Image, original: bytes | None = None) -> None:
        self._pictures[digest] = picture


class ImageModels:
    """A refinement's generator, editor and verifier, which `specs` gives by role. Threads may share it."""

    def __init__(self, specs: Mapping[str, Spec], store: Store, callers: Callers) -> None:
        for role in ("generator", "editor"):
            if not specs[role].can_paint:
                specs[role].require("generate")
        self.store = store
        self.generator = callers.of(specs["generator"])
        self.editor = callers.of(specs["editor"])
        self.verifier = callers.of(specs["verifier"])

    def check(self, settings: Settings, *, has_image: bool = False) -> None:
        """Refuse settings that these models cannot follow, before anything is paid for."""
        self.verifier.spec.require("chat")
        if settings.by_score and self.verifier.spec.score == "none":
            raise ViverError(
                "The verifier has no scores to choose by. Give it some with `viver model set NAME --score`."
            )
        if has_image and settings.strategy == "parallel":
            raise ViverError("Your own image is repaired by edits, so its strategy is sequential.")
        if not has_image or settings.restart_after:
            painting.check(self.generator.spec, "generate", "a picture", read_size(settings.size))
        if settings.strategy == "sequential" and settings.max_images > 1:
            self.editor.spec.require("edit")

    def perform(self, state: State, call: ModelCall) -> Outcome:
        """A request that can never succeed is an outcome too, so what was made before it is kept."""
        if call.action == "verify":
            return Outcome(call, self._verify(state, call))
        if call.action == "compare":
            return Outcome(call, self._compare(state, call))
        paint = self._generate if call.action == "generate" else self._edit
        try:
            return Outcome(call, paint(state, call))
        except JobFailure:
            raise
        except ViverError as error:
            return Outcome(call, {"refusal": str(error)})

    def _verify(self, state: State, call: ModelCall) -> dict[str, Any]:
        bill = Bill()
        step = state.step(call.number)
        claim = verifier.about_prompt(self.verifier.spec, state.prompt, [self.store.read(step.image)])
        verdict = self._verdict_of(lambda: self.verifier.grade(claim, bill, step.size)[0], bill)
        facts = {**asdict(verdict), **asdict(bill), "regions": [list(box) for box in verdict.regions]}
        del facts["checks"]  # the explanation names those that failed
        if state.settings.by_score and verdict.answer is not None and verdict.score is None:
            facts |= {"problem": "The verdict came with no score to choose by.", "gap": Gap.UNREADABLE}
        return facts

    def _compare(self, state: State, call: ModelCall) -> dict[str, Any]:
        bill = Bill()
        question = COMPARE.replace("{prompt}", state.prompt)
        pngs = [self.store.read(state.step(number).image) for number in (call.number, call.other)]
        verdict = self._verdict_of(lambda: self.verifier.verdict(question, pngs, bill), bill)
        winner = call.other if verdict.answer is False else call.number
        explanation = verdict.explanation
        if verdict.answer is None:  # the first wins, and the order of the two was random
            explanation = f"{BY_CHANCE} {verdict.problem}"
        return {**asdict(bill), "winner": winner, "explanation": explanation}

    def _verdict_of(self, ask: Callable[[], Verdict], bill: Bill) -> Verdict:
        try:
            return ask()
        except JobFailure:
            raise
        except ViverError as error:
            bill.gap = Gap.FAILED
            return Verdict(problem=str(error))

    def _generate(self, state: State, call: ModelCall) -> dict[str, Any]:
        size = read_size(state.settings.size)
        seed = _seed(state, call)
        painted = self.generator.paint(lambda painter: painter.generate(state.prompt, size, seed))
        return self._save(painted.picture.convert("RGB"), painted)

    def _edit(self, state: State, call: ModelCall) -> dict[str, Any]:
        parent = state.step(call.other)
        before = self.store.picture(parent.image)
        seed = _seed(state, call)
        painted = self.editor.paint(lambda painter: painter.edit(before, call.instruction, seed))

        within = parent.regions if state.settings.in_regions else []
        picture = painted.picture
        if within:
            picture = masks.paste(before, picture, _mask_of(within, before.size))
        facts = self._save(picture, painted) | {
            "parent": parent.number,
            "instruction": call.instruction,
            "within": within,
            "drift": self._drift(state.lineage(parent), picture),
        }
        if state.settings.in_regions and not within:
            note = f"The verdict had no region, so the whole image was edited. {painted.note}"
            facts["note"] = note.strip()
        return facts

    def _save(self, picture: Image.Image, painted: Painted) -> dict[str, Any]:
        """Store the picture, and give the fields of its `Step`."""
        digest = pixels.digest(picture)
        self.store.write(digest, picture)
        return {
            "image": digest,
            "size": picture.size,
            "seed": painted.seed,
            "note": painted.note,
            "seconds": painted.seconds,
            "cost": painted.cost or 0.0,
        }

    def _drift(self, lineage: Sequence[Step], picture: Image.Image) -> float | None:
        """The mean change since the first image, outside every region that a verdict has faulted."""
        faulted = [box for step in lineage for box in step.regions]
        outside = ~_mask_of(faulted, picture.size)
        if not outside.any():
            return None
        first = self.store.picture(lineage[0].image)
        change = np.abs(np.asarray(picture, np.int16) - np.asarray(first))
        return float(change[outside].mean())


def _seed(state: State, call: ModelCall) -> int:
    return Random(f"{state.settings.seed} {state.prompt} {call.number}").randrange(SEEDS)


def _mask_of(boxes: Iterable[Sequence[int]], size: tuple[int, int]) -> masks.Mask:
    width, height = size
    mask = np.zeros((height, width), bool)
    for left, top, right, bottom in boxes:
        mask[top:bottom, left:right] = True
    return mask
