"""POST /reward."""

import io
import random
import threading

import pytest
from django.apps import apps
from django.conf import settings
from PIL import Image

from inference import registry
from inference.spec import Spec
from pipelines.rewards import relay
from pipelines.rewards.items import Item
from pipelines.rewards.scorer import Scorer
from tests.support.chat_server import believing, fault, verdict
from tests.support.homes import wait_until
from tests.support.pictures import png
from tests.support.rewards import encoded
from viver import accounts
from viver.celery import broker_client
from viver.errors import Busy
from viver.models import LogEntry, Token, User, Worker

CUP = Item("A cup.", [png()], [])
OF_SIGNING_IN = (Token, LogEntry)  # `client_for` makes a token each time, which is logged


def by_prompt(call):
    replies = {
        "refused": fault(400, "Too long."),
        "mumbled": "Hm.",
        "down": fault(500),
        "jug": verdict(False),
    }
    return next((reply for word, reply in replies.items() if word in call.text), verdict(True))


def test_a_verdict_gives_1_or_0_and_a_failure_null(ask, serve):
    registry.add("m", serve(by_prompt).settings())
    reply = ask("A cup.", "A jug.", "refused", "mumbled", "down").json()
    assert reply["rewards"] == [1, 0, None, None, None]
    assert [bool(problem) for problem in reply["problems"]] == [False, False, True, True, True]
    assert reply["basis"]["warning"] == "3 of 5 images gave no result: 2 failed, 1 unreadable."


def test_the_reward_is_the_models_score_and_never_a_certainty_in_its_place(ask, serve):
    server = serve(lambda call: believing(0.3) if "cup" in call.text else "Yes")
    registry.add("m", server.settings(score="logprobs", template="plain"))
    reply = ask("A cup.", "A jug.").json()
    assert reply["rewards"] == [pytest.approx(0.3), None] and "no probabilities" in reply["problems"][1]


def test_a_passing_fault_and_an_unreadable_reply_are_asked_again(ask, serve):
    registry.add("m", serve([fault(503), "Hm.", verdict(True)]).settings())
    assert ask("A cup.").json()["rewards"] == [1]


def test_nothing_is_stored(ask, serve):
    def everything():
        rows = {model: model.objects.count() for model in apps.get_models() if model not in OF_SIGNING_IN}
        return rows, sorted(settings.MEDIA_ROOT.rglob("*")), broker_client().keys("viver-reward-*")

    registry.add("m", serve(verdict(True)).settings())
    before = everything()
    assert ask("A cup.", "A mug.").json()["rewards"] == [1, 1]
    assert everything() == before


def test_a_body_may_be_far_larger_than_other_routes_take(ask, serve):
    registry.add("m", serve(verdict(True)).settings())
    file = io.BytesIO()
    Image.frombytes("RGB", (1024, 1024), random.Random(0).randbytes(3 * 2**20)).save(
        file, "PNG", compress_level=0
    )
    items = [{"prompt": "Noise.", "images": [f"data:image/png;base64,{encoded(file.getvalue())}"]}]
    assert ask(items=items).json()["rewards"] == [1]


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ({"images": [encoded(png()[:-30])]}, "Item 2: the image file is damaged"),
        ({"images": ["a.png"]}, "Item 2: "),
        ({"images": ["ä"]}, "Item 2: an image is not base64"),
        ({"images": []}, "Item 2: Give 1 to 8 images"),
        ({"prompt": " "}, "Item 2: The prompt is empty"),
        ({"reference_image": encoded(png())}, "Item 2: A reference image goes with an edit"),
    ],
)
def test_a_bad_item_is_named_before_any_is_paid_for(ask, serve, item, message):
    server = serve()
    registry.add("m", server.settings())
    good = {"prompt": "A cup.", "images": [encoded(png())]}
    reply = ask(items=[good, good | item])
    assert (reply.status_code, server.calls) == (400, []) and reply.json()["detail"].startswith(message)


def test_a_transparent_image_reaches_the_model_as_people_see_it(ask, serve):
    server = serve(verdict(True))
    registry.add("m", server.settings())
    file = io.BytesIO()
    Image.new("RGBA", (8, 8), (0, 0, 0, 0)).save(file, "PNG")
    ask(items=[{"prompt": "White.", "images": [encoded(file.getvalue())]}])
    assert Image.open(io.BytesIO(server.calls[0].images[0])).getpixel((0, 0)) == (255, 255, 255)


def test_a_wrong_set_up_is_an_error_and_so_is_no_worker(ask, serve):
    registry.add("m", serve(key="secret").settings())
    assert ask("A cup.").status_code == 502
    Worker.objects.all().delete()
    assert ask("A cup.").status_code == 503


def test_a_researcher_gets_their_own_models_until_their_cap_and_learns_no_address(ask, serve):
    server = serve(by_prompt)
    model = registry.add("m", server.settings(input_price=10_000, output_price=0))
    rhea = accounts.add_user("rhea", researcher=True)
    User.objects.filter(pk=rhea.pk).update(spending_cap=1.5)
    assert ask("A cup.", by=rhea).status_code == 404
    registry.allow(model, rhea)
    reply = ask("A cup.", "A jug.", "down", by=rhea).json()
    assert reply["cost"] == User.objects.get(pk=rhea.pk).spent == 2 and server.url not in reply["problems"][2]
    refused = ask("A cup.", by=rhea)
    assert refused.status_code == 403 and "spending cap" in refused.json()["detail"]


@pytest.fixture
def held(serve):
    """A server that answers only once `gate` is set."""
    gate = threading.Event()
    server = serve(lambda call: gate.wait(30) and verdict(True))
    yield server, gate
    gate.set()


def test_callers_share_the_models_concurrency_and_are_told_to_wait_past_the_queue(held):
    server, gate = held
    scorer = Scorer(Spec.of(server.settings(concurrency=4)), max_queued=10)
    results = [scorer.submit([CUP] * 3) for _ in range(3)]
    wait_until(lambda: server.active == 4)
    with pytest.raises(Busy, match="9 images waiting"):
        scorer.submit([CUP] * 2)
    gate.set()
    assert [len(result.result(30)) for result in results] == [3, 3, 3] and server.peak == 4
    assert len(scorer.submit([CUP] * 12).result(30)) == 12


def test_the_route_says_when_to_try_again(ask, held, monkeypatch):
    server, _ = held
    spec = registry.add("m", server.settings()).spec
    monkeypatch.setitem(relay._scorers, "m", Scorer(spec, max_queued=1))
    relay._scorers["m"].submit([CUP])
    reply = ask("A cup.")
    assert (reply.status_code, reply["Retry-After"]) == (429, "1")


def test_what_nobody_waits_for_any_more_is_not_paid_for(held):
    server, gate = held
    result = Scorer(Spec.of(server.settings(concurrency=1))).submit([CUP] * 5, lambda: not gate.is_set())
    wait_until(lambda: server.active)
    gate.set()
    assert [each.reward for each in result.result(30)] == [1, None, None, None, None] and len(
        server.calls
    ) == 1
