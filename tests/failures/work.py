"""Each part that a model can have in a job. The model in question is registered as `m`."""

import json
from collections.abc import Callable
from typing import NamedTuple

from annotation import access
from benchmark import runs
from benchmark.cli import scores
from benchmark.models import Ranking
from benchmark.rankings import cli as rankings_cli
from benchmark.rankings import managing as rankings
from inference import registry
from inference.images import image_jobs
from inference.verdicts import verifications
from pipelines.cleaning import cli as cleaning_cli
from pipelines.cleaning import job as cleaning
from pipelines.cleaning.plan import Settings
from pipelines.generation import starting as generation
from pipelines.generation.job import summary as generated_in_words
from pipelines.generation.missed import MIN_ATTEMPTS_PER_ITEM
from pipelines.generation.pair_maker import Recipe as Drawing
from pipelines.scaling.episodes import cli as episodes_cli
from pipelines.scaling.episodes import job as episodes
from pipelines.scaling.refine import cli as refine_cli
from pipelines.scaling.refine import job as refinements
from pipelines.scaling.refine import repairs
from pipelines.scaling.suites import cli as suites_cli
from pipelines.scaling.suites import job as suites
from pipelines.synthetic import cli as batches_cli
from pipelines.synthetic import job as batches
from pipelines.synthetic.recipe import Recipe
from studio.drafts import revising
from studio.sources import generating
from studio.tools import tool_calls
from tests.benchmark.support import imported, knowing
from tests.support import easels, scenes
from tests.support.chat_server import verdict
from tests.support.pictures import stored
from tests.support.teams import Team

MARK = '{"correct": 1}'
MOVE = "up"
# The other models, which work well.
HELPERS = {"knower": knowing, "eyes": easels.inspector, "marker": MARK, "mover": MOVE}


class Part(NamedTuple):
    kind: str
    start: Callable  # from a folder to the job
    script: object  # what the model says when all is well
    printed: Callable | None = None  # from the finished job to its command's words, if it has figures
    paints: bool = False


def evaluate(folder):
    return runs.evaluate(imported(2), "m", background=False).job


def judge_explanations(folder):
    return runs.evaluate(imported(2), "knower", judge="m", background=False).job


def clean(folder):
    team = Team()
    team.add(2)
    return cleaning.start(team.dataset, Settings(model="m", votes=3, needed=2), background=False)


def synthesize(folder):
    recipe = Recipe(
        dataset="made", data=scenes.folder(folder, 3), vision="m", methods=["image-fixed"], min_objects=1
    )
    return batches.start(recipe, background=False).job


def generate_missed(folder):
    # It wants every pair of its first item, so whichever request is refused, that pair is counted.
    pairs = MIN_ATTEMPTS_PER_ITEM
    return generation.start(Drawing("shapes"), pairs, "shapes", missed_by="m", workers=1, background=False)


def refine(folder):
    order = refinements.NewRefinement(
        prompt="A red square.", generator="painter", verifier="m", strategy="parallel", max_images=3
    )
    return refinements.start(order, background=False).job


def rank(folder):
    team = Team("consensus")
    team.add_unanswered(3, meta={"model": "flux"})
    return rankings.start(team.dataset, rankings.Order(by="model", model="m"), by=None, background=False).job


def repair(folder):
    for floor in range(3):
        easels.square("red", floor).save(folder / f"{floor}.png")
    order = repairs.NewRepairs(prompt="A red square.", editor="painter", verifier="m")
    return repairs.start(order, folder, background=False)


def suite(**roles):
    def start(folder):
        cases = [
            {"tag": "counting", "include": [{"class": "square", "count": 1}], "prompt": f"A {colour} square."}
            for colour in ("blue", "green", "yellow")
        ]
        (folder / "Geneval++.jsonl").write_text("\n".join(map(json.dumps, cases)))
        models = {"generator": "painter", "verifier": "eyes", "judge": "marker"} | roles
        return suites.start(suites.NewSuiteRun(**models, max_images=2), folder, background=False)

    return start


def world(**roles):
    return lambda folder: episodes.start(episodes.NewEpisodes(**roles, episodes=3), background=False)


def verify(folder):
    return verifications.start(registry.find("m"), prompt="A cup.", images=[stored()], background=False)


def paint(folder):
    model = registry.find("m")
    return image_jobs.start_paint(model, action="generate", prompt="A cup.", count=3, background=False)


def in_the_studio(use):
    def start(folder):
        Team().add(1)
        entered = access.enter(None, "bench")
        return use(entered, revising.start(entered, "p0t"))

    return start


def probe(entered, draft):
    [call] = tool_calls.probe(entered, draft, ["m"], background=False)
    return call.job


def edit(entered, draft):
    return tool_calls.paint(entered, draft, "edit", prompt="A jug.", model="m", count=3, background=False).job


def generate_sources(entered, draft):
    return generating.start(entered, ["A cup.", "A jug."], model="m", background=False)


def of_result(in_words):
    return lambda job: in_words(job.result)


def cleaning_in_words(job):
    return cleaning_cli._result_in_words(job.result, undoing="")


def batch_in_words(job):
    return batches_cli._report(batches.Batch.objects.get(job=job)).text


def refinement_in_words(job):
    return refine_cli._report(refinements.find(job.result["id"]), None).text


SUITE_IN_WORDS = of_result(suites_cli._result_in_words)
WORLD_IN_WORDS = of_result(episodes_cli._result_in_words)
PARTS = {
    "evaluation": Part("evaluate", evaluate, knowing, of_result(scores.report)),
    "evaluation's judge": Part("evaluate", judge_explanations, "Yes", of_result(scores.report)),
    "cleaning": Part("clean", clean, knowing, cleaning_in_words),
    "batch": Part("synthesize", synthesize, scenes.vision, batch_in_words),
    "missed pairs": Part("generate-missed", generate_missed, verdict(True), of_result(generated_in_words)),
    "refinement": Part("refine", refine, easels.inspector, refinement_in_words),
    "repairs": Part("repair", repair, easels.inspector, of_result(refine_cli._repairs_in_words)),
    "ranking": Part("rank", rank, verdict(True), lambda job: rankings_cli._shown(Ranking.objects.get()).text),
    "suite's verifier": Part("suite", suite(verifier="m"), easels.inspector, SUITE_IN_WORDS),
    "suite's judge": Part("suite", suite(judge="m"), MARK, SUITE_IN_WORDS),
    "suite's generator": Part(
        "suite", suite(generator="m", editor="painter"), easels.flawed, SUITE_IN_WORDS, paints=True
    ),
    "suite's editor": Part("suite", suite(editor="m"), easels.flawed, SUITE_IN_WORDS, paints=True),
    "world's policy": Part("world", world(policy="m"), MOVE, WORLD_IN_WORDS),
    "world's verifier": Part("world", world(policy="mover", verifier="m"), verdict(True), WORLD_IN_WORDS),
    "verification": Part("verify", verify, verdict(True)),
    "studio's probe": Part("studio-ask", in_the_studio(probe), knowing),
    "painting": Part("paint", paint, easels.flawed, paints=True),
    "studio's edit": Part("studio-paint", in_the_studio(edit), easels.flawed, paints=True),
    "studio's sources": Part("studio-generate", in_the_studio(generate_sources), easels.flawed, paints=True),
}
