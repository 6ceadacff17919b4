"""The words that tell a verifier how to reply."""

# ViVerBench's questions end in format instructions that begin with these words, and so do ours.
FORMAT_MARK = "Provide your evaluation"

JSON_FORMAT = (
    f"{FORMAT_MARK} as one JSON object:\n"
    '{"answer": true/false, "explanation": "if the answer is false, the main error in one sentence"}'
)


def without_format(question: str) -> str:
    """A question as people and judges read it: without its closing format instructions."""
    body, mark, _ = question.rpartition(FORMAT_MARK)
    return (body if mark else question).strip()
