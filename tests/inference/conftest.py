from contextlib import ExitStack

import pytest

from tests.support.chat_server import ChatServer


@pytest.fixture
def serve():
    """Starts chat servers that stop with the test."""
    with ExitStack() as stack:
        yield lambda *script, **options: stack.enter_context(ChatServer(*script, **options))
