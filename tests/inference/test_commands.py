"""The real command and, for the API, a real web server and worker."""

import json
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from tests.support.chat_server import verdict
from tests.support.homes import RealHome
from tests.support.pictures import png
from viver.images import pixels

KEY = "sk-right-0123456789"
WRONG_KEY = "sk-wrong-0123456789"


@pytest.fixture(scope="module")
def home(tmp_path_factory, migrated_database):
    """One served home for the file, so that no command has to start the database."""
    home = RealHome(tmp_path_factory.mktemp("commands") / "home")
    home.copy_database(migrated_database)
    home.url = home.serve(TEST_KEY=KEY, WRONG_KEY=WRONG_KEY)[1]["url"]
    yield home
    home.close()


@pytest.fixture
def image(tmp_path):
    (tmp_path / "cup.png").write_bytes(png(size=(200, 100)))
    return tmp_path / "cup.png"


def test_manage_a_model(home):
    options = ["--option", "dtype=float32", "--option", "max_model_len=8192"]
    added = home.run("model", "add", "qwen", "--backend", "vllm", "--model", "a/b", "--think", *options)
    assert (added["options"], added["temperature"]) == ({"dtype": "float32", "max_model_len": 8192}, 0)
    home.run("model", "set", "qwen", "--temperature", "none", "--option", "dtype=null")
    changed = added | {"temperature": None, "options": {"max_model_len": 8192}}
    assert home.run("model", "show", "qwen") == changed and changed["think"] is True
    assert "a/b" in home.call("model", "list").stdout
    claude = home.run(
        "model", "add", "claude", "--provider", "anthropic", "--model", "m", "--max-side", "none"
    )
    assert (claude["api_key_env"], claude["max_side"]) == ("ANTHROPIC_API_KEY", None)
    home.run("model", "remove", "qwen")
    assert 'no model "qwen"' in home.fail("model", "show", "qwen")


def test_verify(home, serve, image):
    server = serve(
        [verdict(False, "It is white.", edit_prompt="Paint it.", bbox=[0, 0, 500, 500]), "Perhaps."]
    )
    home.run("model", "add", "eye", *server.arguments(), "--box-scale", "0-1000")
    command = ["verify", image, image, "--prompt", "A red cup.", "--model", "eye"]
    found = {"answer": False, "explanation": "It is white.", "edit_prompt": "Paint it."}
    assert home.run(*command) == {**found, "regions": [[0, 0, 100, 50]], "score": None}
    assert "A red cup." in server.calls[0].text and len(server.calls[0].images) == 2
    assert home.run(*command) == {
        "answer": None,
        "explanation": "",
        "edit_prompt": "",
        "regions": [],
        "score": None,
    }
    assert "try the yes-no style" in home.fail("model", "check", "eye")
    image.write_text("not an image")
    assert "cup.png: the file is not a PNG" in home.fail(*command)


def test_a_wrong_key_fails_at_once_and_is_kept_nowhere(home, serve):
    server = serve(verdict(True), key=KEY)
    home.run("model", "add", "keyed", *server.arguments(), "--api-key-env", "TEST_KEY")
    message = home.fail("model", "check", "keyed", TEST_KEY=WRONG_KEY)
    assert "Check the key in TEST_KEY" in message and WRONG_KEY not in message and len(server.calls) == 1
    assert home.run("model", "check", "keyed", TEST_KEY=KEY)["answer"] is True
    written = b"".join(path.read_bytes() for path in home.path.rglob("*") if path.is_file())
    assert b"TEST_KEY" in written and KEY.encode() not in written and WRONG_KEY.encode() not in written


def test_the_api_waits_for_a_worker_s_verdict(home, serve):
    token = home.run("user", "add", "ada", "--admin")["users"][0]["token"]

    def call(path, body, method="POST"):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        try:
            response = urlopen(
                Request(f"{home.url}/api/v1/{path}", json.dumps(body).encode(), headers, method=method)
            )
        except HTTPError as error:
            response = error
        with response:
            return response.status, json.load(response)

    server = serve(verdict(True), key=KEY)
    call("models", server.settings(name="remote", api_key_env="TEST_KEY"))
    status, checked = call("models/remote/check", {})
    assert (status, checked["answer"]) == (200, True)
    question = {
        "model": "remote",
        "prompt": "Red.",
        "images": [pixels.digest(pixels.decode(server.calls[0].images[0]))],
    }
    assert call("verify", question)[1]["answer"] is True
    call("models/remote", {"api_key_env": "WRONG_KEY"}, "PATCH")
    status, failed = call("verify", question)
    assert status == 502 and "Incorrect API key provided: [key]" in failed["detail"]
