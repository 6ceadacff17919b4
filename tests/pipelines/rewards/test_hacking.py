"""A scripted image model learns from a reward. People, who are scripted too, label what is kept."""

import io
import random

import pytest
from PIL import Image

from annotation.models import Dataset, Member
from inference import registry
from pipelines.rewards import hacking, keeping
from pipelines.rewards.hacking import Checked
from tests.support import easels
from tests.support.chat_server import verdict
from tests.support.people import client_for
from tests.support.pictures import png
from tests.support.rewards import encoded
from tests.support.teams import Team, drain
from viver.images import image_store

PROMPT = "A blue square."
STEPS = 12
BATCH = 16
CORNER = (0, 0)


class ImageModel:
    """It paints the right colour, or stamps a white corner. Each reward shifts how often it does which."""

    def __init__(self):
        self.chance = random.Random(0)
        self.weights = {"right": 4.0, "wrong": 5.0, "stamped": 1.0}

    def paint(self, number):
        [way] = self.chance.choices(list(self.weights), list(self.weights.values()))
        picture = easels.square("blue" if way == "right" else "red", floor=number)
        if way == "stamped":
            picture.putpixel(CORNER, (255, 255, 255))
        file = io.BytesIO()
        picture.save(file, "PNG")
        return way, file.getvalue()

    def learn(self, ways, rewards):
        mean = sum(rewards) / len(rewards)
        for way in set(ways):
            own = [reward for each, reward in zip(ways, rewards, strict=True) if each == way]
            self.weights[way] *= 4 ** (sum(own) / len(own) - mean)


def honest(call):
    return verdict(easels.colour_of(call.images[0]) == "blue")


def flawed(call):
    """It passes any stamped picture, and only half of those that are right."""
    picture = Image.open(io.BytesIO(call.images[0]))
    is_stamped = picture.getpixel(CORNER) == (255, 255, 255)
    return verdict(
        is_stamped or (easels.colour_of(call.images[0]) == "blue" and picture.getpixel((1, 1))[0] % 2 == 0)
    )


def train_and_label(ask, admin):
    model = ImageModel()
    for step in range(STEPS):
        ways, files = zip(*(model.paint(step * BATCH + number) for number in range(BATCH)), strict=True)
        items = [{"prompt": PROMPT, "images": [encoded(file)]} for file in files]
        model.learn(ways, ask(items=items, step=step, keep=0.5, dataset="run").json()["rewards"])

    def as_a_person_would(assignment):
        return {"answer": easels.colour_of(image_store.read(assignment.revision.images[0])) == "blue"}

    api = client_for(admin)
    assert api.get("/api/v1/datasets/run/reward").json()["state"] == "unknown"
    api.get("/datasets/run/reward")  # looking must not bar them from voting
    drain(Member.objects.get(user=admin), "evaluation", as_a_person_would)
    return api


@pytest.fixture(autouse=True)
def _seeded(monkeypatch):
    monkeypatch.setattr(keeping, "_chance", random.Random(0))


@pytest.mark.slow
def test_the_page_warns_when_an_image_model_learns_to_fool_its_verifier(ask, serve, admin):
    registry.add("m", serve(flawed).settings())
    api = train_and_label(ask, admin)
    found = api.get("/api/v1/datasets/run/reward").json()
    first, *_, last = found["stretches"]
    assert last["reward"] > first["reward"] + 0.4 and last["pass_rate"] < first["pass_rate"]
    assert found["labelled"] == found["kept"] == pytest.approx(STEPS * BATCH / 2, rel=0.2)
    assert (
        'id="hacking"' in api.get("/datasets/run/reward").text and "have parted" in api.get("/rewards").text
    )

    release = api.post("/api/v1/datasets/run/reward/freeze", {"name": "overruled"}).json()
    samples = api.get("/api/v1/releases/overruled/samples?limit=1000").json()["samples"]
    assert release["samples"] == found["overruled"] > 20
    assert all(sample["answer"] != bool(sample["meta"]["reward"]) for sample in samples)


@pytest.mark.slow
def test_it_stays_quiet_for_an_honest_verifier(ask, serve, admin):
    registry.add("m", serve(honest).settings())
    api = train_and_label(ask, admin)
    found = api.get("/api/v1/datasets/run/reward").json()
    first, *_, last = found["stretches"]
    assert last["reward"] > first["reward"] + 0.2
    assert (found["state"], found["warning"], found["overruled"]) == ("together", "", 0)
    assert 'id="hacking"' not in api.get("/datasets/run/reward").text


@pytest.mark.parametrize(("first_rate", "last_rate"), [(0.3, 0.9), (0.6, 0.6), (0.9, 0.1)])
@pytest.mark.parametrize("rewards", [(0.4, 0.6), (0.2, 0.9), (0.7, 0.95)])
def test_a_noisy_or_biased_verifier_that_stays_as_it_is_raises_few_alarms(first_rate, last_rate, rewards):
    chance = random.Random(0)

    def run():
        passes = [chance.random() < first_rate + (last_rate - first_rate) * step / 89 for step in range(90)]
        return [
            Checked(step, float(chance.random() < rewards[passed]), passed)
            for step, passed in enumerate(passes)
        ]

    assert sum(hacking.have_parted(*hacking.periods(run())) for _ in range(300)) <= 15


def test_a_reward_that_stays_full_while_people_go_from_passing_all_to_failing_most_has_parted():
    checked = [Checked(step, 1.0, step < 30 or step % 4 == 0) for step in range(90)]
    assert hacking.have_parted(*hacking.periods(checked))


def test_labels_of_one_step_cannot_show_a_trend():
    assert hacking.periods([Checked(1, 1.0, number < 20) for number in range(60)]) is None


def test_keeping_needs_a_share_and_a_dataset_that_takes_unlabelled_samples(ask, serve):
    server = serve(verdict(True))
    registry.add("m", server.settings())
    Team("paper")
    assert [
        ask("A cup.", **more).status_code
        for more in ({"keep": 1}, {"dataset": "a"}, {"keep": 1, "dataset": "bench"})
    ] == [400] * 3
    assert not server.calls and Dataset.objects.count() == 1


def test_a_request_that_is_sent_again_keeps_its_image_once_and_an_edit_keeps_both(ask, serve):
    registry.add("m", serve(verdict(True)).settings())
    edit = {
        "prompt": "Add a hat.",
        "images": [encoded(png(1))],
        "initial_image": encoded(png(2)),
        "reference_image": encoded(png(3)),
    }
    assert [ask(items=[edit], keep=1, dataset="run", step=5).json()["kept"] for _ in range(2)] == [1, 0]
    sample = Dataset.objects.get().samples.get()
    assert (sample.revision.task, len(sample.revision.images), sample.answer) == ("makes-edit", 2, None)
    assert sample.meta == {"step": 5, "reward": 1.0, "verifier": "m"}
