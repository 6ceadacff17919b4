"""Scripts against a real server and worker."""

import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import httpx2
import numpy as np
import pytest

from tests.support import easels
from tests.support.chat_server import ChatServer, verdict
from tests.support.homes import RealHome, wait_until
from tests.support.images_server import ImagesServer
from viver import Client
from viver.client import ClientError
from viver.web import turns

EXAMPLE = Path(__file__).parents[2] / "examples" / "score_and_reward.py"


@pytest.fixture(scope="module")
def site(tmp_path_factory, migrated_database):
    home = RealHome(tmp_path_factory.mktemp("site") / "home")
    home.copy_database(migrated_database)
    url = home.serve(VIVER_WEB_PROCESSES="1")[1]["url"]
    token = home.run("user", "add", "ada", "--admin")["users"][0]["token"]
    viver = Client(url, token=token, progress=False)
    with ChatServer(easels.inspector) as eyes, ImagesServer(easels.flawed, sizes=["96x96"]) as painter:
        viver.request("POST", "/models", name="eyes", **eyes.settings())
        viver.request("POST", "/models", name="painter", **painter.settings(options={"sizes": ["96x96"]}))
        yield SimpleNamespace(home=home, url=url, token=token, viver=viver)
    home.close()


@pytest.fixture(scope="module")
def viver(site):
    """With the release `v1`, of two pairs."""
    samples = [
        {
            "id": f"{colour}-{answer}",
            "task": "attribute",
            "pair": colour,
            "image": easels.square(colour),
            "answer": answer,
        }
        | (
            {"prompt": f"A {colour} square."}
            if answer
            else {"prompt": "A green square.", "explanation": "No."}
        )
        | {"meta": {"floor": np.int64(100)}}
        for colour in ("red", "blue")
        for answer in (True, False)
    ]
    assert site.viver.add_samples("own", samples)["imported"] == 4
    assert site.viver.add_samples("own", samples)["imported"] == 0
    site.viver.freeze("v1", "own")
    return site.viver


def test_the_example_runs_beside_a_users_own_inference_py(site, tmp_path):
    (tmp_path / "inference.py").write_text("raise SystemExit('This is my own inference.py.')")
    shutil.copy(EXAMPLE, tmp_path)
    env = site.home.env | {"VIVER_URL": site.url, "VIVER_TOKEN": site.token}

    def python(*arguments):
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, env=env, text=True)

    for _ in range(2):
        assert python(EXAMPLE.name, "eyes") == "Accuracy: 1.0\nRewards: [1.0, 0.0]\n"
    assert "middle pixel (function, run" in python("-m", "viver", "leaderboard", "squares-1")


def test_a_release_and_its_replies_come_as_objects_or_data_frames(viver):
    samples = viver.release("v1")
    red = next(sample for sample in samples if sample.id == "red-True")
    assert (red.task, red.prompt, red.answer, red.meta) == (
        "attribute",
        "A red square.",
        True,
        {"floor": 100},
    )
    assert red.prompt in red.question and red.images[0].tobytes() == easels.square("red").tobytes()
    assert samples.to_pandas()["meta.floor"].tolist() == [100] * 4
    score = viver.evaluate("v1", "eyes", limit=2)
    assert (score.overall, score.auc) == (1.0, None)
    assert viver.replies(score).to_pandas()["correct"].tolist() == [True, True]


def test_a_function_that_dies_goes_on_where_it_was(viver):
    seen = []

    def graded(sample):
        seen.append(sample.id)
        if len(seen) == 3:
            raise MemoryError
        return np.float32(0.9 if sample.answer else 0.6)

    with pytest.raises(MemoryError):
        viver.evaluate("v1", graded)
    score = viver.evaluate("v1", graded)
    assert len(seen) == 5 and seen[2] == seen[3]
    assert (score.overall, score.auc, score.complete) == (0.5, 1.0, True)
    assert viver.evaluate("v1", graded).run != score.run


def test_a_function_may_give_a_replys_text_or_nothing_but_no_other_thing(viver):
    replies = iter([verdict(True), "No, it is not.", "Hm.", None])
    score = viver.evaluate("v1", lambda sample: next(replies), name="texts")
    assert [reply.verdict for reply in viver.replies(score.run)] == [True, False, None, None]
    assert score.warning == "2 of 4 samples gave no result: 2 unreadable."
    assert viver.evaluate("v1", lambda sample: None, name="silent").overall is None
    with pytest.raises(ValueError, match="gave 7"):
        viver.evaluate("v1", lambda sample: 7)


def test_it_verifies_refines_and_waits_for_jobs(viver, tmp_path):
    easels.square("red").save(tmp_path / "red.jpg")
    found = viver.verify("eyes", "A blue square.", tmp_path / "red.jpg")
    assert (found.answer, found.edit_prompt) == (False, "Make the square blue.")
    repaired = viver.refine("A blue square.", image=easels.square("red"), editor="painter", verifier="eyes")
    assert repaired.verified and repaired.image.getpixel((48, 48))[2] > 200
    assert viver.start("/generators/shapes/jobs", dataset="own", pairs=1).wait()["generated"] == 2
    with pytest.raises(ClientError, match='Did you mean "eyes"'):
        viver.verify("eyse", "A square.", easels.square("red"))
    with pytest.raises(ClientError, match="Nothing was imported"):
        viver.add_samples(
            "own", [{"task": "object", "prompt": "A cup.", "images": [b"no picture"], "answer": True}]
        )


def test_it_ranks_and_reads_votes(viver):
    samples = [
        {
            "id": colour,
            "task": "attribute",
            "prompt": "A red square.",
            "images": [easels.square(colour)],
            "model": colour,
        }
        for colour in ("red", "blue")
    ]
    viver.request("POST", "/datasets", slug="outputs", policy="consensus")
    viver.request("PATCH", "/datasets/outputs", votes=1)
    viver.add_samples("outputs", samples)
    assert list(viver.rank("outputs", by="model", model="eyes")["groups"]) == ["red", "blue"]
    assert list(viver.rank("outputs", by="model", scores={"red": 0.1, "blue": 0.2}, labels=1)["groups"]) == [
        "blue",
        "red",
    ]
    viver.request("POST", "/datasets/outputs/take-part")
    assignment = viver.request("POST", "/datasets/outputs/queues/evaluation/next")
    viver.request("POST", f"/assignments/{assignment['id']}/submit", answer=True)
    assert [(vote.user, vote.answer) for vote in viver.votes("outputs")] == [("ada", True)]


def test_callers_who_wait_for_a_model_hold_up_nobody(site):
    callers = 2 * turns.WORKING
    gate = threading.Event()
    with (
        ChatServer(lambda call: gate.wait(60) and verdict(True)) as slow,
        ThreadPoolExecutor(2 * callers) as pool,
    ):
        site.viver.request("POST", "/models", name="slow", **slow.settings(concurrency=32))
        picture = easels.square("red")
        rewards = [pool.submit(site.viver.reward, "slow", "A cup.", [picture]) for _ in range(callers)]
        verdicts = [pool.submit(site.viver.verify, "slow", "A cup.", picture) for _ in range(callers)]
        try:
            wait_until(lambda: slow.active == 2 * callers)
            assert httpx2.get(f"{site.url}/healthz", timeout=30).status_code == 200
        finally:
            gate.set()
        assert [each.result() for each in rewards] == [[1.0]] * callers
        assert all(each.result().answer for each in verdicts)
