import io
import re
from pathlib import Path
from random import Random

import pytest
from PIL import Image

from annotation.tasks import TASKS
from inference import registry
from inference.verdicts.prompts import without_format
from pipelines.generation import pair_maker
from pipelines.generators.scenes.blocks import Move
from pipelines.generators.scenes.grids import MOVES
from pipelines.scaling.episodes import job
from pipelines.scaling.episodes.worlds import WORLDS
from tests.pipelines.checkers import blocks, boards
from tests.support.chat_server import verdict
from tests.support.people import client_for
from training.data import generating
from training.trainings import starting
from viver import jobs
from viver.jobs.runner import Runner

CHECKERS = {"maze": boards.maze, "blocks": blocks.robotics}


def moves(world):
    if isinstance(world, WORLDS["maze"]):
        return list(MOVES)
    names = list(world.start.supports)
    return [str(Move(block, onto)) for block in names for onto in [*names, *"ABCD"] if block != onto]


def way(world, state):
    """A shortest list of legal moves."""
    found = {state: []}
    for here in (waiting := [state]):
        if world.is_solved(here):
            return found[here]
        for move in moves(world):
            if not world.fault(here, move) and (there := world.after(here, move)) not in found:
                found[there] = [*found[here], move]
                waiting.append(there)
    return []


def looks(name, question, pictures):
    return bool(
        CHECKERS[name](without_format(question).removeprefix("Prompt: ").partition("\n\n")[0], pictures, {})
    )


@pytest.mark.parametrize("name", WORLDS)
def test_the_exact_checker_agrees_with_the_pixels_and_the_recipe_asks_the_same(name):
    for seed in range(3):
        rng = Random(seed)
        world = WORLDS[name](rng, 0)
        assert 2 <= len(way(world, world.start)) < world.max_steps
        for move in rng.sample(moves(world), 4):
            if name == "blocks" or world.maze.grid.holds(world.after(world.start, move)):
                assert looks(name, *world.question(world.start, move)) == (not world.fault(world.start, move))
            assert world.read(f"I would not go far. So: {move.upper()}.") == move
    [order, _] = starting.load(Path(__file__).parents[3] / f"examples/train-{name}.toml").generate
    [pair] = pair_maker.pairs(generating.recipe(order), 1)
    asked = world.question(world.start, move)[0], TASKS[order.generator].question(pair.true.prompt)
    assert len({re.sub(r"\d|move: .*", "", question) for question in asked}) == 1


@pytest.mark.parametrize("name", WORLDS)
def test_a_checker_rescues_a_policy_that_first_tries_an_illegal_move(name, transactional_db, serve, admin):
    order = {"world": name, "policy": "policy", "verifier": "eyes", "episodes": 1}
    world = job.NewEpisodes(**order).world_of(1)
    plan = way(world, world.start)
    wrong = next(
        m
        for m in moves(world)
        if world.fault(world.start, m)
        and (name == "blocks" or world.maze.grid.holds(world.after(world.start, m)))
    )

    def policy(call):
        made = re.search(r"so far: (.*)\.", call.text)[1]
        if made == "none":
            return plan[0] if re.search("rejected. (A wall|The move is|Not so)", call.text) else wrong
        return plan[made.count(",") + 1]

    def eyes(call):
        return verdict(
            looks(name, call.text, [Image.open(io.BytesIO(png)) for png in call.images]), "Not so."
        )

    registry.add("policy", serve(policy).settings())
    registry.add("eyes", serve(eyes).settings())
    client = client_for(admin)
    started = client.post("/api/v1/worlds", order).json()
    rows = Runner(jobs.find(started["job"]), foreground=True).run().result["rows"]
    assert [(row["checker"], row["success"]["value"], row["caught"]) for row in rows] == [
        ("none", 0, 0),
        ("model", 1, 1),
        ("exact", 1, 1),
    ]
    replay = client.get(f"/api/v1/episodes/{rows[1]['episodes'][0]}").json()
    assert [turn["move"] for turn in replay["turns"]] == [wrong, *plan]
    assert b"made an illegal move" in client.get(started["page"]).content
    assert b"Not so." in client.get(f"/episodes/{replay['id']}").content
