"""Screens are read by matching lettering. Charts and formulas are made again from the prompt."""

import re
from functools import cache

import cv2
import matplotlib
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.mathtext import MathTextParser
from PIL import Image, ImageDraw, ImageFont

from tests.pipelines.checkers import colours
from tests.pipelines.checkers.solids import ORDINALS

ICONS = {
    "☎": "^Call",
    "✉": "email",
    "✎": "^Edit",
    "☆": "^Star",
    "✕": "^Remove|^Close",
    "✂": "^Cut",
    "↶": "^Undo",
    "⚙": "settings",
    "+": " new ",
    "?": "help",
    "←": "^Go back",
    "→": "^Go forward",
    "↻": "^Reload",
    "⌂": "home page",
    "−": "^Minimise",
    "□": "^Maximise",
    "☰": "side menu",
    "♡": "^Like",
}


def _match(picture, words, size):
    """How well the lettering is found, and the height of its middle."""
    font = ImageFont.truetype(findfont("DejaVu Sans"), size, layout_engine=ImageFont.Layout.BASIC)
    sheet = Image.new("L", (300, 60))
    ImageDraw.Draw(sheet).text((10, 10), words, 255, font)
    x1, y1, x2, y2 = sheet.getbbox()
    lettering = np.asarray(sheet.crop((x1 - 2, y1 - 2, x2 + 2, y2 + 2)))
    if lettering.shape[1] > picture.width:
        return 0, None
    scores = np.abs(cv2.matchTemplate(np.asarray(picture.convert("L")), lettering, cv2.TM_CCOEFF_NORMED))
    _, score, _, (x, y) = cv2.minMaxLoc(scores)
    return score, (x, y + lettering.shape[0] / 2)


def _read_entry(picture, entry):
    """Its number, its tag's colour, and whether it is starred and switched on."""
    cell = picture.crop(entry["box"])
    assert _match(cell, entry["number"], 15)[0] > 0.93
    found = colours.masks(cell)
    tag = max(found, key=lambda name: found[name][:34, :30].sum())
    is_starred = colours.painted(cell, (240, 190, 20)).sum() > 30
    # A switch is on if its white knob is in its right half.
    window = np.asarray(cell)[-32:-6, -162:-118]
    ground = window[13, 1]
    middle_row = window[np.argmax((window != ground).any(-1).sum(1)) + 2]
    knob = np.flatnonzero((middle_row[5:39] == 255).all(-1)).mean()
    return int(re.sub(r"\D", "", entry["number"])), tag, is_starred, knob > 17


def _reaches_the_goal(prompt, picture, facts):
    goal = re.search(
        r"the (\w+) (\w+) \w+ among those that are (not )?starred, .* switched (\w+) .* tagged (\w+)", prompt
    )
    ordinal, end, unstarred, switched, banned = goal.groups()
    matching = []
    for entry in facts["entries"]:
        number, tag, is_starred, is_on = _read_entry(picture, entry)
        if is_starred != bool(unstarred) and is_on == (switched == "on") and tag != banned:
            matching.append((number, entry["box"]))
    matching.sort(reverse=end in ("largest", "dearest"))
    left, top, right, bottom = matching[ORDINALS.index(ordinal)][1]
    x1, y1, x2, y2 = box = colours.box(colours.painted(picture))
    [icon] = [
        icon for icon, words in {"✕": "rid of", "✉": "email", "✎": "correct"}.items() if words in prompt
    ]
    is_inside = left <= x1 and x2 <= right and top <= y1 and y2 <= bottom
    return is_inside and _match(picture.crop(box), icon, 20)[0] > 0.93


def gui(prompt, images, facts):
    picture = images[0]
    if "for this goal" in prompt:
        return _reaches_the_goal(prompt, picture, facts)
    instruction = prompt.partition(": ")[2]
    x1, y1, x2, y2 = box = colours.box(colours.painted(picture))
    quoted = re.search("“(.*)”|page (\\d)", instruction)
    name = quoted[quoted.lastindex] if quoted else None
    is_item = instruction.endswith("”")
    icons = [icon for icon, pattern in ICONS.items() if re.search(pattern, instruction)]
    if icons:
        face = icons[0]
    elif is_item:
        face = instruction.split()[0]
    else:
        face = name
    size = 20 if icons else 15
    if _match(picture.crop(box), face, size)[0] < 0.93:
        return False
    if not is_item:
        return True
    score, (x, y) = _match(picture, name, 15)
    assert score > 0.95
    is_card = " the “" in instruction  # a product's buttons are under its name; others share its row
    return (0 < y1 - y < 60 and -10 < x1 - x < 200) if is_card else (y1 < y < y2 and x < x2)


def charts(prompt, images, facts):
    matplotlib.use("agg")
    names = {}
    exec(prompt, names)
    names["fig"].canvas.draw()
    drawn = np.array(names["fig"].canvas.buffer_rgba())[..., :3]
    plt.close(names["fig"])
    return np.array_equal(drawn, images[0])


def _cropped(ink):
    x1, y1, x2, y2 = colours.box(ink > 0)
    return ink[y1:y2, x1:x2]


def latex(prompt, images, facts):
    grey = np.asarray(images[0].convert("L"), float)
    shown = _cropped(255 - grey * 255 / grey[0, 0])
    if not prompt.startswith(r"\begin{aligned}"):
        return _shows(shown, prompt)
    formulas = [line.removeprefix("& ").removesuffix(r" \\") for line in prompt.splitlines()[1:-1]]
    rows = np.flatnonzero(shown.any(axis=1))
    lines = np.split(shown, rows[:-1][np.diff(rows) > 20] + 1)
    return all(_shows(_cropped(line), formula) for line, formula in zip(lines, formulas, strict=True))


def _shows(shown, prompt):
    @cache
    def typeset(size):
        letters = FontProperties(size=size, math_fontfamily="cm")
        return _cropped(np.asarray(MathTextParser("agg").parse(f"${prompt}$", 72, letters).image))

    size = round(27 * shown.shape[1] / typeset(27).shape[1])
    expected = (typeset(size + step) for step in (0, 1, -1))
    return any(ink.shape == shown.shape and np.abs(ink - shown).max() < 8 for ink in expected)
