"""Draws the gallery in the docs: `python -m perf.gallery`."""

from pathlib import Path

from pipelines import generators
from pipelines.generation import contact_sheets, pair_maker

FOLDER = Path(__file__).parent.parent / "docs" / "pictures" / "gallery"

if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name in generators.names():
        contact_sheets.contact_sheet([*pair_maker.pairs(pair_maker.Recipe(name, seed=1), 2)]).save(
            FOLDER / f"{name}.webp", quality=70
        )
