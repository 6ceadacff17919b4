"""Creating a dataset and changing its settings."""

import re
from copy import copy
from dataclasses import asdict
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Sum
from pydantic import Field
from typing_extensions import TypedDict

from annotation.models import BATCHED, GROUPS, NO_GROUP, Assignment, Dataset, Line, Sample, Stage
from annotation.policies import POLICIES
from annotation.samples import stages
from annotation.tasks import Task, catalogue
from annotation.team import changing_policy
from annotation.votes.recheck_threshold import votes_wanted
from viver import activity_log, text
from viver.errors import Conflict, NotFound, ViverError, did_you_mean
from viver.models import User
from viver.schemas import Body

ALL_TASKS = "all"  # the key of the guideline that is added to every task's own
MAX_TITLE = 200
MAX_GUIDELINE = 10_000


class Settings(Body):
    """Settings to change. An empty guideline brings the built-in one back.

    Another `policy` brings its own numbers, but for those that are given beside it.
    """

    title: str | None = None
    policy: str | None = None
    reviews: int | None = Field(default=None, ge=0, le=20)
    votes: int | None = Field(default=None, ge=0, le=100)
    recheck_misses: int | None = Field(default=None, ge=1, le=100)
    self_review: bool | None = None
    reviewer_rechecks: bool | None = None
    lease_minutes: int | None = Field(default=None, ge=1, le=240)
    repeat_wait_minutes: int | None = Field(default=None, ge=0, le=525_600)
    gold_percent: int | None = Field(default=None, ge=0, le=50)
    stop_early: bool | None = None
    agreement_percent: int | None = Field(default=None, ge=0, le=100)
    guidelines: dict[str, str] | None = None


def check_slug(slug: str, what: str) -> str:
    """Refuse a name that could not stand in an address or a command."""
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,63}", slug, re.ASCII):
        raise ViverError(
            f"{slug[:80]!r} cannot name {what}. Use up to 64 letters, digits, dots, hyphens and "
            "underscores, and begin with a letter or digit."
        )
    return slug


def _preset(policy: str) -> dict[str, Any]:
    if policy not in POLICIES:
        raise ViverError(f"The policies are: {', '.join(POLICIES)}.")
    return asdict(POLICIES[policy])


def create(slug: str, *, policy: str = "paper", title: str = "", owner: User | None = None) -> Dataset:
    check_slug(slug, "a dataset")
    preset = _preset(policy)
    title = text.checked(title.strip(), "The title", limit=MAX_TITLE)
    try:
        with transaction.atomic():
            dataset = Dataset.objects.create(slug=slug, title=title, policy=policy, owner=owner, **preset)
            Line.objects.bulk_create(Line(dataset=dataset, group=group) for group in (*GROUPS, NO_GROUP))
            activity_log.record("dataset.create", slug, policy)
    except IntegrityError:
        raise Conflict(f'There is already a dataset called "{slug}". Choose another name.') from None
    return dataset


def find_or_create(slug: str, *, policy: str = "paper", owner: User | None = None) -> Dataset:
    check_slug(slug, "a dataset")
    if dataset := Dataset.objects.filter(slug=slug).first():
        return dataset
    return create(slug, policy=policy, owner=owner)


def find(slug: str) -> Dataset:
    """For the command line and admins. Everyone else comes through `access.enter`."""
    if dataset := Dataset.objects.filter(slug=text.checked(slug, "The name", limit=200)).first():
        return dataset
    hint = did_you_mean(slug, Dataset.objects.values_list("slug", flat=True))
    raise NotFound(f'There is no dataset called "{slug}".{hint or " Create it first."}')


@transaction.atomic
def configure(dataset: Dataset, settings: Settings) -> Dataset:
    """Change settings. New quotas apply to the samples that are still in review or evaluation."""
    dataset.refresh_from_db(from_queryset=Dataset.objects.select_for_update(no_key=True))
    old_settings = _current_settings(dataset)
    was_consensus = dataset.consensus
    old_rules = {stage: _rules_of(dataset, stage) for stage in (Stage.REVIEW, Stage.EVALUATION)}
    _change_numbers(dataset, settings)
    dataset.title = text.checked(dataset.title.strip(), "The title", limit=MAX_TITLE)
    _change_guidelines(dataset, settings.guidelines or {})
    _check_numbers(dataset)
    dataset.save()
    activity_log.changed("dataset.set", dataset.slug, old_settings, _current_settings(dataset))
    if dataset.consensus != was_consensus:
        changing_policy.regroup(dataset)
    for stage, rules in old_rules.items():
        if _rules_of(dataset, stage) != rules:
            _apply_quota(dataset, stage)
    return dataset


def _rules_of(dataset: Dataset, stage: str) -> tuple[int, ...]:
    """The settings on which the seats of a sample at this stage depend."""
    if stage == Stage.REVIEW:
        return (dataset.reviews,)
    if dataset.stop_early:
        return (dataset.votes, dataset.consensus, dataset.recheck_misses, dataset.agreement_percent)
    return (dataset.votes, dataset.consensus)


