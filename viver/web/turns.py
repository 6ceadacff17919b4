"""Waiting for a model never holds a thread that a voter needs.

A web process works on `WORKING` requests at once. It has threads for `WAITING` more, which give up their
turn while they wait for a model. No more than that may wait, so the working threads are always there.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection

from viver.errors import Busy

WORKING = 8
WAITING = 128
THREADS = WORKING + WAITING

_turns = threading.Semaphore(WORKING)
_places_to_wait = threading.Semaphore(WAITING)
_thread = threading.local()


def taking_turns(application: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a WSGI application whose server has `THREADS` threads."""

    def in_turn(environ: dict[str, Any], start_response: Callable[..., Any]) -> Any:
        with _turns:
            _thread.has_turn = True
            try:
                return application(environ, start_response)
            finally:
                _thread.has_turn = False

    return in_turn


@contextmanager
def waiting() -> Iterator[None]:
    """Let other requests have this one's turn and its database connection. It may raise `Busy`."""
    if not _places_to_wait.acquire(blocking=False):
        raise Busy(f"{WAITING} requests are waiting for models already. Try again in a moment.")
    has_turn = getattr(_thread, "has_turn", False)
    if not connection.in_atomic_block:
        connection.close()
    if has_turn:
        _turns.release()
    try:
        yield
    finally:
        if has_turn:
            _turns.acquire()
        _places_to_wait.release()
