"""Background work. Postgres is the truth about a job; the broker only wakes a worker.

An app defines a `JobKind` in its `jobs` module and starts it with `create`.
"""

from viver.errors import JobFailure, TryLater
from viver.jobs.control import add_items, cancel, create, describe, find, resume, spend
from viver.jobs.kinds import Item, JobKind

__all__ = [
    "Item",
    "JobFailure",
    "JobKind",
    "TryLater",
    "add_items",
    "cancel",
    "create",
    "describe",
    "find",
    "resume",
    "spend",
]
