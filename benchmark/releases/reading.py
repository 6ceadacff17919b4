"""Finding a release, reading its samples and describing it."""

from collections.abc import Iterable, Iterator

from django.db.models import Count, QuerySet
from typing_extensions import TypedDict

from annotation import tasks
from annotation.samples import bulk_import, meta, meta_queries
from annotation.samples.content import Record
from annotation.tasks import TASKS, Task, TaskJson
from annotation.team import seen_answers
from benchmark.models import Entry, Release
from benchmark.releases import hash_and_balance, meta_filters, wordings
from benchmark.releases.choosing import NO_FILTERS, FiltersJson
from benchmark.shortcuts import reports
from benchmark.shortcuts.subjects import Subject
from viver import text
from viver.errors import NotFound, did_you_mean
from viver.models import User


def managed_by(user: User | None) -> QuerySet[Release]:
    """The releases whose samples and runs someone may see. `None` is the command line."""
    if user is None or user.is_admin:
        return Release.objects.all()
    return Release.objects.filter(created_by=user) if user.is_researcher else Release.objects.none()


def listed(*, by: User | None = None, dataset: str = "") -> QuerySet[Release]:
    """Newest first. With a dataset's slug, those that were made from it, alone or merged with others."""
    found = managed_by(by).select_related("dataset")
    if dataset:
        return found.filter(datasets__contains=[text.checked(dataset, "The dataset", limit=200)])
    return found


def find(name: str, *, by: User | None = None) -> Release:
    """To a researcher, someone else's release looks like one that does not exist."""
    if release := managed_by(by).filter(name=text.checked(name, "The name", limit=200)).first():
        return release
    hint = did_you_mean(name, managed_by(by).values_list("name", flat=True))
    raise NotFound(f'There is no release called "{name}".{hint or " `viver release list` shows them."}')


def find_task(release: Release, name: str) -> Task:
    """One of the release's tasks, or of the paper's."""
    return tasks.find(name, TASKS | release.tasks)


def entries(release: Release, *, task: str = "", where: Iterable[str] = ()) -> QuerySet[Entry]:
    """In order. Each filter in `where` is `FIELD=VALUE`, for a field of meta or for "task"."""
    found = release.entries.order_by("position")
    conditions = meta.read_conditions(condition for condition in where if condition)
    if task:
        found = found.filter(task=find_task(release, task).slug)
    if names := conditions.pop("task", []):
        found = found.filter(task__in=[find_task(release, name).slug for name in names])
    meta_filters.check(conditions, release.meta_fields)
    return meta_queries.matching(found, conditions)


def entry(release: Release, position: int) -> Entry:
    if found := release.entries.filter(position=position).first():
        return found
    raise NotFound("There is no such sample in this release.")


def records(release: Release) -> Iterator[Record]:
    """Its samples in order, a few hundred in memory at a time. Call `reveal` if a person gets them."""
    for start in range(0, release.size, bulk_import.CHUNK):
        chunk = release.entries.filter(position__gte=start, position__lt=start + bulk_import.CHUNK)
        yield from (entry.record for entry in chunk.order_by("position"))


def reveal(release: Release, user: User | None, *, only: Iterable[Entry] | None = None) -> None:
    """Record that a person is shown the release's answers, which bars their blind votes on them.

    `None` is the command line. It checks no rights: `find` does.
    """
    shown = release.entries.exclude(source=None)
    if only is not None:
        shown = shown.filter(pk__in=[entry.pk for entry in only])
    seen_answers.show(user, shown.values_list("source__sample__pair", flat=True))


def warnings(release: Release, viewer: User | None = None) -> list[str]:
    """About its wordings, balance and unaudited samples, and the shortcuts in its latest report."""
    found = wordings.warnings(release) + hash_and_balance.warnings(release.balance)
    if release.unaudited:
        count = text.counted(release.unaudited, "model-made sample was", "model-made samples were")
        found.append(f"{count} accepted without an audit.")
    if unpaired := _count_unpaired_halves(release):
        count = text.counted(unpaired, "sample is", "samples are")
        found.append(f"{count} unpaired here, because people gave both halves of a pair the same answer.")
    found += chosen_against(release)
    report = reports.latest(Subject("release", release.name), viewer)
    if report and report.result:
        found += report.result["warnings"]
    return found


def chosen_against(release: Release) -> list[str]:
    """A sentence for each model whose misses chose some of its samples."""
    if "missed_by" not in release.meta_fields:
        return []
    chosen = release.entries.filter(meta__has_key="missed_by")
    counts = chosen.values_list("meta__missed_by").annotate(Count("pk")).order_by("meta__missed_by")
    return [
        f"{text.counted(count, 'sample was', 'samples were')} kept because {meta.as_text(model)} missed "
        "their pairs, so this release understates that model and others like it."
        for model, count in counts
    ]


def _count_unpaired_halves(release: Release) -> int:
    if not release.labelled_by_votes:
        return 0
    return release.entries.filter(pair=None, source__sample__pair__key__isnull=False).count()


class EntryJson(TypedDict):
    id: str
    pair: str | None
    task: str
    prompt: str
    answer: bool
    explanation: str
    regions: list[list[float]]
    checklist: list[str]
    meta: meta.Meta


def describe_entry(entry: Entry) -> EntryJson:
    return {
        "id": entry.key,
        "pair": entry.pair,
        "task": entry.task,
        "prompt": entry.prompt,
        "answer": entry.answer,
        "explanation": entry.explanation,
        "regions": entry.regions,
        "checklist": entry.checklist,
        "meta": entry.meta,
    }


class TaskBalanceJson(TypedDict):
    true: int
    false: int
    lone: int  # halves whose twin is not in the release


class ReleaseJson(TypedDict):
    name: str
    dataset: str | None  # null if it was imported, or made from several
    datasets: list[str]
    filters: FiltersJson
    samples: int
    sha256: str
    tasks: dict[str, TaskBalanceJson]
    task_definitions: list[TaskJson]
    meta_fields: list[str]
    warnings: list[str]
    public: bool
    archived: bool
    simulated_votes: bool
    imported_votes: int
    labelled_by_votes: int  # samples
    unaudited: int
    created_at: str


def describe(release: Release, viewer: User | None = None) -> ReleaseJson:
    return {
        "name": release.name,
        "dataset": release.dataset.slug if release.dataset else None,
        "datasets": release.datasets,
        "archived": release.archived,
        "filters": release.filters or NO_FILTERS,
        "samples": release.size,
        "sha256": release.sha256,
        "tasks": release.balance,
        "task_definitions": [task.describe() for task in release.tasks.values()],
        "meta_fields": release.meta_fields,
        "warnings": warnings(release, viewer),
        "public": release.public,
        "simulated_votes": release.simulated,
        "imported_votes": release.imported_votes,
        "labelled_by_votes": release.labelled_by_votes,
        "unaudited": release.unaudited,
        "created_at": release.created_at.isoformat(),
    }
