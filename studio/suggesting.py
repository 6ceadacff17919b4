"""Asking a model for prompts, and reading its reply."""

import json
import re
from contextlib import suppress

from annotation.tasks import Task
from viver import text

WANTED = 3
LONGEST = 2_000


def question(task: Task, true_prompt: str | None) -> str:
    """For prompts that the image matches or, given one that it does, for near misses of it."""
    about = f'Someone will see these images with a prompt and be asked: "{task.ask}"'
    if true_prompt is None:
        return (
            f"{about} Write {WANTED} one-sentence prompts for which the answer is clearly yes, each naming "
            'a detail that takes a close look. Reply with a JSON list of {"prompt": "..."}.'
        )
    return (
        f"{about} The answer is yes for this prompt:\n\n<prompt>\n{true_prompt}\n</prompt>\n\n"
        f"Write {WANTED} versions for which it is clearly no. In each, change one fact that takes a close "
        "look, keep every other word, and use no negation. Reply with a JSON list of "
        '{"prompt": "...", "explanation": "what the image shows instead"}.'
    )


def read(reply: str) -> list[dict[str, str]]:
    """The suggestions in a JSON list or, from a model that writes none, one a line."""
    reply = reply.rpartition("</think>")[2]
    items: list[object] = [
        re.sub(r"^\s*(?:[-*•]|\d+[.)])\s+", "", line).strip(' "')
        for line in reply.splitlines()
        if not re.search(r'^\s*(?:```|[\[\]{}]|"\w+":)|:\s*$', line)
    ]
    with suppress(ValueError, RecursionError):
        items = json.loads(reply[reply.index("[") : reply.rindex("]") + 1])
    found = {}
    for item in items:
        fields = item if isinstance(item, dict) else {"prompt": item}
        prompt, why = (_words(fields.get(name)) for name in ("prompt", "explanation"))
        if prompt:
            found[prompt] = {"prompt": prompt, "explanation": why}
    return list(found.values())[:WANTED]


def _words(value: object) -> str:
    return text.cleaned(value.strip()[:LONGEST]) if isinstance(value, str) else ""
