"""What the jobs that someone waits for have in common."""

import time
from typing import Any

from django.db import connection

from viver import text
from viver.errors import ViverError
from viver.jobs import control
from viver.models import Image, Job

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
    """The job once it is over, the time is up, or it turns out that no worker is there to run it.

    It looks often at first and less as time passes, so it adds about a twentieth to the wait.
    """
    started = check_at = time.monotonic()
    while job.is_active and (now := time.monotonic()) < started + seconds:
        if now >= check_at:
            if control.is_unattended(job):
                break
            check_at = now + WORKER_CHECK_SECONDS
        if not connection.in_atomic_block:
            connection.close()  # back to the pool, for the requests that do not wait
        time.sleep(min(max((now - started) / 10, QUICKEST_POLL_SECONDS), SLOWEST_POLL_SECONDS))
        with connection.cursor() as cursor:  # the ORM would take its time from the worker's cores
            cursor.execute("SELECT state FROM viver_job WHERE id = %s", [job.pk])
            [job.state] = cursor.fetchone()
    job.refresh_from_db()
    return job
