"""`viver reward serve`, called as a trainer calls it."""

import json
import pickle
import threading
from contextlib import ExitStack

import httpx2
import pytest

from inference.spec import Spec
from pipelines.rewards.protocol import RewardServer
from pipelines.rewards.scorer import Scorer
from tests.pipelines.rewards.test_reward import by_prompt
from tests.support.chat_server import verdict
from tests.support.homes import wait_until
from tests.support.pictures import png
from tests.support.rewards import encoded

SECRET = "a-long-secret"


def body(*prompts, **more):
    images = [encoded(png(number)) for number in range(len(prompts))]
    return {
        "prompt": prompts,
        "image": images,
        "condition_images": None,
        "video": None,
        "condition_videos": None,
    } | more


@pytest.fixture
def start(serve):
    with ExitStack() as stack:

        def start_server(model=None, *, secret="", on_failure=None, **settings):
            scorer = Scorer(Spec.of((model or serve(by_prompt)).settings(**settings)), max_queued=4)
            server = stack.enter_context(
                RewardServer(("127.0.0.1", 0), scorer, secret=secret, on_failure=on_failure, keep=None)
            )
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(server.shutdown)
            return stack.enter_context(
                httpx2.Client(base_url=f"http://127.0.0.1:{server.server_port}", timeout=30)
            )

        yield start_server


def test_a_failed_verdict_is_an_error_unless_the_user_names_a_value(start):
    http = start()
    assert http.get("/health").status_code == 200
    assert http.post("/compute", json=body("A cup.", "A jug.")).json() == {"rewards": [1, 0]}
    [(key, message)] = http.post("/compute", json=body("A cup.", "mumbled")).json().items()
    assert key == "error" and "1 of 2 images got no verdict" in message
    assert start(on_failure=0).post("/compute", json=body("A cup.", "mumbled")).json() == {"rewards": [1, 0]}


def test_condition_images_are_what_an_edit_began_from(start, serve):
    model = serve(verdict(True))
    start(model).post(
        "/compute", json=body("Add a hat.", condition_images=[[encoded(png(7)), encoded(png(8))]])
    )
    [call] = model.calls
    assert call.images == [png(7), png(8), png(0)] and "reference" not in call.text.lower()
    assert [part["text"] for part in call.parts[:6:2]] == [
        "Initial image:",
        "Initial image:",
        "Generated image:",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(body("A cup.", image=None)), "Videos are not scored"),
        (json.dumps(body("A cup.", prompt=["A", "B"])), "one length"),
        (json.dumps(body("A cup.", prompt="A cup.")), "valid array"),
        ("[" * 100_000, "not as expected"),
        (pickle.dumps({"prompts": ["A cup."]}), "Invalid JSON"),
    ],
    ids=["video", "lengths", "no list", "deep", "pickle"],
)
def test_a_body_of_another_shape_gets_an_error_in_words(start, content, message):
    assert message in start().post("/compute", content=content).json()["error"]


def test_the_secret_may_be_part_of_the_address(start):
    http = start(secret=SECRET)
    assert [http.get(path).status_code for path in ("/health", "/wrong/health", f"/{SECRET}/health")] == [
        401,
        401,
        200,
    ]
    assert http.post(f"/{SECRET}/compute", json=body("A cup.")).json() == {"rewards": [1]}
    assert http.post(
        "/compute", json=body("A cup."), headers={"Authorization": f"Bearer {SECRET}"}
    ).is_success
    assert http.post("/compute", json=body("A cup.")).status_code == 401


def test_a_web_page_cannot_spend_the_model(start):
    assert (
        start().post("/compute", json=body("A cup."), headers={"Origin": "https://a.example"}).status_code
        == 403
    )


def test_a_trainer_that_gives_up_is_not_served_and_a_full_queue_says_so(start, serve):
    gate = threading.Event()
    model = serve(lambda call: gate.wait(30) and verdict(True))
    http = start(model, concurrency=1)
    with pytest.raises(httpx2.ReadTimeout):
        http.post("/compute", json=body(*"abcd"), timeout=0.3)
    wait_until(lambda: model.active)
    full = http.post("/compute", json=body("A cup."))
    assert (full.status_code, full.headers["Retry-After"]) == (429, "1")
    gate.set()
    wait_until(lambda: http.post("/compute", json=body("A cup.")).is_success)
    assert len(model.calls) == 2


def test_the_command_serves_keeps_and_wants_a_secret_beyond_loopback(home, serve):
    home.run("model", "add", "m", *serve(by_prompt).arguments())
    assert "Give --secret" in home.fail("reward", "serve", "--model", "m", "--host", "0.0.0.0")
    process = home.start(
        "reward",
        "serve",
        "--model",
        "m",
        "--port",
        0,
        "--keep",
        1,
        "--dataset",
        "run",
        "--json",
        VIVER_REWARD_SECRET=SECRET,
    )
    url = f"{json.loads(process.stdout.readline())['url']}/{SECRET}/compute"
    for step in ({}, {}, {"step": 9}):
        assert httpx2.post(url, json=body("A cup.", "A jug.", **step), timeout=60).json() == {
            "rewards": [1, 0]
        }
    found = home.run("reward", "show", "run")
    assert found["kept"] == 6 and [(each["first_step"], each["reward"]) for each in found["stretches"]] == [
        (1, 0.5),
        (2, 0.5),
        (9, 0.5),
    ]
