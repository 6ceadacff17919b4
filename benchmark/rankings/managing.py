"""Starting, finding and deleting rankings, and keeping the voters' queue to what was drawn."""

import hashlib
import json
from collections import defaultdict
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from pydantic import Field

from annotation import access
from annotation.models import ANSWER, Dataset, Stage
from annotation.queues import setting_aside
from annotation.samples import authoring, bulk_import, meta, meta_queries
from annotation.tasks import catalogue
from benchmark.models import RankedImage, Ranking
from benchmark.rankings import drawing, uploaded_scores
from benchmark.rankings.job import Rank
from benchmark.releases import meta_filters
from benchmark.scoring.judge import identity
from benchmark.scoring.reply_file import Line
from inference import registry
from inference.calling import costs, roles
from viver import activity_log, jobs, text
from viver.errors import NotFound, ViverError
from viver.models import Job, User
from viver.schemas import Body
from viver.web import site_path

DEFAULT_LABELS = 40
MAX_GROUPS = 30


class Order(Body):
    by: str = Field(max_length=meta.MAX_FIELD_NAME, description="The meta field that names the image model.")
    model: str = Field(default="", description="The verifier, unless its scores come in a file.")
    task: str = Field(default="", description="Only this task. By default, all are pooled.")
    labels: int | None = Field(
        default=None,
        ge=0,
        le=1_000_000,
        description=f"How many images of each image model people label. At first, {DEFAULT_LABELS}.",
    )
    labels_are_random: bool = Field(
        default=False, description="The labels that exist were made on a random sample, or on every image."
    )
    keep_queue: bool = Field(default=False, description="Voters also get the images that were not drawn.")
    budget: float | None = Field(default=None, description="The job pauses once it has spent this.")


class ScoreFile(NamedTuple):
    name: str
    lines: list[Line]


def listed(by: User | None) -> QuerySet[Ranking]:
    return Ranking.objects.filter(dataset__in=access.run_by(by)).select_related("dataset", "job")


def find(ranking_id: int, *, by: User | None = None) -> Ranking:
    if ranking := listed(by).filter(pk=ranking_id).first():
        return ranking
    raise NotFound(f"There is no ranking {ranking_id}.")


@transaction.atomic
def start(
    dataset: Dataset, order: Order, file: ScoreFile | None = None, *, by: User | None, background: bool = True
) -> Ranking:
    """Draw the images to label, and have the verifier score those that it has not.

    The same dataset, field, task and verifier again give the same ranking, brought up to date.
    """
    if bool(order.model) == bool(file):
        raise ViverError("Name a verifier with `model`, or give a file of `scores`, but not both.")
    authoring.lock_keys(dataset)  # so that a double click makes one ranking
    if file:
        name = text.cleaned(file.name)[:100]
        asked: dict[str, Any] = {}
    else:
        model = registry.find_chat(order.model, by=by)
        name = model.name
        asked = identity(model.spec)
        if order.budget is not None:
            costs.require_prices(name, model.spec)
    asked.pop("base_url", None)  # a corrected address is still the same verifier
    ranking, _ = Ranking.objects.get_or_create(
        dataset=dataset,
        field=text.checked(order.by, "The meta field", limit=meta.MAX_FIELD_NAME),
        task=catalogue.find(order.task).slug if order.task else "",
        verifier=name,
        identity=hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest(),
        defaults={"labels": 0 if order.labels_are_random else DEFAULT_LABELS, "created_by": by},
    )
    ranking.labels_are_random = order.labels_are_random
    ranking.keeps_queue = order.keep_queue
    _take_in_samples(ranking)
    draw(ranking, ranking.labels if order.labels is None else order.labels)
    if file:
        uploaded_scores.store(ranking, file.lines)
    elif not (background and ranking.is_active and ranking.job and order.budget == ranking.job.budget):
        _start_job(ranking, roles.params_from_models({"verifier": model}), order.budget, by, background)
    return ranking


def _start_job(
    ranking: Ranking, params: dict[str, Any], budget: float | None, by: User | None, background: bool
) -> None:
    if ranking.job:
        jobs.stop(ranking.job, Job.State.CANCELLED)  # the new job plans what this one left undone
    ranking.images.filter(score=None).update(gap="", explanation="")  # so that they are asked again
    ranking.job = jobs.create(
        Rank,
        {**params, "ranking": ranking.pk, "dataset": ranking.dataset.slug},
        title=f"Score {ranking.dataset.slug} with {ranking.verifier}",
        by=by,
        queue=roles.queue(params),
        link=site_path.added(f"/rankings/{ranking.pk}"),
        budget=budget,
        background=background,
    )
    ranking.save(update_fields=["job"])


