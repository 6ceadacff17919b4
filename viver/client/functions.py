"""Scoring a user's own function on a release. The server gets each reply as it is made."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from tqdm.auto import tqdm

from viver.client.connection import Connection
from viver.client.results import Sample, Score

Verifier = Callable[[Sample], bool | float | str | None]


def evaluate(
    connection: Connection,
    path: str,
    samples: Sequence[Sample],
    verifier: Verifier,
    *,
    name: str,
    fresh: bool,
    progress: bool,
) -> Score:
    """`path` is the release's."""
    run = connection.call("POST", f"{path}/runs/open", json={"name": name, "new": fresh})
    missing = set(run["missing"])
    left = [sample for sample in samples if sample.id in missing]
    replies = f"/runs/{run['id']}/replies"
    for sample in tqdm(
        left, name, len(samples), initial=len(samples) - len(left), disable=not progress, delay=1, leave=False
    ):
        started = time.monotonic()
        reply = _as_reply(verifier(sample), sample)
        connection.call("POST", replies, json={"replies": [reply | {"seconds": time.monotonic() - started}]})
    return Score.of_run(connection.call("POST", replies, json={"replies": [], "finish": True})["score"])


def _as_reply(given: Any, sample: Sample) -> dict[str, Any]:
    if hasattr(given, "item"):  # a number or a bool of NumPy's or torch's
        given = given.item()
    if given is None:
        return {"id": sample.id}
    if isinstance(given, bool):
        return {"id": sample.id, "answer": given}
    if isinstance(given, str):
        return {"id": sample.id, "output": given}
    if isinstance(given, int | float) and 0 <= given <= 1:
        return {"id": sample.id, "score": float(given)}
    raise ValueError(
        f'For the sample "{sample.id}", the verifier gave {given!r:.80}. '
        "It must give a bool, a score from 0 to 1, a reply's text, or None."
    )
