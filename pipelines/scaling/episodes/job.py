"""Episodes as a job. Each world is played under every checker, and an item is one move with its check."""

from collections import Counter
from collections.abc import Iterable, Sequence
from operator import itemgetter
from random import Random
from statistics import fmean
from typing import Any, Literal, NotRequired

from django.db import transaction
from django.urls import reverse
from PIL import Image
from pydantic import Field
from typing_extensions import TypedDict

from benchmark.scoring import statistics
from benchmark.scoring.statistics import Tally
from inference.calling import roles
from inference.calling.model_job import ModelJob
from pipelines.generators.interface import DIFFICULTIES
from pipelines.models import Episode
from pipelines.scaling.episodes import playing
from pipelines.scaling.episodes.playing import CHECKERS, Turn, World
from pipelines.scaling.episodes.worlds import WORLDS
from viver import jobs, text
from viver.errors import NotFound
from viver.figures import Basis, Figure, Gap
from viver.images import image_store
from viver.jobs import Item
from viver.models import Job, User
from viver.schemas import Body


class NewEpisodes(Body):
    world: Literal["maze", "blocks"] = "maze"
    policy: str = Field(min_length=1, description="Proposes each move.")
    verifier: str = Field("", description="Without one, only the exact checker is compared.")
    episodes: int = Field(20, ge=1, le=1000)
    difficulty: Literal["easy", "medium", "hard"] = "easy"
    retries: int = Field(3, ge=0, le=20, description="Of a rejected step.")
    seed: int = Field(0, ge=0, lt=2**53)

    def world_of(self, number: int) -> World:
        rng = Random(f"{self.seed} {number}")
        return WORLDS[self.world](rng, DIFFICULTIES.index(self.difficulty))


@transaction.atomic
def start(order: NewEpisodes, *, by: User | None = None, background: bool = True) -> Job:
    params = roles.params_from_names(policy=order.policy, verifier=order.verifier)
    params["order"] = order.model_dump()
    title = f"{order.world.title()}: {order.policy}"
    checkers = list(CHECKERS)
    if order.verifier:
        title += f" with {order.verifier}"
    else:
        checkers.remove("model")

    job = jobs.create(Play, params, title=title, by=by, queue=roles.queue(params), background=background)
    episodes = Episode.objects.bulk_create(
        Episode(job=job, number=number, checker=checker)
        for number in range(1, order.episodes + 1)
        for checker in checkers
    )
    jobs.add_items(job, [_next_turn(episode) for episode in episodes])
    job.link = reverse("world", args=[job.pk])
    job.save(update_fields=["link"])
    return job


def _next_turn(episode: Episode) -> Item:
    return Item(f"{episode.pk} turn {len(episode.turns) + 1}", {"id": episode.pk})


def turns_of(episode: Episode) -> list[Turn]:
    return [Turn(**turn) for turn in episode.turns]


def find(number: int) -> Job:
    if job := Job.objects.filter(pk=number, kind=Play.name).first():
        return job
    raise NotFound(f"Job {number} played no world.")


class EpisodeTurnJson(TypedDict):
    move: str | None
    image: str
    fault: str  # why the move is in truth illegal, or empty
    accepted: bool
    explanation: str
    seconds: float
    cost: float
    gap: NotRequired[Gap | None]  # why it got no move, or no verdict


class EpisodeJson(TypedDict):
    id: int
    number: int
    checker: str
    opening: str
    turns: list[EpisodeTurnJson]
    ending: str
    job: int
    task: str  # the policy's instructions


def replay(episode_id: int) -> EpisodeJson:
    episode = Episode.objects.filter(pk=episode_id).select_related("job").first()
    if episode is None:
        raise NotFound(f"There is no episode {episode_id}.")
    world = NewEpisodes(**episode.job.params["order"]).world_of(episode.number)
    return {
        "id": episode.pk,
        "number": episode.number,
        "checker": episode.checker,
        "opening": episode.opening,
        "turns": episode.turns,
        "ending": episode.ending,
        "job": episode.job_id,
        "task": world.instructions(),
    }


class Play(ModelJob):
    name = "world"
    max_attempts = 8

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.pace_by_roles()
        self.order = NewEpisodes(**job.params["order"])
        specs = roles.specs(job.params)
        self.policy = self.callers.of(specs["policy"])
        self.verifier = self.callers.of(specs["verifier"]) if "verifier" in specs else None

    def plan(self) -> Iterable[Item]:
        return []  # the items name their episodes, which can be saved only once the job is

    def work(self, item: Item) -> Episode:
        """The episode with one more turn, not yet saved."""
        episode = Episode.objects.get(pk=item.payload["id"])
        world = self.order.world_of(episode.number)
        turn = playing.play(world, turns_of(episode), episode.checker, self.policy, self.verifier, store)
        add_turn(episode, world, turn, self.order.retries)
        return episode

    def commit(self, finished: Sequence[tuple[Item, Episode]]) -> None:
        for _, episode in finished:
            episode.save()
            if not episode.ending:
                self.add_items([_next_turn(episode)])

    def finish(self) -> dict[str, Any]:
        return result_of(self.job)


def store(picture: Image.Image) -> str:
    return image_store.store_picture(picture).digest


def add_turn(episode: Episode, world: World, turn: Turn, retries: int) -> None:
    if not episode.opening:
        episode.opening = store(world.view(world.start))
    episode.turns.append(text.storable(turn._asdict()))
    episode.ending = playing.ending(world, turns_of(episode), retries)


def result_of(job: Job) -> dict[str, Any]:
    rows = []
    for checker in CHECKERS:
        if episodes := list(Episode.objects.filter(job=job, checker=checker)):
            rows.append({"checker": checker, **_figures(episodes)})
    return {"rows": rows, "basis": min((row["basis"] for row in rows), key=itemgetter("usable"))}


def _gap(episode: Episode) -> Gap | None:
    """Why the episode is neither a success nor a failure of its policy and checker."""
    if not episode.ending:
        return Gap.FAILED
    last = turns_of(episode)[-1]
    if last.gap:
        return Gap(last.gap)
    return Gap.UNREADABLE if last.move is None else None  # version 0.2 stored no gap


def _figures(episodes: Sequence[Episode]) -> dict[str, Any]:
    basis = Basis.count("episode", map(_gap, episodes))
    played = [episode for episode in episodes if not _gap(episode)]
    solved = [episode.ending == "solved" for episode in played]
    success = Figure(None, basis)
    if played:
        estimate = statistics.estimate([Tally.of([1] * len(solved), solved)])
        success = Figure(estimate.value, basis, (estimate.low, estimate.high))
    moves = [turn for episode in episodes for turn in turns_of(episode) if turn.move and not turn.gap]
    rejected = [turn for turn in moves if not turn.accepted]
    return {
        "success": success.as_json(),
        "basis": basis.as_json(),
        "proposals": fmean(len(episode.turns) for episode in played) if played else None,
        "illegal": len([turn for turn in moves if turn.fault]),
        "caught": len([turn for turn in rejected if turn.fault]),
        "wrongly_rejected": len([turn for turn in rejected if not turn.fault]),
        "endings": Counter(episode.ending or "unfinished" for episode in episodes),
        "episodes": [episode.pk for episode in episodes],
    }
