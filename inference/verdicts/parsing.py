"""Reading a verdict out of a model's reply. A reply that holds none is unparsed, never guessed.

Replies are hostile input, so every pattern here takes time in proportion to the text. The reward
that is exported to verl joins this file with the two that it imports, so it imports names, not modules.
"""

import json
import re
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, get_args

from inference.verdicts.boxes import Box
from inference.verdicts.thinking import split_off_thinking
from viver.text import cleaned

Parser = Literal["standard", "official"]
ReplyStyle = Literal["json", "yes-no"]

PARSERS: tuple[Parser, ...] = get_args(Parser)
MAX_REGIONS = 100

CUT_OFF = "The reply was cut off before its verdict. Raise the model's max tokens."
ONLY_REASONING = "The reply is empty and only its reasoning has text. Check the server's reasoning parser."
EMPTY = "The reply is empty."
NO_JSON = 'The reply has no "answer" of true or false. If this model writes no JSON, try the yes-no style.'
NO_WORD = "The reply does not begin with yes or no."
NO_MATCH = 'The reply has no "answer": true or "answer": false in the exact form that the authors read.'
BAD_CHECKS = "The reply's checklist is unfinished, or has a check with no answer."


def as_failed(check: str) -> str:
    """How an explanation names a check that does not hold, whether a model or a voter found that."""
    return f'Failed: "{check}"'


@dataclass(frozen=True)
class Check:
    """One question of a checklist, answered."""

    question: str
    holds: bool
    explanation: str = ""


@dataclass(frozen=True)
class Verdict:
    answer: bool | None = None  # None for an unparsed reply
    explanation: str = ""
    edit_prompt: str = ""
    regions: tuple[Box, ...] = ()  # x1, y1, x2, y2; `verifier.read` turns them into pixels
    problem: str = ""  # why there is no answer, and what to try
    score: float | None = None  # the belief, from 0 to 1, that the answer is true
    checks: tuple[Check, ...] = ()


def parse(
    text: str,
    *,
    parser: Parser = "standard",
    style: ReplyStyle = "json",
    cut_off: bool = False,
    reasoning: str = "",
    extent: tuple[int, int] = (1000, 1000),
    y_first: bool = False,
) -> Verdict:
    """The verdict in `text`.

    `cut_off` says that the server ended the reply early, and `reasoning` is thinking that came in
    a field of its own. The `official` parser ignores both, and the style, like the ViVerBench authors'.
    Regions are in the units in which the image measures `extent`. With `y_first`, they were written as
    y1, x1, y2, x2.
    """
    if parser == "official":
        return _official(text, extent, y_first)
    final, has_thought = split_off_thinking(text)
    if final is None:
        return Verdict(problem=CUT_OFF)
    if not final.strip():
        if cut_off:
            return Verdict(problem=CUT_OFF)
        if reasoning.strip() and not has_thought:
            return Verdict(problem=ONLY_REASONING)
        return Verdict(problem=EMPTY)
    if style == "yes-no" and (verdict := _first_word(final)):
        return verdict
    found = _last_object(final)
    if found.is_checklist:
        if cut_off and not (found.closed and (has_thought or reasoning.strip())):
            return Verdict(problem=CUT_OFF)
        return found.checklist_verdict(extent, y_first)
    if found.answer is None:
        if cut_off:
            return Verdict(problem=CUT_OFF)
        return Verdict(problem=NO_WORD if style == "yes-no" else NO_JSON)
    # A chat template may have written the opening tag, so a cut-off reply with no tags may be all
    # thinking. It counts only if it is one JSON object, cut in the middle.
    is_one_object = not found.closed and _FENCE.fullmatch(final[: found.start])
    if cut_off and not (has_thought or reasoning.strip() or is_one_object):
        return Verdict(problem=CUT_OFF)
    return found.verdict(extent, y_first)


_ANY_VERDICT = re.compile(r"""\banswer["']?\s*+:\s*+["']?(?:true|false)\b""", re.I)


def count_verdicts(text: str) -> int:
    """How many verdicts follow the thinking. `parse` takes the last."""
    final, _ = split_off_thinking(text)
    if final is None:
        return 0
    return len(_ANY_VERDICT.findall(final))


_OFFICIAL = re.compile(r'"answer"\s*+:\s*+(true|false)')


def _official(text: str, extent: tuple[int, int], y_first: bool) -> Verdict:
    piece = text.split("</think>", 2)[1] if "</think>" in text else text
    if match := _OFFICIAL.search(piece):
        return replace(_last_object(piece).verdict(extent, y_first), answer=match[1] == "true")
    return Verdict(problem=NO_MATCH)


