"""The demo's mazes. A script plays each twice: unchecked, and with every move checked by the maze's rules."""

from random import Random

from django.urls import reverse

from inference.calling.caller import Bill
from pipelines.generators.scenes.grids import MOVES, Cell
from pipelines.models import Episode
from pipelines.scaling.episodes import job as episodes
from pipelines.scaling.episodes import playing
from pipelines.scaling.episodes.worlds import MazeWorld
from viver.ops import demo_setup

ORDER = episodes.NewEpisodes.model_validate({"world": "maze", "policy": "a script", "episodes": 10})
SLIP_RATE = 0.25  # how often the script moves at random


def populate() -> None:
    params = {"names": {"policy": ORDER.policy}, "specs": {}, "order": ORDER.model_dump()}
    job = demo_setup.recorded_job(episodes.Play, params, "Maze: a script that sometimes slips")
    for number in range(1, ORDER.episodes + 1):
        for checker in ("none", "exact"):
            _play(Episode(job=job, number=number, checker=checker))
    demo_setup.finish(job, reverse("world", args=[job.pk]), episodes.result_of(job))


def _play(episode: Episode) -> None:
    world = ORDER.world_of(episode.number)
    assert isinstance(world, MazeWorld)
    rng = Random(episode.number)
    while not episode.ending:
        state = playing.current_state(world, episodes.turns_of(episode))
        move = _propose(world, state, rng)
        turn = playing.check(world, state, move, episode.checker, None, episodes.store, Bill())
        episodes.add_turn(episode, world, turn, ORDER.retries)
    episode.save()


def _propose(world: MazeWorld, state: Cell, rng: Random) -> str:
    if rng.random() < SLIP_RATE:
        return rng.choice(list(MOVES))
    route = world.maze.grid.routes(state, world.maze.is_open)[world.goal]
    return next(move for move in MOVES if world.after(state, move) == route[1])