def _take_in_samples(ranking: Ranking) -> None:
    """Give each sample that has the field a row, with its place in its image model's random order."""
    stored = {row.sample_id: row for row in ranking.images.all()}
    # One that was removed later keeps its place, so that removing moves no other into the draw.
    samples = ranking.population.filter(~Q(stage=Stage.REMOVED) | Q(pk__in=ranking.images.values("sample")))
    meta_filters.check({ranking.field: [""]}, meta_queries.field_names(samples))
    with_group: Any = samples.annotate(value=meta_queries.value_of(ranking.field)).filter(value__isnull=False)
    groups: dict[str, dict[str, Any]] = defaultdict(dict)
    for sample in with_group.values("pk", "key", "value", "revision", "revision__task", "revision__prompt"):
        groups[sample["value"]][sample["key"]] = sample
    if len(groups) > MAX_GROUPS:
        raise ViverError(
            f'"{ranking.field}" has {len(groups):,} values, and a ranking takes {MAX_GROUPS} image models. '
            "Choose the field that names them."
        )
    rows = []
    for group, by_key in groups.items():
        candidates = [
            drawing.Candidate(key, each["revision__task"], each["revision__prompt"])
            for key, each in by_key.items()
        ]
        for place, key in enumerate(drawing.random_order(ranking.dataset.slug, group, candidates)):
            sample = by_key[key]
            rows.append(
                RankedImage(
                    ranking=ranking,
                    sample_id=sample["pk"],
                    revision_id=sample["revision"],
                    group=group,
                    place=place,
                )
            )
    _store_rows(ranking, rows, stored)


def _store_rows(ranking: Ranking, rows: list[RankedImage], stored: dict[Any, RankedImage]) -> None:
    """A score stays while its revision does. A new order makes the labels so far like chosen ones."""
    places = {row.sample_id: (row.group, row.place, row.revision_id) for row in rows}
    if places == {key: (row.group, row.place, row.revision_id) for key, row in stored.items()}:
        return
    for row in rows:
        if (old := stored.get(row.sample_id)) and old.revision_id == row.revision_id:
            row.score = old.score
            row.gap = old.gap
            row.explanation = old.explanation
    ranking.images.all().delete()
    RankedImage.objects.bulk_create(rows, batch_size=bulk_import.CHUNK)


@transaction.atomic
def draw(ranking: Ranking, labels: int) -> None:
    """Have people label the first `labels` images of each image model. More keeps the earlier ones."""
    authoring.lock_keys(ranking.dataset)
    ranking.labels = labels
    ranking.save(update_fields=["labels", "labels_are_random", "keeps_queue"])
    ranking.images.filter(place__gte=labels).update(is_drawn=False, was_chosen=False)
    fresh = ranking.images.filter(place__lt=labels, is_drawn=False)
    answered = ranking.dataset.samples.alias(known=ANSWER).filter(Q(known__isnull=False) | Q(votes__gt=0))
    drawn_by_another = RankedImage.objects.filter(
        sample=OuterRef("sample"),
        ranking__field=ranking.field,
        ranking__task=ranking.task,
        is_drawn=True,
        was_chosen=False,
    )
    fresh.filter(~Exists(drawn_by_another), sample__in=answered).update(was_chosen=True)
    fresh.update(is_drawn=True)
    _arrange_queue(ranking.dataset)
    activity_log.record("ranking.draw", ranking.dataset.slug, f"{labels:,} of each {ranking.field}")


@transaction.atomic
def keep_queue(ranking: Ranking, keep: bool) -> None:
    """Give voters the images that were not drawn too, or stop that."""
    ranking.keeps_queue = keep
    draw(ranking, ranking.labels)


def _arrange_queue(dataset: Dataset) -> None:
    """A sample is set aside if a ranking wants only drawn images labelled, and none has drawn it."""
    rows = RankedImage.objects.filter(ranking__dataset=dataset, sample=OuterRef("pk"))
    is_passed_over = Exists(rows.filter(ranking__keeps_queue=False, ranking__labels__gt=0))
    is_wanted = Exists(rows.filter(Q(is_drawn=True) | Q(ranking__keeps_queue=True)))
    setting_aside.only(dataset, dataset.samples.filter(is_passed_over, ~is_wanted))


@transaction.atomic
def delete(ranking: Ranking) -> None:
    """People's labels stay, and what it had set aside returns to the queue."""
    dataset = ranking.dataset
    authoring.lock_keys(dataset)
    if ranking.job:
        jobs.stop(ranking.job, Job.State.CANCELLED)
    activity_log.record("ranking.delete", dataset.slug, str(ranking))
    ranking.delete()
    _arrange_queue(dataset)
