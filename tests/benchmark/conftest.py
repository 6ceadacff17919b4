from contextlib import ExitStack

import pytest

from tests.support.chat_server import ChatServer


@pytest.fixture
def serve(monkeypatch):
    """Starts chat servers. Retries come at once."""
    monkeypatch.setattr("viver.jobs.runner.FIRST_RETRY_SECONDS", 0)
    monkeypatch.setattr("viver.jobs.runner.IDLE_SECONDS", 0.01)
    with ExitStack() as stack:
        yield lambda *script, **options: stack.enter_context(ChatServer(*script, **options))
