"""Asking about a prompt check by check, as OmniVerifier-C1 does. The score is the share that hold."""

import json
import re
from collections.abc import Sequence

from inference.verdicts import prompts, wording
from inference.verdicts.parsing import Check
from viver import text
from viver.errors import ViverError

MAX_CHECKS = 30
MAX_CHECK_CHARACTERS = 500
LONGEST_EXPLANATION = 300  # of a check's own reply, when several replies are joined

SPLIT = "Split this into short questions, one for each thing that must hold, and answer each from the image."
GIVEN = "Answer each of these checks from the image, in this order:"
FORMAT = (
    f"{prompts.FORMAT_MARK} as one JSON object:\n"
    '{"sub_questions": [{"id": 1, "question": "the check", "answer": "True" or "False", '
    '"explanation": "one sentence"}], "global_score": the share of the answers that are "True"}'
)

# A full stop or a comma inside a number, as in 1,000 or 2.5, ends no clause.
_BETWEEN_CLAUSES = re.compile(r"[.;,!]\s+(?:and\s+)?|\n|\s(?:and|with)\s+(?=an?\s|the\s)")


def checked(checks: Sequence[str]) -> list[str]:
    """The checks that are not blank, each on one line. Errors start in lower case, to follow a row."""
    kept = [" ".join(check.split()) for check in checks if check.strip()]
    if len(kept) > MAX_CHECKS:
        raise ViverError(f"the checklist has {len(kept):,} checks; the limit is {MAX_CHECKS}.")
    return [text.checked(check, "a check", limit=MAX_CHECK_CHARACTERS) for check in kept]


def question_for_all(question: str, checks: Sequence[str]) -> str:
    """One question for a model that writes JSON. Without `checks`, it splits the prompt itself."""
    numbered = [f"{number}. {check}" for number, check in enumerate(checks, 1)]
    instruction = "\n".join([GIVEN, *numbered]) if checks else SPLIT
    return f"{prompts.without_format(question)}\n\n{instruction}\n\n{FORMAT}"


def clauses(caption: str) -> list[str]:
    """A caption's checks, for a model too small to split it: "A dog with a hat" has two."""
    found = [clause.strip(" .") for clause in _BETWEEN_CLAUSES.split(caption)]
    found = [clause for clause in found if clause]
    if len(found) > MAX_CHECKS:
        return [*found[: MAX_CHECKS - 1], ", ".join(found[MAX_CHECKS - 1 :])]
    return found


def question_for_one(check: str, images: int) -> str:
    """For a model that says only yes or no. A check may be a question or a statement."""
    if check.endswith("?"):
        return f"{check} {prompts.YES_NO_FORMAT}"
    return wording.plainly(check, images)


def as_one_reply(checks: Sequence[Check]) -> str:
    """Answers that came one by one, in the shape of C1's reply, which the parser reads again."""
    rows = [
        {
            "id": number,
            "question": check.question,
            "answer": str(check.holds),
            "explanation": check.explanation[:LONGEST_EXPLANATION],
        }
        for number, check in enumerate(checks, 1)
    ]
    share = sum(check.holds for check in checks) / len(checks)
    return json.dumps({"sub_questions": rows, "global_score": share}, ensure_ascii=False)
