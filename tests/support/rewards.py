"""The worker's side of rewards, run in the test's own process. The images still pass through the broker."""

import base64
from contextlib import contextmanager
from datetime import timedelta
from unittest import mock

from django.utils import timezone

from pipelines.rewards import relay
from viver.models import Worker


def encoded(file):
    return base64.b64encode(file).decode()


@contextmanager
def reward_worker():
    tomorrow = timezone.now() + timedelta(days=1)  # It has no heartbeat, and must outlast a slow test.
    Worker.objects.update_or_create(name="rewards", defaults={"queues": ["cpu"], "seen_at": tomorrow})
    deliver = mock.Mock()
    deliver.send_task = lambda name, arguments, **options: relay._serve(*arguments)
    with mock.patch.object(relay, "app", deliver):
        yield
