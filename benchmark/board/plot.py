"""Where the dots of the category plot go. The page draws them as SVG."""

from typing import NamedTuple

from benchmark.board.table import Row, Table

MOST_MODELS = 6  # more colours than this cannot be told apart


class Series(NamedTuple):
    row: Row
    style: str


class Dot(NamedTuple):
    series: Series
    value: float
    x: str
    y: str


class Band(NamedTuple):
    label: str
    dots: list[Dot]


class Tick(NamedTuple):
    label: str
    x: str


class Plot(NamedTuple):
    series: list[Series]
    bands: list[Band]
    ticks: list[Tick]


def categories(table: Table) -> Plot:
    """A band for each category, or for each task if there is one category. The first models get a dot."""
    models = [row for row in table.rows if row.kind == "model" and row.cells][:MOST_MODELS]
    series = [Series(row, f"colour-{n}") for n, row in enumerate(models)]
    series += [Series(row, row.kind) for row in table.rows if row.kind != "model" and row.cells]
    groups = table.categories if len(table.categories) > 1 else [(task.label, [task]) for task in table.tasks]
    bands = []
    for label, tasks in groups:
        dots = []
        for place, one in enumerate(series):
            if (value := one.row.mean_over(tasks)) is not None:
                # Each series has a height of its own, so that equal scores do not hide each other.
                dots.append(Dot(one, value, f"{value:.1%}", f"{(place + 1) / (len(series) + 1):.0%}"))
        if dots:
            bands.append(Band(label, dots))
    return Plot(series, bands, [Tick(f"{n / 4:g}", f"{n / 4:.0%}") for n in range(5)])
