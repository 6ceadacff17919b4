"""Draws the gallery in the docs: `python -m perf.gallery`."""

from dataclasses import replace
from pathlib import Path

from PIL import ImageDraw

from pipelines import generators
from pipelines.generation import contact_sheets, pair_maker
from pipelines.generators import Pair

FOLDER = Path(__file__).parent.parent / "docs" / "pictures" / "gallery"


def with_regions(pair: Pair) -> Pair:
    """An expert pair's error is too small to find in a reduced picture."""
    *earlier, last = pair.false.images
    framed = last.copy()
    reach = framed.width // 60
    for x1, y1, x2, y2 in pair.regions:
        frame = x1 - reach, y1 - reach, x2 + reach, y2 + reach
        ImageDraw.Draw(framed).rectangle(frame, outline="red", width=reach // 4 + 1)
    return replace(pair, false=pair.false._replace(images=[*earlier, framed]))


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name in generators.names():
        [medium] = pair_maker.pairs(pair_maker.Recipe(name, 1, "medium"), 1)
        [expert] = pair_maker.pairs(pair_maker.Recipe(name, 1, "expert"), 1)
        contact_sheets.contact_sheet([medium, with_regions(expert)]).save(FOLDER / f"{name}.webp", quality=70)
