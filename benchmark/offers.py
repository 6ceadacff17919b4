"""The home page's offers to label images, build a benchmark, score a verifier and rank image models."""

from datetime import datetime

from django.urls import reverse

from annotation import access
from annotation.models import Dataset, Role, Stage
from annotation.queues import progress
from benchmark import releases
from benchmark.models import Run
from benchmark.rankings import managing
from inference.offers import model_step
from viver.models import User
from viver.web.offers import Offer, Step


def _new_dataset(user: User, since: datetime, *, consensus: bool) -> Dataset | None:
    return (
        access.run_by(user).filter(created_at__gte=since, consensus=consensus).order_by("created_at").last()
    )


def _pages(dataset: Dataset | None, labels_by_name: dict[str, str]) -> dict[str, str]:
    if dataset is None:
        return {}
    return {label: reverse(name, args=[dataset.slug]) for name, label in labels_by_name.items()}


def _own_queues(user: User, dataset: Dataset | None) -> dict[str, str]:
    """Links to the queues in which work waits for this person."""
    member = access.enter(user, dataset.slug).member if dataset else None
    if dataset is None or member is None:
        return {}
    stages = [stage for stage in progress.queues_of(member) if progress.waiting(member, stage)]
    return {f"Open the {stage} queue": reverse("work", args=[dataset.slug, stage]) for stage in stages}


def _checking(user: User, dataset: Dataset | None, *, is_done: bool) -> Step:
    links = _own_queues(user, dataset)
    if dataset is None or dataset.votes:
        words = (
            "A reviewer approves each sample, and evaluators answer it without seeing its answer. "
            "Generated pairs need neither."
        )
        links |= _pages(dataset, {"team": "Set up the team"})
    elif dataset.self_review and dataset.reviews <= 1:
        words = "Approve each of your samples in the review queue. Generated pairs need no review."
    else:
        words = "Someone else must approve each sample in the review queue. Generated pairs need no review."
        links |= _pages(dataset, {"team": "Set up the team"})
    return Step("Have them checked", words, links, is_done=is_done)


def _building(user: User, since: datetime) -> list[Step]:
    dataset = _new_dataset(user, since, consensus=False)
    present = set(dataset.samples.values_list("stage", flat=True).distinct()) if dataset else set()
    release = dataset.releases.first() if dataset else None
    adding = _pages(dataset, {"studio": "Open the studio", "dataset-import": "Import a file"})
    freezing = {}
    if dataset:
        adding["Generate pairs"] = f"{reverse('generators')}?dataset={dataset.slug}"
        freezing["Freeze it"] = f"{reverse('releases')}?dataset={dataset.slug}&whole_pairs"
    return [
        Step(
            "Create a dataset",
            "Its policy says how many people check each sample. Choose Solo if you work alone.",
            {"Create it": f"{reverse('home')}#new-dataset"},
            is_done=dataset is not None,
        ),
        Step(
            "Add pairs",
            "A pair is one true sample and one false sample that differ in one fact. Make them from your own "
            "photographs, bring a file, or have a program draw them.",
            adding,
            is_done=bool(present - {Stage.DRAFT}),
        ),
        _checking(user, dataset, is_done=Stage.ACCEPTED in present),
        Step(
            "Freeze a release",
            "A release is a copy of the accepted samples that never changes. Models are scored on it.",
            freezing,
            is_done=release is not None,
        ),
        Step(
            "Use your benchmark",
            "Score models on it, export it, or publish its leaderboard.",
            {"Open the release": release.get_absolute_url()} if release else {},
        ),
    ]


def _scoring(user: User, since: datetime) -> list[Step]:
    release = releases.listed(by=user).filter(archived=False).first()
    run = Run.objects.filter(created_by=user, created_at__gte=since).order_by("created_at").last()
    getting = {
        "Import a benchmark": reverse("release-import"),
        "Build your own": reverse("offer", args=["benchmark"]),
    }
    return [
        model_step(user),
        Step(
            "Get a benchmark",
            "Models are scored on a release: samples with known answers, such as the paper's ViVerBench.",
            getting,
            is_done=release is not None,
            missing="" if release else "There is no benchmark yet.",
        ),
        Step(
            "Evaluate",
            "On the release's page, choose the model and press Evaluate. You can also upload replies there.",
            {f"Open {release}": release.get_absolute_url(), "All releases": reverse("releases")}
            if release
            else {},
            is_done=run is not None,
        ),
        Step(
            "Read the score",
            "It comes with a 95% interval. Each task's name opens the replies behind its figure.",
            {"Open the run": run.get_absolute_url(), "Leaderboard": reverse("leaderboard")} if run else {},
        ),
    ]


def _ranking(user: User, since: datetime) -> list[Step]:
    ranking = managing.listed(user).filter(created_at__gte=since).order_by("created_at").last()
    dataset = ranking.dataset if ranking else _new_dataset(user, since, consensus=True)
    verifier = model_step(user)
    is_evaluator = dataset is not None and Role.EVALUATOR in access.enter(user, dataset.slug).roles
    voting = _own_queues(user, dataset) if is_evaluator else _pages(dataset, {"team": "Add evaluators"})
    reading = {"Open the ranking": ranking.get_absolute_url()} if ranking else {}
    if not ranking and (earlier := managing.listed(user).order_by("created_at").last()):
        reading = {"See an earlier ranking": earlier.get_absolute_url()}
    return [
        verifier._replace(
            words=f"{verifier.words} A file of scores can take its place.",
            is_done=verifier.is_done or bool(dataset),
        ),
        Step(
            "Bring the images",
            "Drop a folder that has a subfolder for each image model.",
            {"Bring a folder": f"{reverse('label-images')}?rank"},
            is_done=dataset is not None,
        ),
        Step(
            "Draw and score",
            "The verifier scores every image, and Viver draws a random few for people to label.",
            _pages(dataset, {"rankings": "Start the ranking"}),
            is_done=ranking is not None,
        ),
        Step(
            "Label the drawn images",
            "Your labels correct the verifier's mistakes. Without them, the figures are its own.",
            voting if ranking else {},
            is_done=ranking is not None and is_evaluator and not voting,
        ),
        Step("Read the ranking", "Each image model gets a pass rate with a 95% interval.", reading),
    ]


OFFERS = [
    Offer(
        "label",
        "Label my images",
        "Ask your own questions, and vote alone or as a team.",
        page="label-images",
    ),
    Offer(
        "benchmark",
        "Build a paired benchmark",
        "Make true and false samples, check and freeze them.",
        _building,
    ),
    Offer("score", "Score a verifier", "See how well a model judges images against prompts.", _scoring),
    Offer("rank", "Rank image models", "Compare them with a verifier and a few human labels.", _ranking),
]
