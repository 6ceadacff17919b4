import pytest

from tests.support.people import client_for
from tests.support.pictures import png
from tests.support.rewards import encoded, reward_worker


@pytest.fixture(autouse=True)
def _retries_come_at_once(monkeypatch):
    monkeypatch.setattr("inference.calling.busy_server._growing_wait", lambda state: 0)


@pytest.fixture
def ask(transactional_db, admin):
    """Posts prompts to /reward for the model `m`, each with a small picture."""

    def post(*prompts, by=admin, **more):
        items = [
            {"prompt": prompt, "images": [encoded(png(number))]} for number, prompt in enumerate(prompts)
        ]
        return client_for(by).post("/api/v1/reward", {"model": "m", "items": items} | more)

    with reward_worker():
        yield post
