"""A score from one call: the probability of the verdict's token against its opposite's.

This is VQAScore (Lin et al. 2024), with the two probabilities scaled to add up to 1.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from inference.verdicts import parsing
from inference.verdicts.parsing import ReplyStyle

ALTERNATIVES = 10  # tokens whose probability a server or vLLM is asked for, at each place
MOST_TRIED = 8  # words at each end of a reply that are tried as its verdict

_MEANINGS = {"yes": True, "true": True, "no": False, "false": False}
_OPPOSITES = {"yes": "no", "no": "yes", "true": "false", "false": "true"}
# Tokenizers join a word to the space, quote or comma beside it. Some write that space as Ġ.
_VERDICT_WORD = re.compile(r"[\W_Ġ]{0,8}(yes|no|true|false)\W{0,8}", re.I)


class Token(NamedTuple):
    text: str
    logprob: float


def meaning(token: str) -> bool | None:
    """The verdict that a token spells, such as True for ` Yes`."""
    found = _VERDICT_WORD.fullmatch(token)
    return _MEANINGS.get(found[1].lower()) if found else None


def verdict_place(tokens: Sequence[str], style: ReplyStyle) -> int | None:
    """Which of a reply's tokens is its verdict: the one whose opposite would give the opposite verdict.

    So a "no" in the thinking or in the explanation is never taken for it.
    """
    answer = parsing.parse("".join(tokens), style=style).answer
    if answer is None:
        return None
    places = [place for place, token in enumerate(tokens) if meaning(token) == answer]
    for place in dict.fromkeys([*places[:MOST_TRIED], *places[-MOST_TRIED:]]):
        changed = [*tokens[:place], _opposite(tokens[place]), *tokens[place + 1 :]]
        if parsing.parse("".join(changed), style=style).answer == (not answer):
            return place
    return None


def _opposite(token: str) -> str:
    found = _VERDICT_WORD.fullmatch(token)
    assert found
    return token.replace(found[1], _OPPOSITES[found[1].lower()])


def of_true(listed: Sequence[Token]) -> float | None:
    """The score, from the likeliest tokens at the verdict's place.

    A verdict that is not listed gets the most probability that it could have, so that a short list never
    makes a model look more certain than it is. A list that leaves no room at all holds no real probabilities.
    """
    chances = [math.exp(min(token.logprob, 0)) for token in listed]
    by_verdict: dict[bool | None, list[float]] = {True: [], False: [], None: []}
    for token, chance in zip(listed, chances, strict=True):
        by_verdict[meaning(token.text)].append(chance)
    if chances == [1.0] or not (by_verdict[True] or by_verdict[False]):
        return None
    unlisted = max(0.0, min(*chances, 1 - sum(chances)))
    true = sum(by_verdict[True]) if by_verdict[True] else unlisted
    false = sum(by_verdict[False]) if by_verdict[False] else unlisted
    return true / (true + false) if true + false > 0 else None
