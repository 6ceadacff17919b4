"""How both tours go on in releases with scores, rankings and rewards. The votes are scripted.

Recording an earlier release imports this file too, so what that lacks is imported only when it is used.
"""

import json
from unittest.mock import patch

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.compatibility import interface
from tests.compatibility.api_tour import png
from tests.compatibility.command_tour import write_files
from tests.support import easels
from tests.support.homes import wait_until
from tests.support.teams import Team, drain, records, unanswered_records
from viver.models import Job

RED = png(easels.square("red"))
PROMPT = "A red square."


def are_possible():
    return "POST /api/v1/reward" in interface.operations()


def prepare():
    """Two releases with other samples, and a dataset of unlabelled images."""
    from annotation.samples import bulk_import
    from benchmark import releases

    for name in ("dev", "held"):
        releases.from_records(name, records(1, prefix=name))
    team = Team("consensus", "outputs", votes=1)
    bulk_import.add_records(team.dataset, unanswered_records(2, meta={"model": "flux"}))
    return team


def scores_for(name):
    return [{"id": f"{name}0t", "score": 0.9}, {"id": f"{name}0f", "score": 0.7}]


def overrule_every_reward(team):
    drain(team.join("vic", "evaluator"), "evaluation", {"answer": False})


def through_the_api(tour):
    from tests.support.rewards import encoded, reward_worker

    admin = tour.admin
    team = prepare()
    wait_until(lambda: not Job.objects.filter(state__in=Job.ACTIVE).exists())
    dev = admin.upload("/releases/dev/runs/upload", {"s.json": json.dumps(scores_for("dev")).encode()})
    held = f"/runs/{admin.post('/releases/held/runs/open', name='mine')['id']}"
    admin.post(f"{held}/replies", replies=scores_for("held"), finish=True)
    admin.post(f"{held}/threshold", run=dev["id"])
    admin.get(f"{held}/slices")

    ranking = f"/rankings/{admin.post('/datasets/outputs/rankings', by='model', model='agreeable')['id']}"
    admin.patch(ranking, labels=1)
    admin.get(ranking)
    scores = ReusableUpload("s.csv", b"id,score\nu0-object,0.4\n")
    admin.upload("/datasets/outputs/rankings/upload", {}, by="model", scores=scores)
    admin.get("/datasets/outputs/rankings")
    admin.delete(ranking)

    with reward_worker():
        items = [{"prompt": PROMPT, "images": [encoded(RED)]}]
        admin.post("/reward", model="agreeable", items=items, keep=1, dataset="outputs", step=1)
    overrule_every_reward(team)
    admin.get("/datasets/outputs/reward")
    admin.post("/datasets/outputs/reward/freeze", name="overruled-1")
    admin.upload("/repairs", {"a.png": RED}, prompt=PROMPT, editor="painter", verifier="agreeable")
    admin.post("/generators/shapes/jobs", dataset="missed", pairs=1, missed_by="agreeable")
    recipe = improvement()
    wait_until(lambda: not Job.objects.filter(state__in=Job.ACTIVE).exists())  # its releases' reports
    with scripted_weights():
        admin.post("/improvements", **recipe)


def improvement():
    """A recipe, and its releases. The verifier must be scripted: see `scripted_weights`."""
    from inference import registry
    from tests.training.support import records as scenes
    from tests.training.support import release

    registry.add("weights", {"backend": "transformers", "model": "base"})
    for place, name in enumerate(("guide", "final", "pool")):
        release(name, scenes(4, first=100 + 4 * place))
    sizes = {"rounds": 1, "generate": 0, "samples": 8, "training": {"steps": 1, "prompts": 2}}
    return {
        "name": "better",
        "model": "weights",
        "dev": "guide",
        "test": "final",
        "releases": ["pool"],
    } | sizes


def scripted_weights():
    from tests.training.test_records import SaysTrue

    return patch("inference.backends.connect", SaysTrue)


class ReusableUpload(SimpleUploadedFile):
    """A visitor sends each form twice, the first time with a misspelt key."""

    def read(self, *size):
        self.seek(0)
        return super().read(*size)


def through_commands(tour):
    from pipelines.rewards import keeping
    from pipelines.rewards.items import Item
    from pipelines.rewards.scorer import Scored
    from viver import toml

    viver = tour.viver
    team = prepare()
    write_files(
        tour.folder, {f"{name}.json": json.dumps(scores_for(name)).encode() for name in ("dev", "held")}
    )
    dev = viver("run upload @/dev.json --release dev")["run"]
    held = viver("run upload @/held.json --release held")["run"]
    viver(f"run threshold {held} --from {dev}")

    ranking = viver("rank outputs --by model --model agreeable --labels 1")["id"]
    viver(f"ranking show {ranking}")
    viver("ranking list")
    viver(f"ranking delete {ranking}")

    keeping.keep(team.dataset, 1, 1, [(Item(PROMPT, [RED], []), Scored(1.0))], model="agreeable", by=None)
    overrule_every_reward(team)
    viver("reward show outputs")
    viver("reward freeze outputs overruled-1")
    write_files(tour.folder, {"improve.toml": toml.dumps(improvement()).encode()})
    with scripted_weights():
        viver("improve @/improve.toml")
