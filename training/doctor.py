"""Whether this install can train."""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from viver.jobs import control
from viver.ops.doctor_report import Finding

CANNOT_TRAIN = (
    "This install cannot train yet. In Viver's source folder, run "
    "`pip install '.[train]'`, and start Viver again. Files for verl can be written without it."
)


def _has_extra() -> bool:
    return all(find_spec(package) for package in ("torch", "trl", "peft"))


def worker_facts() -> dict[str, Any]:
    return {"can_train": _has_extra()}


def cannot_train() -> str:
    """Why no worker of the `gpu` queue can, or "". If there is no such worker, it goes by this process."""
    workers = [worker for worker in control.live_workers() if "gpu" in worker.queues]
    able = [worker.facts.get("can_train", True) for worker in workers] or [_has_extra()]
    return "" if any(able) else CANNOT_TRAIN


def findings() -> Iterator[Finding]:
    """Training is optional, so an install that cannot train has no problem."""
    return iter(())
