"""Crowded screens, and a phone's whole page, that list many entries.

Icons without words show each one's state and actions.
"""

from collections.abc import Sequence
from itertools import product
from random import Random
from string import ascii_uppercase
from typing import NamedTuple

from pipelines.generators.scenes.drawing import COLOURS, font, mix
from pipelines.generators.scenes.screens import DOCUMENTS, GOODS, ICON, Rect, Screen

TAGS = ("green", "blue", "orange", "purple")
GOLD = (240, 190, 20)
SONGS = ["Dawn", "Echo", "Harbour", "Drift", "Ember", "Meadow", "Signal", "Tide", "Orbit"]
# Each action's icon, and a goal that calls for it.
ACTIONS = {
    "✕": "I want to be rid of {}.",
    "✉": "A colleague should get an email with {}.",
    "✎": "I have to correct the name of {}.",
}
HEADER = 56  # pixels


class App(NamedTuple):
    title: str
    noun: str
    names: Sequence[str]
    number: str  # how an entry's number is written
    ends: tuple[str, str]  # the words for the least and the greatest number
    switch: str  # what an entry's switch does
    columns: int
    rows: int
    cell: tuple[int, int]  # the size of an entry


APPS = {
    "mobile": App(
        "Downloads", "song", SONGS, "{} MB", ("smallest", "largest"), "offline play", 1, 90, (460, 36)
    ),
    "desktop": App("Files", "file", DOCUMENTS, "{} kB", ("smallest", "largest"), "sync", 5, 44, (480, 36)),
    "web": App("Stock", "product", GOODS, "${}", ("cheapest", "dearest"), "listing", 10, 21, (240, 76)),
}


class Entry(NamedTuple):
    name: str
    number: int
    tag: str
    is_starred: bool
    is_on: bool
    box: Rect

    @property
    def spots(self) -> dict[str, tuple[int, int]]:
        """Where its parts are drawn: on one line or, in a card, on two."""
        x1, y1, x2, y2 = self.box
        upper = y1 + 20 if y2 - y1 > 60 else (y1 + y2) // 2
        lower = y2 - 22 if y2 - y1 > 60 else upper
        spots = {"tag": (x1 + 18, upper), "name": (x1 + 34, upper), "switch": (x2 - 140, lower)}
        if upper == lower:
            spots |= {"number": (x2 - 280, upper), "star": (x2 - 186, upper)}
        else:
            spots |= {"number": (x1 + 12, lower), "star": (x2 - 26, upper)}
        return spots | {icon: (x2 - 96 + 35 * place, lower) for place, icon in enumerate(ACTIONS)}

    def control(self, icon: str) -> Rect:
        x, y = self.spots[icon]
        return x - 16, y - 16, x + 16, y + 16


def invent(rng: Random, app: App) -> list[Entry]:
    """No two entries have the same name or number."""
    count = app.columns * app.rows
    names = rng.sample([f"{name} {letter}" for name, letter in product(app.names, ascii_uppercase)], count)
    numbers = rng.sample(range(100, 1000), count)
    width, height = app.cell
    entries = []
    for place, (name, number) in enumerate(zip(names, numbers, strict=True)):
        row, column = divmod(place, app.columns)
        x = column * width
        y = HEADER + row * height
        box = x, y, x + width, y + height
        entries.append(Entry(name, number, rng.choice(TAGS), rng.random() < 0.5, rng.random() < 0.5, box))
    return entries


def screen(rng: Random, app: App, entries: Sequence[Entry]) -> Screen:
    width, height = app.cell
    drawn = Screen(rng, (app.columns * width, HEADER + app.rows * height + 8))
    drawn.panel((0, 0, drawn.picture.width, HEADER - 6), 0.25, accent=True)
    drawn.write(16, 25, app.title, title=True)
    drawn.strip(drawn.picture.width - 130, 25, [("+", ""), ("↻", ""), ("⚙", "")])
    for entry in entries:
        _paint(drawn, app, entry)
    return drawn


def _paint(drawn: Screen, app: App, entry: Entry) -> None:
    x1, y1, x2, y2 = entry.box
    spots = entry.spots
    pen = drawn.pen
    drawn.panel((x1 + 3, y1 + 1, x2 - 4, y2 - 2), 0.05, radius=drawn.corner_radius)
    pen.circle(spots["tag"], 7, COLOURS[entry.tag])
    drawn.write(*spots["name"], entry.name)
    drawn.write(*spots["number"], app.number.format(entry.number))
    grey = mix(drawn.paper, drawn.ink, 0.45)
    star, colour = ("★", GOLD) if entry.is_starred else ("☆", grey)
    pen.text(spots["star"], star, colour, font(ICON), "mm")
    x, y = spots["switch"]
    pen.rounded_rectangle((x - 17, y - 9, x + 17, y + 9), 9, drawn.accent if entry.is_on else grey)
    pen.circle((x + 8 if entry.is_on else x - 8, y), 7, "white")
    for icon in ACTIONS:
        pen.text(spots[icon], icon, drawn.ink, font(ICON), "mm")
