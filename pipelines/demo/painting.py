"""Scripts that stand in for image models. They draw two solids, and sometimes get one wrong."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from PIL import Image

from inference import providers
from inference.scaling.state import Step
from inference.spec import Spec
from pipelines.generators.scenes.raytracing import SHAPES, Solid
from pipelines.generators.scenes.tabletops import Scene
from pipelines.user_data.category_names import noun_phrase

SCORES = Path(__file__).with_name("scores.json")  # a real verifier's, by picture
VERIFIER = "SmolVLM-500M-Instruct, recorded"
MISTAKE_RATES = {"sloppy-script": 0.7, "fair-script": 0.4, "careful-script": 0.1}
PROMPTS = 20
SIZE = (400, 300)
COLOURS = ("red", "yellow", "green", "blue", "purple")

Kind = tuple[str, str]  # a colour and a shape


class Picture(NamedTuple):
    key: str
    asked: Sequence[Kind]
    drawn: Sequence[Kind]
    setting: str  # It decides the floor and the camera.

    @property
    def prompt(self) -> str:
        return " and ".join(noun_phrase(f"{colour} {shape}") for colour, shape in self.asked)

    @property
    def is_right(self) -> bool:
        return self.asked == self.drawn

    @property
    def score(self) -> float:
        return _scores()[self.key]

    @property
    def verdict(self) -> bool:
        """The verifier's, which may differ from `is_right`."""
        return self.score >= 0.5

    def paint(self) -> Image.Image:
        return _SideBySide(Random(self.setting), self.drawn).picture()

    def as_step(self, number: int, image: str) -> Step:
        """As a refinement has it once it is verified."""
        return Step(
            number=number,
            image=image,
            size=SIZE,
            judged=True,
            answer=self.verdict,
            score=self.score,
            note="The picture is scripted, and the score is recorded.",
        )


class _SideBySide(Scene):
    distances = (10, 14)
    elevations = (22, 32)
    size = SIZE

    def __init__(self, rng: Random, kinds: Sequence[Kind]) -> None:
        super().__init__(rng)
        right_x, right_y, _ = self.camera.axes[0]
        for offset, (colour, shape) in zip((-1.3, 1.3), kinds, strict=False):
            self.solids.append(Solid(shape, colour, offset * right_x, offset * right_y, 0.85, rng.random()))
        self._look()


@cache
def _scores() -> dict[str, float]:
    return dict(json.loads(SCORES.read_text(encoding="utf-8")))


def job_params(names: Mapping[str, str]) -> dict[str, Any]:
    """Those of a recorded job with these models, by role."""
    spec = Spec.of(providers.SMALL_VERIFIER).model_dump()
    return {"names": dict(names), "specs": {"verifier": spec, "editor": spec}}


def by_script(name: str) -> Iterator[Picture]:
    """Every script gets the same prompts."""
    for number in range(PROMPTS):
        asking = Random(number)
        asked = list(zip(asking.sample(COLOURS, 2), asking.sample(SHAPES, 2), strict=True))
        key = f"{name}-{number + 1}"
        rng = Random(key)
        first, (_, shape) = asked
        unused = [colour for colour in COLOURS if colour not in dict(asked)]
        mistakes = [[first], [first, (rng.choice(unused), shape)]]
        drawn = rng.choice(mistakes) if rng.random() < MISTAKE_RATES[name] else asked
        yield Picture(key, asked, drawn, key)


_WANTED = [("red", "cube"), ("blue", "sphere")]
# The steps of one refinement, each with the edit that leads to the next.
REFINEMENT = [
    (
        Picture("step-1", _WANTED, [("yellow", "cone")], "refine"),
        "Replace the cone with a red cube and a sphere.",
    ),
    (Picture("step-2", _WANTED, [_WANTED[0], ("green", "sphere")], "refine"), "Make the sphere blue."),
    (Picture("step-3", _WANTED, _WANTED, "refine"), ""),
]


def all_pictures() -> list[Picture]:
    scripted = [picture for name in MISTAKE_RATES for picture in by_script(name)]
    return scripted + [picture for picture, _ in REFINEMENT]