# The rest of "true/false" or "yes or no", where a model repeats the format and does not answer.
_OR_THE_OTHER = r"""["']?\s*+(?:/|\||or\b)\s*+["']?(?:true|false|yes|no)\b"""
_FIRST_WORD = re.compile(
    rf"""[\s*_`"'#>]*+ (?:answer[\s*_]*+:[\s*_`"']*+)?
    (?P<word>yes|no|true|false) (?!{_OR_THE_OTHER})
    (?: [*_`"']*+ [ \t]*+ (?:[.,;:!\n\r–—(]|-\s|\Z) | \s(?=(?:it|the|there|this|they|that)\b)
      | (?<=yes)\s )""",
    re.I | re.X | re.A,
)


def _first_word(text: str) -> Verdict | None:
    """`No, the cup is white.` is an answer; `No one can tell` and `Yes or no?` are not."""
    if match := _FIRST_WORD.match(text):
        return Verdict(match["word"].lower() in ("yes", "true"), cleaned(text[match.end() :].strip()))
    return None


_FENCE = re.compile(r"\s*+(?:```\w*+\s*+)?")
_TOKEN = re.compile(
    r"""(?P<brace>[{}])
    | (?: (?P<quote>["'])(?P<key>\w{1,60})(?P=quote) | (?<=[{,])\s*+(?P<bare_key>\w{1,60}) ) \s*+:\s*+""",
    re.X,
)
_ECHO = re.compile(rf"""["']?(?:true|false){_OR_THE_OTHER}""", re.I)
_TRUTH = re.compile(r"""(["']?)(true|false)\b\1""", re.I | re.A)
# Qwen2-VL writes <|box_start|>(x1,y1),(x2,y2), InternVL <box>[[x1, y1, x2, y2]], and GLM any brackets.
_NUMBERS = re.compile(r"""["']?(?:<\|box_start\|>|<box>)?[\[(][-+\d\s.,\[\]()]*+""")
_STRING = re.compile(r""" "(?:\\.|[^\\"\n])*+"? | '(?:\\.|[^\\'\n{])*+'? """, re.X)
# Models leave quotes unescaped in their sentences. So a sentence ends only at a quote that is followed
# by more JSON, at the start of another verdict, or at the end of the text.
_SENTENCE = re.compile(
    r"""(?P<quote>["']) (?P<words>(?:\\.|[^\\])*?)
    (?: (?P=quote) (?= [ \t]*+ ,? [ \t]*+
                       (?: [}\r\n] | \Z | ``` | // | (?:["'][^"'\n]{0,60}["']|\w{1,60})\s*+: ))
      | (?= \{ \s*+ (?P=quote)answer(?P=quote) )
      | \\?\Z )""",
    re.X | re.S,
)
_NUMBER = r"\s*+([-+]?\d{1,9}+(?:\.\d*+)?)\s*+"
_BETWEEN_CORNERS = r"(?:,|[\])]\s*+,\s*+[\[(])"
_BOX = re.compile(rf"[\[(]{_NUMBER},{_NUMBER}{_BETWEEN_CORNERS}{_NUMBER},{_NUMBER},?\s*+[\])]")
_YES_OR_NO = re.compile(r"""(["']?)(yes|no)\b\1""", re.I | re.A)
_WORD_KEYS = ("explanation", "edit_prompt", "question")
_BOX_KEYS = ("bbox", "bbox_2d", "bboxes", "box", "boxes", "regions", "box_2d")
_GOOGLES_KEY = "box_2d"  # always y1, x1, y2, x2 from 0 to 1000, whatever Gemini or Gemma was asked for


class _WrittenBox(NamedTuple):
    key: str
    numbers: Box

    def in_units(self, extent: tuple[int, int], y_first: bool) -> Box:
        if self.key == _GOOGLES_KEY:
            y1, x1, y2, x2 = self.numbers
            width, height = extent
            return (x1 * width / 1000, y1 * height / 1000, x2 * width / 1000, y2 * height / 1000)
        if y_first:
            y1, x1, y2, x2 = self.numbers
            return (x1, y1, x2, y2)
        return self.numbers


