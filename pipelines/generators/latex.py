"""Pairs in which a rendered formula does, or does not, match its LaTeX source."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from PIL import Image

from annotation.samples.content import Problem
from pipelines.generators.interface import DIFFICULTIES, Generator, Half, Order, Pair, Source, pick, require
from pipelines.generators.scenes import formulas
from pipelines.generators.scenes.drawing import difference, tint
from pipelines.user_data import formula_lists
from pipelines.user_data.files import Files

# Symbols that are easily taken for each other, and can be told apart. So v and \nu are not among them.
_FAMILIES = r"""
    + - \pm; = \leq \geq \approx \neq; < >; \times \cdot \div; \sum \prod; \sin \cos \tan; \log \exp;
    \hat \bar \vec \tilde; \cup \cap; i j; m n h; b d; p q g; x y z; s c r; u \mu; f t k; a \alpha;
    B \beta; M N; P R F T; C G; \phi \psi \theta; \rho \sigma \delta; \eta \gamma \tau \lambda;
    0 6 9; 1 7 4; 2 5; 3 8
"""
LOOK_ALIKES = [family.split() for family in _FAMILIES.split(";")]
KINDS = [list("0123456789"), formulas.LETTERS]  # An easy pair swaps any digit or letter for another.
MIN_CHANGED_PIXELS = 20
EXPERT_LINES = 20


class Edit(NamedTuple):
    start: int  # of the tokens that it replaces
    end: int
    new: str


class Latex(Generator):
    task = "latex"
    summary = "LaTeX beside a rendering that may differ in one symbol, index or structure."
    variants = ("symbol", "index", "structure")
    difficulties = DIFFICULTIES
    takes = "A .txt or .tex file with one formula on each line."

    def draw(self, order: Order) -> Pair:
        if order.is_expert:
            return _compare_lines(order, [formulas.invent(order.rng, 11, 2) for _ in range(EXPERT_LINES)])
        terms, depth = order.by_difficulty((2, 1), (3, 1), (4, 2))
        return _compare(order, formulas.invent(order.rng, terms, depth))

    def read(self, files: Files) -> Iterable[Source | Problem]:
        return formula_lists.read(files)

    def draw_from(self, order: Order, data: Any, files: Files) -> Pair:
        return _compare(order, data)


def _two_readings(order: Order, formula: str) -> tuple[str, str, str]:
    """The formula of the source, that of the false image, and words that say how they differ."""
    rng = order.rng
    tokens = formulas.tokens(formula)
    edits = _restructurings(tokens) if order.variant == "structure" else _substitutions(order, tokens)
    start, end, new = pick(rng, list(edits), f"it has no {order.variant} that can be changed.")
    in_source, in_image = order.either_way(_join(*tokens[start:end]), new)
    source = _join(*tokens[:start], in_source, *tokens[end:])
    drawn = _join(*tokens[:start], in_image, *tokens[end:])
    wanted = _quoted(tokens, start, end, in_source)
    found = _quoted(tokens, start, end, in_image)
    return source, drawn, f"Where the source has {wanted}, the image shows {found}."


def _compare(order: Order, formula: str) -> Pair:
    source, drawn, why = _two_readings(order, formula)
    size = order.rng.randint(34, 44)
    paper = tint(order.rng, order.rng.uniform(0.96, 1))
    true, false = formulas.pictures([source, drawn], size, paper)
    return _pair(source, true, false, why)


def _compare_lines(order: Order, lines: list[str]) -> Pair:
    """Many formulas, one of which differs."""
    rng = order.rng
    at = rng.randrange(len(lines))
    lines[at], drawn, why = _two_readings(order, lines[at])
    size = rng.randint(26, 28)
    paper = tint(rng, rng.uniform(0.96, 1))
    above, below = (
        [formulas.pictures([line], size, paper)[0] for line in part] for part in (lines[:at], lines[at + 1 :])
    )
    changed = formulas.pictures([lines[at], drawn], size, paper)
    true, false = (formulas.stacked([*above, line, *below], paper) for line in changed)
    source = "\\begin{aligned}\n& " + " \\\\\n& ".join(lines) + "\n\\end{aligned}"
    return _pair(source, true, false, f"Line {at + 1} differs. {why}")


def _pair(source: str, true: Image.Image, false: Image.Image, why: str) -> Pair:
    area, region = difference(true, false)
    require(area >= MIN_CHANGED_PIXELS, "a change to it cannot be seen.")
    return Pair(Half(source, [true]), Half(source, [false]), why, [region])


def _join(*parts: str) -> str:
    """Join parts of a formula, with a space wherever a command would run into a letter."""
    joined = ""
    for part in parts:
        if part[:1].isalpha() and re.search(r"\\[a-zA-Z]+$", joined):
            joined += " "
        joined += part
    return joined


def _quoted(tokens: list[str], start: int, end: int, middle: str) -> str:
    """The edited part with the rest of its word. A symbol that stands alone comes with its neighbours."""
    before = "".join(tokens[:start])
    after = "".join(tokens[end:])
    left = before.rpartition(" ")[2]
    right = after.partition(" ")[0]
    if end - start == 1 and not left and not right:
        left = " ".join(before.split(" ")[-2:])
        right = " ".join(after.split(" ")[:2])
    return f"“{_join(left, middle, right).strip()}”"


def _token(tokens: list[str], at: int) -> str | None:
    return tokens[at] if at < len(tokens) else None


def _skip_spaces(tokens: list[str], at: int) -> int:
    """The position of the first token, from `at` on, that is not a space."""
    return next((place for place in range(at, len(tokens)) if tokens[place] != " "), len(tokens))


def _group_end(tokens: list[str], at: int) -> int:
    """The position just after the token or, if it opens a bracket, after the one that closes it."""
    opening = _token(tokens, at)
    if opening not in ("{", "("):
        return at + 1
    closing = "}" if opening == "{" else ")"
    depth = 0
    for place in range(at, len(tokens)):
        if tokens[place] == opening:
            depth += 1
        elif tokens[place] == closing:
            depth -= 1
        if depth == 0:
            return place + 1
    return at + 1


def _substitutions(order: Order, tokens: list[str]) -> Iterator[Edit]:
    """One symbol replaced by another. The variant "index" edits indices and powers, and "symbol" the rest."""
    in_index: set[int] = set()
    for at, token in enumerate(tokens):
        if token in ("_", "^"):
            first = _skip_spaces(tokens, at + 1)
            in_index.update(range(first, _group_end(tokens, first)))
    families = order.by_difficulty(KINDS, LOOK_ALIKES, LOOK_ALIKES)
    for at, token in enumerate(tokens):
        if (at in in_index) != (order.variant == "index"):
            continue
        others = []
        for family in families:
            if token in family:
                others += [symbol for symbol in family if symbol != token]
        if others:
            yield Edit(at, at + 1, order.rng.choice(others))


def _restructurings(tokens: list[str]) -> Iterator[Edit]:
    for at, token in enumerate(tokens):
        if token in (r"\frac", r"\dfrac"):
            edit = _inverted_fraction(tokens, at)
        elif token == "_":
            edit = _index_as_power(tokens, at)
        elif token in ("(", r"\sqrt"):
            edit = _last_term_moved_out(tokens, at)
        else:
            continue
        if edit:
            yield edit


def _inverted_fraction(tokens: list[str], at: int) -> Edit | None:
    top = _skip_spaces(tokens, at + 1)
    top_end = _group_end(tokens, top)
    bottom = _skip_spaces(tokens, top_end)
    if _token(tokens, top) != "{" or _token(tokens, bottom) != "{":
        return None
    bottom_end = _group_end(tokens, bottom)
    return Edit(at, bottom_end, _join(tokens[at], *tokens[bottom:bottom_end], *tokens[top:top_end]))


def _index_as_power(tokens: list[str], at: int) -> Edit | None:
    """Only for the braced index of a letter that has no power yet."""
    first = _skip_spaces(tokens, at + 1)
    end = _group_end(tokens, first)
    follows_letter = "".join(tokens[:at]).rstrip()[-1:].isalpha()
    has_power = _token(tokens, _skip_spaces(tokens, end)) == "^"
    if _token(tokens, first) != "{" or has_power or not follows_letter:
        return None
    return Edit(at - 1, end, _join(tokens[at - 1], "^", *tokens[first:end]))


def _last_term_moved_out(tokens: list[str], at: int) -> Edit | None:
    """A bracket or a root closes before its last term: (a + b) becomes (a) + b."""
    opening = at
    if tokens[at] == r"\sqrt":
        opening = _skip_spaces(tokens, at + 1)
        if _token(tokens, opening) != "{":
            return None
    end = _group_end(tokens, opening)
    closing = end - 1
    first_term = _skip_spaces(tokens, opening + 1)
    last_sign = None
    place = opening + 1
    while place < closing:
        if tokens[place] in ("+", "-") and place > first_term:
            last_sign = place
        place = _group_end(tokens, place)
    if last_sign is None or r"\right" in tokens[opening:end]:
        return None
    kept = _join(*tokens[at:last_sign]).rstrip()
    moved = _join(*tokens[last_sign:closing])
    has_script_after = _token(tokens, _skip_spaces(tokens, end)) in ("^", "_")
    if has_script_after and ("^" in moved or "_" in moved):  # The term might end up with two powers.
        return None
    return Edit(at, end, f"{kept}{tokens[closing]} {moved}")
