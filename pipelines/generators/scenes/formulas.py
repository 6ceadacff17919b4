"""Formulas, set in Computer Modern by Matplotlib's mathtext. It runs no TeX, so a formula is only data."""

import re
from collections.abc import Sequence
from random import Random

import matplotlib.style
import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import MathTextParser
from PIL import Image

from pipelines.generators.scenes.drawing import Colour
from viver.errors import ViverError

MAX_LENGTH = 300
MAX_DEPTH = 6
MARGIN = 24
_GREEK = r"\alpha \beta \gamma \delta \eta \theta \lambda \mu \rho \sigma \tau \phi \psi \omega"
LETTERS = list("abcdfghmnpqrstuxyzABCFGMNPRT") + _GREEK.split()
INDICES = list("ijkmn0123")
# They take a length, with which a short formula could ask for a huge picture, or they draw nothing.
_REFUSED = re.compile(r"\\(hspace|genfrac|[hv]?phantom|[lr]lap)|(?<!\\)\$")
_OPENING = ("{", r"\left")
_CLOSING = ("}", r"\right")


def tokens(formula: str) -> list[str]:
    """Joined, they give the formula back."""
    return re.findall(r"\\[a-zA-Z]+|\\.|.", formula)


def checked(formula: str) -> str:
    if len(formula) > MAX_LENGTH:
        raise ViverError(f"the formula has {len(formula):,} characters; the limit is {MAX_LENGTH}.")
    if not (formula.isascii() and formula.isprintable()):
        raise ViverError(r"the formula is not plain ASCII. Write symbols as commands, such as \alpha.")
    if refused := _REFUSED.search(formula):
        raise ViverError(f"{refused[0]} is not supported inside a formula.")
    depth = 0
    for token in tokens(formula):
        if token in _OPENING:
            depth += 1
        elif token in _CLOSING:
            depth -= 1
        if depth > MAX_DEPTH:
            raise ViverError(f"the formula is nested more than {MAX_DEPTH} deep.")
    return formula


def invent(rng: Random, terms: int, depth: int) -> str:
    """An equation or inequality whose right side has so many terms, each nested up to `depth` deep."""

    def atom() -> str:
        letter = rng.choice(LETTERS)
        index = rng.choice(INDICES)
        power = rng.choice("2345nk")
        scripted = [f"{letter}_{{{index}}}", f"{letter}^{{{power}}}", f"{letter}_{{{index}}}^{{{power}}}"]
        accented = rf"\{rng.choice(['hat', 'bar', 'vec', 'tilde'])}{{{letter}}}"
        return rng.choice([letter, f"{rng.randint(2, 9)}{letter}", accented, *scripted, *scripted[:2]])

    def chain(count: int, depth: int) -> str:
        return term(depth) + "".join(f" {rng.choice('++--')} {term(depth)}" for _ in range(count - 1))

    def term(depth: int) -> str:
        if not depth:
            return atom()
        one = chain(1, depth - 1)
        two = chain(2, 0)
        return rng.choice(
            [
                f"{atom()} {atom()}",
                rf"\dfrac{{{one}}}{{{two}}}",
                rf"\dfrac{{{two}}}{{{atom()}}}",
                rf"\sqrt{{{two}}}",
                f"({two})^{{{rng.randint(2, 4)}}}",
                rf"\{rng.choice(['sin', 'cos', 'tan', 'log', 'exp'])}({two})",
                rf"\{rng.choice(['sum', 'prod'])}_{{{rng.choice('ijk')}={rng.randint(0, 1)}}}^{{n}} {one}",
                rf"\int_{{{rng.randint(0, 1)}}}^{{{rng.choice(LETTERS)}}} {one} \, d{rng.choice('xyt')}",
                f"e^{{-{atom()}}}",
            ]
        )

    relation = rng.choice(["=", "=", "=", r"\leq", r"\geq", r"\approx"])
    return f"{atom()} {relation} {chain(terms, depth)}"


def _ink(formula: str, size: int) -> tuple[Image.Image, int]:
    """The formula as a mask of its ink, and how many pixels that rises above the baseline."""
    try:
        with matplotlib.style.context("default"):
            letters = FontProperties(size=size, math_fontfamily="cm")
            parsed = MathTextParser("agg").parse(f"${formula}$", 72, letters)
    except (ValueError, RecursionError) as error:
        cause = re.sub(r"^\w+Exception: |,? +\(at char.*", "", str(error).strip().rpartition("\n")[2])
        raise ViverError(f"Matplotlib's mathtext cannot set it: {cause[:200]}") from None
    return Image.fromarray(np.asarray(parsed.image)), round(parsed.height - parsed.depth)


def stacked(lines: Sequence[Image.Image], paper: Colour) -> Image.Image:
    """Pictures of formulas below each other, flush left."""
    size = max(line.width for line in lines), sum(line.height - MARGIN for line in lines) + MARGIN
    sheet = Image.new("RGB", size, paper)
    top = 0
    for line in lines:
        sheet.paste(line.crop((0, MARGIN, line.width, line.height)), (0, top + MARGIN))
        top += line.height - MARGIN
    return sheet


def pictures(formulas: Sequence[str], size: int, paper: Colour) -> list[Image.Image]:
    """All of one size, and on one baseline."""
    inks = [_ink(formula, size) for formula in formulas]
    above = max(rise for _, rise in inks)
    below = max(ink.height - rise for ink, rise in inks)
    width = max(ink.width for ink, _ in inks) + 2 * MARGIN
    height = above + below + 2 * MARGIN
    sheets = [Image.new("RGB", (width, height), paper) for _ in inks]
    for sheet, (ink, rise) in zip(sheets, inks, strict=True):
        sheet.paste("black", (MARGIN, MARGIN + above - rise), ink)
    return sheets
