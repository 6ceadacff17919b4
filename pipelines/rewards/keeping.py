"""Keeping a random share of what a reward scores, as samples with no answer for people to vote on."""

import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from django.db import transaction
from django.db.models import F, Max, QuerySet

from annotation import access, datasets
from annotation.models import Dataset, Role
from annotation.samples import authoring, bulk_import
from annotation.samples.content import Content, Record
from annotation.tasks import Task, catalogue
from annotation.team import members
from pipelines.models import KeptReward, RewardStep
from pipelines.rewards.items import Item
from pipelines.rewards.scorer import Scored
from viver.errors import Conflict, NotFound, ViverError
from viver.images import image_store
from viver.models import User

MAX_STEP = 2**31 - 1
SHOWS_PROMPT = Task.own(
    "shows-prompt",
    name="Shows the prompt",
    question="Does the image show everything that the prompt describes?",
    category="Rewards",
    needs_prompt=True,
)
MAKES_EDIT = Task.own(
    "makes-edit",
    name="Makes the edit",
    question="Is the last image the first one with the prompt's edit made, and with nothing else changed?",
    category="Rewards",
    needs_prompt=True,
)

_chance = random.SystemRandom()


def watched(by: User | None) -> QuerySet[Dataset]:
    """The person's datasets in which rewards have been kept."""
    return access.run_by(by).filter(pk__in=RewardStep.objects.values("dataset"))


def find(slug: str, by: User | None) -> Dataset:
    dataset = access.enter(by, slug).require_admin().dataset
    if not dataset.reward_steps.exists():
        raise NotFound(f"No reward has been kept in {dataset.slug}.")
    return dataset


def dataset_for(slug: str, share: float, by: User | None) -> Dataset | None:
    """Where a share is to be kept, if any. A new dataset takes one vote a sample, and its maker may vote."""
    if bool(slug) != bool(share):
        raise ViverError("Give `keep` and `dataset` together: the share to keep, and where.")
    if not slug:
        return None
    if not Dataset.objects.filter(slug=datasets.check_slug(slug, "a dataset")).exists():
        with suppress(Conflict), transaction.atomic():  # a trainer's other process may be quicker
            created = datasets.create(slug, policy="consensus", owner=access.owner_for(by))
            datasets.configure(created, datasets.Settings(votes=1))
            if by:
                members.join(created, [by], [Role.EVALUATOR, Role.RECHECKER])
    dataset = access.enter(by, slug).require_admin().dataset
    if not dataset.consensus:
        raise ViverError(f"Rewards cannot be kept in {slug}. {bulk_import.ONLY_CONSENSUS}")
    return dataset


def keep(
    dataset: Dataset,
    share: float,
    step: int | None,
    scored: Sequence[tuple[Item, Scored]],
    *,
    model: str,
    by: User | None,
) -> int:
    """Count all the rewards under their step, and keep each item with that chance. Gives how many it kept.

    Without a step, each call counts as the next one.
    """
    rewarded = [(item, each.reward) for item, each in scored if each.reward is not None]
    with transaction.atomic():
        authoring.lock_keys(dataset)
        if step is None:
            step = min(MAX_STEP, (dataset.reward_steps.aggregate(last=Max("step"))["last"] or 0) + 1)
        RewardStep.objects.get_or_create(dataset=dataset, step=step)
        dataset.reward_steps.filter(step=step).update(
            scored=F("scored") + len(rewarded),
            failed=F("failed") + len(scored) - len(rewarded),
            total=F("total") + sum(reward for _, reward in rewarded),
        )
    drawn = [(item, reward) for item, reward in rewarded if _chance.random() < share]
    if not drawn:
        return 0
    meta = {"step": step, "verifier": model}
    records = [Record(_content(item, by), meta=meta | {"reward": reward}) for item, reward in drawn]
    # The same picture at a later step is a new draw, and needs a vote of its own.
    by_key = {f"{step}-{record.key}": record for record in records}

    def note_draws() -> None:
        samples = dataset.samples.filter(key__in=by_key)
        kept = [
            KeptReward(sample=each, step=step, reward=by_key[each.key].meta["reward"]) for each in samples
        ]
        KeptReward.objects.bulk_create(kept, ignore_conflicts=True)

    named = [replace(record, id=key) for key, record in by_key.items()]
    return bulk_import.add_records(dataset, named, by=by, then=note_draws)["imported"]


def _content(item: Item, by: User | None) -> Content:
    """People judge an edit without its reference."""
    files = item.files[:-1] if item.has_reference else item.files
    images = [image_store.store_upload(file, by) if by else image_store.store(file) for file in files]
    return Content.build(
        task=catalogue.adopt(MAKES_EDIT if item.initial else SHOWS_PROMPT),
        prompt=item.prompt,
        images=[image.digest for image in images],
        answer=None,
        checklist=item.checklist,
    )
