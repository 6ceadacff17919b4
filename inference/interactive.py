"""Helpers for the jobs that someone waits for: looking up their images, and waiting for their end."""

import time
from contextlib import suppress
from typing import Any

from django.db import connection

from viver import text
from viver.errors import Busy, ViverError
from viver.jobs import control
from viver.models import Image, Job
from viver.web import turns

QUICKEST_POLL_SECONDS = 0.01
SLOWEST_POLL_SECONDS = 0.25
WORKER_CHECK_SECONDS = 1


def stored_image(digest: str) -> dict[str, Any]:
    """An image of the store, as a job's parameters keep it."""
    shown = text.cleaned(digest[:65])
    if image := Image.objects.filter(pk=shown).first():
        return {"id": image.digest, "width": image.width, "height": image.height}
    raise ViverError(
        f'There is no image "{shown}". Upload it to /api/v1/images and give the id in the reply.'
    )


def wait(job: Job, seconds: float) -> Job:
    """The job once it is over or the time is up. With no worker or no room to wait, it comes at once."""
    with suppress(Busy), turns.waiting():
        _poll(job, seconds)
    job.refresh_from_db()
    return job


def _poll(job: Job, seconds: float) -> None:
    """Often at first and less as time passes, so that it adds about a twentieth to the wait."""
    started = time.monotonic()
    next_worker_check = started
    while job.is_active:
        now = time.monotonic()
        if now >= started + seconds:
            break
        if now >= next_worker_check:
            if control.is_unattended(job):
                break
            next_worker_check = now + WORKER_CHECK_SECONDS
        if not connection.in_atomic_block:
            connection.close()  # gives it back to the pool, for other requests to use meanwhile
        pause = (now - started) / 10
        time.sleep(min(max(pause, QUICKEST_POLL_SECONDS), SLOWEST_POLL_SECONDS))
        job.refresh_from_db(fields=["state"])
