"""The errors that rules raise. Pages, the API and the command each present them in one place."""

import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches

KEY = re.compile(r"`([\w.-]+)`")


class ViverError(Exception):
    """Something the person can fix. The message says what, where and what to do.

    It names a field by its key in backticks. A page shows the field's label there, and a command its flag.
    """

    status = 400


class NotAllowed(ViverError):
    status = 403


class NotFound(ViverError):
    status = 404


class Conflict(ViverError):
    """The request was sound, but someone else got there first."""

    status = 409


class Busy(ViverError):
    """A queue is full. The caller is told to wait so many `seconds`."""

    status = 429
    seconds = 1


class ModelUnavailable(ViverError):
    status = 502


class NoWorker(ViverError):
    status = 503


class JobFailure(ViverError):
    """No item can succeed, as with a wrong API key: fail the whole job now."""


class TryLater(Exception):
    """A passing fault. The item waits `seconds`, or a growing delay, and is tried again."""

    def __init__(self, message: str, *, seconds: float | None = None) -> None:
        super().__init__(message)
        self.seconds = seconds


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to an error, naming the nearest choice if one is near."""
    near = get_close_matches(word[:200], list(choices), n=1)
    return f' Did you mean "{near[0]}"?' if near else ""


def renamed(message: str, name_of: Callable[[str], str | None]) -> str:
    """The message with each `key` under the name that its reader knows, where there is one."""
    return KEY.sub(lambda found: name_of(found[1]) or found[0], message)
