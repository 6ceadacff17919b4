"""Text-to-image suites, read from their published files and scored by their own protocols."""

from collections.abc import Sequence

from pipelines.scaling.suites.protocols.geneval import GenEval
from pipelines.scaling.suites.protocols.interface import Case, Reader, Suite
from pipelines.scaling.suites.protocols.own_prompts import OwnPrompts
from pipelines.scaling.suites.protocols.reasonbench import ReasonBench
from viver.errors import ViverError

PUBLISHED = (GenEval(), ReasonBench())
SUITES: dict[str, Suite] = {suite.name: suite for suite in (*PUBLISHED, OwnPrompts())}


def load(names: Sequence[str], read: Reader) -> tuple[Suite, list[Case]]:
    """Whichever suite these files are."""
    found = []
    for suite in PUBLISHED:
        if cases := suite.load(names, read):
            found.append((suite, cases))
    own = SUITES[OwnPrompts.name]
    if not found and (cases := own.load(names, read)):
        return own, cases
    if len(found) != 1:
        raise ViverError(
            "Give one suite's files: Geneval++.jsonl, or T2I-ReasonBench's folders prompts and "
            "deepseek_evaluation_qs. Or give one file of your own prompts: text with one a line, or a table."
        )
    return found[0]
