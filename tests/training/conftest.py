import shutil
import sys
from pathlib import Path

import pytest

from tests.training.sizes import LAPTOP, SMOLVLM
from training.trainings import local_process, needs
from viver.home import Home


@pytest.fixture(autouse=True)
def _own_folders():
    """Ids begin again in each new database."""
    yield
    shutil.rmtree(Home.current().path / "training", ignore_errors=True)


@pytest.fixture
def stand_in(transactional_db, serve, monkeypatch):
    script = str(Path(__file__).with_name("stand_in.py"))
    monkeypatch.setattr(
        local_process, "command", lambda folder, config: [sys.executable, script, str(folder.path)]
    )
    monkeypatch.setattr(local_process, "PACKAGES", ())
    monkeypatch.setattr(local_process, "estimate", lambda config: needs.estimate(config, SMOLVLM, LAPTOP))
    monkeypatch.setattr(local_process, "POLL_SECONDS", 0.02)
