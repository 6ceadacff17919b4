"""The Celery app. Its messages wake a worker for a job, or bring it a click or rewards to answer."""

from functools import cache
from typing import Any

import redis
from celery import Celery
from kombu.pools import producers

app = Celery("viver")
app.config_from_object("django.conf:settings", namespace="CELERY")


def producer() -> Any:
    """A pooled link to the broker, for a `with` block. It fails at once if the broker is away."""
    broker = app.connection_for_write(connect_timeout=2, transport_options={"max_retries": 0})
    return producers[broker].acquire(block=True)


@cache
def broker_client() -> Any:
    """A client of the broker itself, for what is too large or too brief for a message. Threads share it."""
    with app.connection_for_write(connect_timeout=2, transport_options={"max_retries": 0}) as connection:
        channel: Any = connection.default_channel
        pool = channel.pool
        return redis.Redis(
            connection_pool=redis.ConnectionPool(pool.connection_class, 1000, **pool.connection_kwargs)
        )
