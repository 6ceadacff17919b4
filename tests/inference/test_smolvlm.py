"""Real weights: `pytest -m real_model tests/inference/test_smolvlm.py`, with the `local` extra."""

import pytest

from inference import backends, verifier
from inference.backends import local
from inference.chat import Request
from inference.spec import Spec
from tests.inference.drawings import circle
from tests.support.homes import wait_until

pytestmark = pytest.mark.real_model

SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
SETTINGS = {
    "reply_style": "yes-no",
    "max_tokens": 12,
    "options": {"processor": {"do_image_splitting": False}},
}
SPEC = Spec.of({"backend": "transformers", "model": SMOLVLM, **SETTINGS})


@pytest.fixture(scope="module")
def chat():
    yield backends.connect(SPEC)
    local.unload()


def test_the_verdict_follows_the_image(chat):
    replies = chat.ask([verifier.request(SPEC, "Is the circle red?", [circle(c)]) for c in ("red", "blue")])
    assert [verifier.read(SPEC, reply, size=(224, 224)).answer for reply in replies] == [True, False]
    assert all(reply.finish_reason == "stop" and reply.output_tokens < 12 for reply in replies)


def test_a_prompt_may_mention_the_image_token(chat):
    assert (
        "green" in chat.ask_one(Request("<image> What colour is the circle?", [circle("green")])).text.lower()
    )


def test_a_worker_keeps_the_weights_and_the_web_server_never_loads_torch(home):
    model = ["--backend", "transformers", "--model", SMOLVLM, "--reply-style", "yes-no", "--max-tokens", 12]
    home.serve()
    home.run("model", "add", "smol", *model, "--option", 'processor={"do_image_splitting": false}')
    job = home.run("model", "check", "smol", "--background")["job"]
    wait_until(lambda: home.run("job", "show", job)["state"] not in ("queued", "running"), seconds=300)
    assert home.run("job", "show", job)["result"]["answer"] is True
    with_torch = [
        p.cmdline()[-1] for p in home.processes() if any("libtorch" in m.path for m in p.memory_maps())
    ]
    assert with_torch == ["worker"]
