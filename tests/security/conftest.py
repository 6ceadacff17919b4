import pytest

from viver import accounts

PASSWORD = "a long password"


@pytest.fixture
def ada(db):
    return accounts.add_user("ada", password=PASSWORD)