def _change_numbers(dataset: Dataset, settings: Settings) -> None:
    if settings.policy is not None and settings.policy != dataset.policy:
        for name, value in _preset(settings.policy).items():
            setattr(dataset, name, value)
    old_votes = dataset.votes
    old_misses = dataset.recheck_misses
    for name, value in settings.model_dump(exclude_none=True, exclude={"guidelines"}).items():
        setattr(dataset, name, value)
    if dataset.consensus and dataset.votes != old_votes and dataset.recheck_misses == old_misses:
        # Someone who labels alone sets `votes` to 1, and should not have to learn of another setting.
        follows_majority = settings.recheck_misses is None and old_misses == old_votes // 2 + 1
        if follows_majority or old_misses > dataset.votes:
            dataset.recheck_misses = dataset.votes // 2 + 1


def _check_numbers(dataset: Dataset) -> None:
    if dataset.consensus:
        if dataset.reviews:
            raise ViverError(
                "Under consensus there is no review. Set `reviews` to 0, or choose another policy."
            )
        if not dataset.votes:
            raise ViverError("Under consensus, votes give the answers. Set `votes` to 1 or more.")
    elif not dataset.reviews:
        raise ViverError("Only consensus has no review. Set `reviews` to 1 or more, or choose that policy.")
    elif dataset.stop_early or dataset.agreement_percent:
        raise ViverError("`stop_early` and `agreement_percent` are for consensus. Choose that policy first.")
    if 0 < dataset.votes < dataset.recheck_misses:
        raise ViverError(
            f"`recheck_misses` ({dataset.recheck_misses}) is above `votes` ({dataset.votes}), "
            "so nothing would ever be rechecked. Lower it."
        )


def _current_settings(dataset: Dataset) -> dict[str, Any]:
    return {name: copy(getattr(dataset, name)) for name in Settings.model_fields}


def _change_guidelines(dataset: Dataset, guidelines: dict[str, str]) -> None:
    for task, words in guidelines.items():
        key = task if task == ALL_TASKS else catalogue.find(task).slug
        dataset.guidelines[key] = text.checked(words.strip(), "A guideline", limit=MAX_GUIDELINE)
    dataset.guidelines = {task: words for task, words in dataset.guidelines.items() if words}


def _apply_quota(dataset: Dataset, stage: str) -> None:
    waiting = dataset.samples.filter(~BATCHED, stage=stage)
    if stages.quota(dataset, stage):
        # Samples that nobody was given need only their seats set, which can be done for all at once.
        is_begun = Q(Exists(Assignment.objects.filter(sample=OuterRef("pk"), stage=stage))) | Q(votes__gt=0)
        _set_first_seats(dataset, stage, waiting.exclude(is_begun))
        waiting = waiting.filter(is_begun)
    for sample in stages.lock_each(waiting):
        # A late answer to one of these leases still counts if a seat is free.
        stages.end_leases(sample.assignments.all())
        stages.settle(sample)


def _set_first_seats(dataset: Dataset, stage: str, untouched: QuerySet[Sample]) -> None:
    if stage == Stage.REVIEW:
        untouched.update(seats=dataset.reviews)
        return
    untouched = untouched.filter(is_set_aside=False)
    untouched.filter(revision__answer=None).update(seats=votes_wanted(dataset, None))
    # Before any vote, a true sample wants as many as a false one.
    untouched.exclude(revision__answer=None).update(seats=votes_wanted(dataset, True))


def guideline(dataset: Dataset, task: str | Task) -> str:
    """The dataset's guideline for the task, or else the task's own, and then that for every task."""
    if isinstance(task, str):
        task = catalogue.find(task)
    paragraphs = [dataset.guidelines.get(task.slug) or task.guideline, dataset.guidelines.get(ALL_TASKS)]
    return "\n\n".join(paragraph for paragraph in paragraphs if paragraph)


class StatusJson(TypedDict):
    stages: dict[str, int]  # samples, by stage
    votes: int


def status(dataset: Dataset, visible: QuerySet[Sample] | None = None) -> StatusJson:
    samples = dataset.samples.all() if visible is None else visible
    by_stage = dict.fromkeys(Stage.values, 0)
    all_votes = 0
    for stage, count, votes in samples.values_list("stage").annotate(n=Count("*"), cast=Sum("votes")):
        by_stage[stage] = count
        all_votes += votes
    return {"stages": by_stage, "votes": all_votes}


class DatasetJson(TypedDict):
    slug: str
    policy: str
    title: str
    reviews: int
    votes: int
    recheck_misses: int
    self_review: bool
    reviewer_rechecks: bool
    lease_minutes: int
    repeat_wait_minutes: int
    gold_percent: int
    consensus: bool
    stop_early: bool
    agreement_percent: int
    guidelines: dict[str, str]  # by task, or under "all"
    archived: bool


def describe(dataset: Dataset) -> DatasetJson:
    return {
        "slug": dataset.slug,
        "policy": dataset.policy,
        "title": dataset.title,
        "reviews": dataset.reviews,
        "votes": dataset.votes,
        "recheck_misses": dataset.recheck_misses,
        "self_review": dataset.self_review,
        "reviewer_rechecks": dataset.reviewer_rechecks,
        "lease_minutes": dataset.lease_minutes,
        "repeat_wait_minutes": dataset.repeat_wait_minutes,
        "gold_percent": dataset.gold_percent,
        "consensus": dataset.consensus,
        "stop_early": dataset.stop_early,
        "agreement_percent": dataset.agreement_percent,
        "guidelines": dataset.guidelines,
        "archived": dataset.archived,
    }
