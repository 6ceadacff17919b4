"""The client against a server that fails on purpose."""

import subprocess
import sys

import pytest

from tests.support.chat_server import HANG_UP, ChatServer, Response
from tests.support.ports import free_ports
from viver import Client
from viver.client import ClientError


class AnyRoute(ChatServer):
    def _play(self, call):
        return self.entry(call)


@pytest.fixture
def client_of(serve, monkeypatch):
    monkeypatch.setattr("viver.client.connection._growing_wait", lambda state: 0)

    def start(*script, **options):
        server = serve(list(script), kind=AnyRoute)
        return Client(server.url.removesuffix("/v1"), token="t", **options), server

    return start


def test_a_change_is_tried_again_under_one_key(client_of):
    busy = Response({"detail": "Wait."}, 429, {"Retry-After": "0"})
    client, server = client_of(HANG_UP, busy, Response(b"Bad Gateway", 502), Response({"job": 7}))
    assert client.start("/generators/maze/jobs", pairs=2).id == 7
    client.start("/generators/maze/jobs", pairs=2)
    keys = [call.headers["idempotency-key"] for call in server.calls]
    assert len(keys) == 5 and len(set(keys[:4])) == 1 and keys[4] != keys[0]


@pytest.mark.parametrize("status", [400, 403, 409, 502])
def test_a_refusal_is_not_tried_again_and_carries_the_servers_message(client_of, status):
    client, server = client_of(Response({"detail": 'There is no model "x".'}, status))
    with pytest.raises(ClientError, match='There is no model "x"') as raised:
        client.request("POST", "/verify")
    assert (raised.value.status, len(server.calls)) == (status, 1)


def test_patience_has_an_end(client_of):
    client, server = client_of(Response({"detail": "No worker is running."}, 503), patience=0.2)
    with pytest.raises(ClientError, match="No worker"):
        client.request("POST", "/reward")
    assert len(server.calls) > 1


def test_a_wrong_address_or_no_token_is_said_at_once(monkeypatch):
    monkeypatch.delenv("VIVER_TOKEN", raising=False)
    with pytest.raises(ClientError, match="VIVER_TOKEN"):
        Client()
    with pytest.raises(ClientError, match="Cannot reach Viver"):
        Client(f"http://127.0.0.1:{free_ports(1)[0]}", token="t").release("v1")


def test_many_rewards_go_in_several_requests_and_a_failure_is_none_with_a_warning(client_of, monkeypatch):
    monkeypatch.setattr("viver.client.client.MOST_REWARD_ITEMS", 2)
    fine = Response({"rewards": [0.5, 0], "problems": ["", ""], "basis": {"warning": ""}})
    failed = Response(
        {"rewards": [None], "problems": ["It refused."], "basis": {"warning": "1 of 1 failed."}}
    )
    client, _ = client_of(fine, failed)
    with pytest.warns(UserWarning, match="It refused"):
        assert client.reward("m", "A cup.", [b"a", b"b", b"c"]) == [0.5, 0, None]
        assert client.reward("m", ["A cup."], [b"a"], on_failure=-1) == [-1]


def test_importing_it_loads_neither_django_nor_an_app():
    program = "import sys; from viver import APPS, Client; print({'django', *APPS[1:]} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
