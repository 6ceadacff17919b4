"""Draws the gallery in the docs: `python -m benchmarks.gallery`."""

from pathlib import Path

from pipelines import generators, making, sheets

FOLDER = Path(__file__).parent.parent / "docs" / "gallery"

if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name in generators.names():
        sheets.contact_sheet([*making.pairs(making.Recipe(name, seed=1), 2)]).save(
            FOLDER / f"{name}.webp", quality=70
        )
