"""Generators and their previews, as pages, routes and commands show them."""

import base64

from PIL import Image
from typing_extensions import TypedDict

from annotation.tasks import TaskJson
from pipelines import generators
from pipelines.generation import pair_maker
from pipelines.generation.pair_maker import Recipe
from pipelines.generators import Half
from viver.errors import ViverError
from viver.images import pixels

DEFAULT_PREVIEW = 4  # pairs
MAX_PREVIEW = 12


class GeneratorJson(TypedDict):
    name: str
    task: str
    task_definition: TaskJson
    summary: str
    variants: list[str]
    difficulties: list[str]
    takes: str
    data_variants: list[str]


class BrokenGeneratorJson(TypedDict):
    """A generator from another package that cannot be loaded."""

    name: str
    error: str


class PreviewHalfJson(TypedDict):
    prompt: str
    images: list[str]


class PreviewPairJson(TypedDict):
    true: PreviewHalfJson
    false: PreviewHalfJson
    explanation: str
    regions: list[list[float]]


def describe(name: str) -> GeneratorJson:
    generator = generators.find(name)
    task = generators.task_of(generator)
    data_variants = []
    if generator.takes:
        data_variants = list(generator.data_variants or generator.variants)
    return {
        "name": name,
        "task": task.slug,
        "task_definition": task.describe(),
        "summary": generator.summary,
        "variants": list(generator.variants),
        "difficulties": list(generator.difficulties),
        "takes": generator.takes,
        "data_variants": data_variants,
    }


def listed() -> list[GeneratorJson | BrokenGeneratorJson]:
    found: list[GeneratorJson | BrokenGeneratorJson] = []
    for name in generators.names():
        try:
            found.append(describe(name))
        except ViverError as error:
            found.append(BrokenGeneratorJson(name=name, error=str(error)))
    return found


def preview(recipe: Recipe, count: int) -> list[PreviewPairJson]:
    """The pairs that a job would begin with. Images are data URLs, as nothing is stored."""
    if not 1 <= count <= MAX_PREVIEW:
        raise ViverError(f"A preview has 1 to {MAX_PREVIEW} pairs.")
    return [
        {
            "true": _describe_half(pair.true),
            "false": _describe_half(pair.false),
            "explanation": pair.explanation,
            "regions": [list(region) for region in pair.regions],
        }
        for pair in pair_maker.pairs(recipe, count)
    ]


def _describe_half(half: Half) -> PreviewHalfJson:
    return {"prompt": half.prompt, "images": [_data_url(picture) for picture in half.images]}


def _data_url(picture: Image.Image) -> str:
    return f"data:image/png;base64,{base64.b64encode(pixels.encode(picture)).decode()}"