@dataclass
class _Object:
    """What lies between a pair of braces."""

    start: int = 0
    closed: bool = False
    answered_at: int = -1
    answer: bool | None = None
    words: dict[str, str] = field(default_factory=dict)
    boxes: list[_WrittenBox] = field(default_factory=list)
    is_checklist: bool = False  # whether it has "sub_questions", as OmniVerifier-C1 writes them
    is_check: bool = False  # whether it is one of those
    checks: list["_Object"] = field(default_factory=list)

    def read_value(self, key: str, text: str, start: int) -> int:
        """Read the value of `key`, which begins at `start`. Gives the place to go on from."""
        if key == "answer" and not _ECHO.match(text, start):
            truth = _TRUTH.match(text, start)
            if self.is_check and not truth:
                truth = _YES_OR_NO.match(text, start)
            self.answered_at = start
            self.answer = truth[2].lower() in ("true", "yes") if truth else None
        elif key == "sub_questions":
            self.is_checklist = True
            self.answered_at = start
        elif key in _BOX_KEYS and (numbers := _NUMBERS.match(text, start)):
            found = _BOX.findall(numbers[0])
            boxes = [(float(a), float(b), float(c), float(d)) for a, b, c, d in found]
            self.add_boxes([_WrittenBox(key, box) for box in boxes])
            return numbers.end()
        elif key in _WORD_KEYS and (sentence := _SENTENCE.match(text, start)):
            self.words[key] = sentence["words"]
            return sentence.end()
        string = _STRING.match(text, start)
        return string.end() if string else start

    def add_boxes(self, boxes: list[_WrittenBox]) -> None:
        self.boxes += boxes[: MAX_REGIONS - len(self.boxes)]

    def verdict(self, extent: tuple[int, int], y_first: bool) -> Verdict:
        return Verdict(
            answer=self.answer,
            explanation=_unescaped(self.words.get("explanation", "")),
            edit_prompt=_unescaped(self.words.get("edit_prompt", "")),
            regions=tuple(box.in_units(extent, y_first) for box in self.boxes),
        )

    def checklist_verdict(self, extent: tuple[int, int], y_first: bool) -> Verdict:
        """True if every check holds, unless it has an answer of its own. Its own arithmetic is not used."""
        own = self.verdict(extent, y_first)
        if not self.closed or not self.checks or any(check.answer is None for check in self.checks):
            return own if own.answer is not None else Verdict(problem=BAD_CHECKS)
        checks = tuple(check.as_check() for check in self.checks)
        failed = [check for check in checks if not check.holds]
        reasons = [f"{as_failed(check.question)} {check.explanation}".strip() for check in failed]
        return replace(
            own,
            answer=not failed if own.answer is None else own.answer,
            explanation=own.explanation or " ".join(reasons),
            score=(len(checks) - len(failed)) / len(checks),
            checks=checks,
        )

    def as_check(self) -> Check:
        question = _unescaped(self.words.get("question", ""))
        return Check(question, bool(self.answer), _unescaped(self.words.get("explanation", "")))


def _last_object(text: str) -> _Object:
    """The last object that has an "answer". One that encloses others ends after them, and so wins."""
    last = _Object()
    # The text outside all braces counts as an object too, for a verdict that is written without them.
    unclosed = [_Object(closed=True)]
    place = 0
    while token := _TOKEN.search(text, place):
        place = token.end()
        inside_braces = len(unclosed) > 1
        if token["brace"] == "{":
            unclosed.append(_Object(token.start(), is_check=unclosed[-1].is_checklist))
        elif token["brace"] == "}" and inside_braces:
            ended = unclosed.pop()
            ended.closed = True
            if ended.is_check and (ended.answered_at >= 0 or "question" in ended.words):
                unclosed[-1].checks.append(ended)
            elif ended.answered_at >= 0:
                last = ended
            else:
                unclosed[-1].add_boxes(ended.boxes)
        elif token["key"]:
            place = unclosed[-1].read_value(token["key"].lower(), text, place)
        elif token["bare_key"] and inside_braces:
            place = unclosed[-1].read_value(token["bare_key"].lower(), text, place)
    candidates = [found for found in (last, *unclosed) if not found.is_check]
    return max(candidates, key=lambda found: found.answered_at)


_ESCAPES = re.compile(r"""(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])++|\\'""")


def _unescaped(words: str) -> str:
    """JSON's escapes undone. Others stay, as in the LaTeX of `\\alpha`."""

    def unescape(match: re.Match[str]) -> str:
        if match[0] == "\\'":
            return "'"
        return str(json.loads(f'"{match[0]}"'))

    return cleaned(_ESCAPES.sub(unescape, words).strip())
