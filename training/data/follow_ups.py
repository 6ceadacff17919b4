"""The examples that OmniVerifier-M1's and C1's rewards add to the paper's."""

from benchmark.models import Entry
from inference import verifier
from inference.verdicts import checklists, parsing, prompts
from training.config import Config
from training.data.examples import Example
from viver.errors import ViverError

SCORE_FIELD = "global_score"  # in a sample's meta, as C1 calls it
FIND_THE_ERROR = (
    f"The answer is false. Find the error. {prompts.FORMAT_MARK} as one JSON object:\n"
    '{"answer": false, "bbox": [x1, y1, x2, y2]}\n'
    f"The box is around the error. {prompts.BOX_UNITS['0-1000']}"
)
LACKING = {
    "joint": "false samples with regions",
    "decoupled": "false samples with regions",
    "graded": f"samples with a checklist, or with {SCORE_FIELD} in their meta",
}


def with_goal(config: Config, example: Example) -> Example:
    """Under the joint reward, a false sample that has a region earns only with the right box."""
    if config.reward == "joint" and example.regions and not example.answer:
        return example._replace(goal="joint")
    return example


def second_example(config: Config, entry: Entry, first: Example) -> Example | None:
    """Another question about the same sample: where its error is, or how many of its checks hold."""
    if config.reward == "decoupled" and first.regions and not first.answer:
        question = f"{prompts.without_format(entry.question)}\n\n{FIND_THE_ERROR}"
        second = first._replace(goal="box")
    elif config.reward == "graded" and (score := _true_score(entry)) is not None:
        question = checklists.question_for_all(entry.question, entry.checklist)
        second = first._replace(goal="score", score=score)
    else:
        return None
    return second._replace(text=verifier.request(config.spec(config.base), question, []).text)


def _true_score(entry: Entry) -> float | None:
    """Without one in its meta, it is counted from the checks that the explanation names as failed."""
    given = entry.meta.get(SCORE_FIELD)
    if given is not None:
        try:
            score = float(given)
        except (TypeError, ValueError):
            score = -1
        if not 0 <= score <= 1:
            raise ViverError(f'The {SCORE_FIELD} of the sample "{entry.key}" is not a number from 0 to 1.')
        return score
    failed = sum(parsing.as_failed(check) in entry.explanation for check in entry.checklist)
    if not entry.checklist or not (entry.answer or failed):
        return None
    return 1.0 if entry.answer else 1 - failed / len(entry.checklist)


def require_some(config: Config, train: list[Example]) -> None:
    if config.reward != "verdict" and all(example.goal == "verdict" for example in train):
        raise ViverError(f'reward = "{config.reward}" needs {LACKING[config.reward]}, and the data has none.')
