"""What leaves Viver: a release, a dataset's samples or its votes. Whoever gets answers is recorded first."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any
from uuid import UUID

from django.db.models import F, QuerySet

from annotation.access import Access
from annotation.models import ImportedVote, Sample, Stage
from annotation.pairs import agreeing_labels
from annotation.samples import bulk_import, stages
from annotation.samples.content import Content, Record
from annotation.tasks import Task, catalogue
from annotation.tasks.definition import TaskJson
from annotation.team import seen_answers
from annotation.votes import labels
from benchmark import releases
from benchmark.files.exporting import columns, packing
from benchmark.files.exporting.packing import Export, Package
from benchmark.files.rows import SAMPLE, Columns
from benchmark.files.spool import Spool
from benchmark.models import Release
from viver import activity_log
from viver.errors import NotAllowed, ViverError
from viver.images import image_store
from viver.models import User
from viver.uploads import file_names

_SIMULATED = "Some of the blind votes behind these samples are simulated: a script cast them, not a person."
_IMPORTED = "Some of the votes behind these samples were cast in another tool, and imported."


def _row(record: Record, tasks: Mapping[str, Task]) -> dict[str, Any]:
    """The cells of every column that a release's export may have."""
    content = record.content
    return {
        "id": record.key,
        "pair": record.pair,
        "task": content.task,
        "prompt": content.prompt,
        "question": content.question,
        "images": content.images,
        "answer": content.answer,
        "explanation": content.explanation,
        "regions": content.regions,
        "credit": content.credit,
        "checklist": content.checklist,
        "meta": record.meta,
        "task_definition": _definition(content, tasks[content.task]),
    }


def _definition(content: Content, task: Task) -> TaskJson | None:
    """A lab's own task, with the question that this sample was asked, which may since have been reworded."""
    if task.is_built_in:
        return None
    definition = task.describe()
    definition["question"] = content.asked
    return definition


def _export(name: str, title: str, facts: list[str], first: Columns, rows: Spool[dict[str, Any]]) -> Export:
    """`first` are the columns that come before `meta`."""
    written = first | {"meta": "json"}
    if any(row["checklist"] for row in rows):
        written["checklist"] = "json"
    if any(row["task_definition"] for row in rows):
        written["task_definition"] = "json"
    return Export(
        name=name,
        title=title,
        facts=facts,
        columns=written,
        rows=rows,
        size=len(rows),
        read_image=image_store.plain_file,
    )


def of_release(release: Release, by: User | None) -> Export:
    if by and not by.manages(release.created_by_id):
        raise NotAllowed("This is for admins, and for the researcher who made the release.")
    releases.reveal(release, by)
    activity_log.record("release.export", release)
    facts = [
        f"A Viver release, frozen on {release.created_at:%Y-%m-%d}.",
        f"Its content has the SHA-256 `{release.sha256}`, and keeps it when it is imported as a release.",
    ]
    if release.simulated:
        facts.append(_SIMULATED)
    if release.imported_votes:
        facts.append(_IMPORTED)
    rows = Spool(_row(record, release.tasks) for record in releases.records(release))
    return _export(release.name, release.name, facts, SAMPLE, rows)


def at_stage(access: Access, stage: str = "") -> QuerySet[Sample]:
    """The samples at one stage or, by default, all that were not removed."""
    samples = access.require_admin().samples()
    if stage and stage not in Stage.values:
        raise ViverError(f"stage must be one of: {', '.join(Stage.values)}.")
    return samples.filter(stage=stage) if stage else samples.exclude(stage=Stage.REMOVED)


def of_samples(access: Access, chosen: QuerySet[Sample]) -> Export:
    """`chosen` is some of `access.samples()`."""
    access.require_admin()
    unpaired = agreeing_labels.pairs_in([access.dataset])
    rows = Spool(_sample_rows(chosen, unpaired))
    if not rows:
        raise ViverError("There are no samples to export.")
    seen_answers.show(access.user, (row["pair_id"] for row in rows))
    activity_log.record("dataset.export", access.dataset.slug, f"{len(rows):,} samples")
    facts = ["Samples of a Viver dataset that may still change; see `stage`."]
    if unpaired:
        facts.append("Where people gave both halves of a pair the same answer, the two are unpaired here.")
    if stages.counting_votes().filter(sample__in=chosen, simulated=True).exists():
        facts.append(_SIMULATED)
    if _counting_imported_votes(chosen).exists():
        facts.append(_IMPORTED)
    return _export(access.dataset.slug, str(access.dataset), facts, SAMPLE | {"stage": "text"}, rows)


def _sample_rows(chosen: QuerySet[Sample], unpaired: set[UUID]) -> Iterator[dict[str, Any]]:
    ordered = chosen.select_related("revision", "pair").order_by("revision__task", "pair__key", "key")
    for chunk in bulk_import.chunks(ordered.iterator(bulk_import.CHUNK)):
        tasks = catalogue.everything()  # after the samples were read, so that it has each of their tasks
        for sample, content in zip(chunk, labels.contents(chunk), strict=True):
            pair = None if sample.pair_id in unpaired else sample.pair.key
            record = Record(content, sample.key, pair, meta=sample.meta)
            yield _row(record, tasks) | {"stage": sample.stage, "pair_id": sample.pair_id}


@dataclass(frozen=True)
class Votes:
    columns: Columns
    rows: Spool[dict[str, Any]]

    def __len__(self) -> int:
        return len(self.rows)

    def data(self, suffix: str) -> Iterator[bytes]:
        return columns.write(suffix, self.columns, self.rows)


def votes(access: Access) -> Votes:
    """The votes that count. They give the answers away, so their pairs are recorded as shown."""
    samples = access.require_admin().samples()
    rows = Spool(chain(_votes_cast_here(samples), _imported_votes(samples)))
    seen_answers.show(access.user, (row["pair_id"] for row in rows))
    activity_log.record("dataset.export", access.dataset.slug, f"{len(rows):,} votes")
    return Votes(columns.CONSENSUS_VOTE if access.dataset.consensus else columns.VOTE, rows)


def _votes_cast_here(samples: QuerySet[Sample]) -> Iterator[dict[str, Any]]:
    found = stages.counting_votes().filter(sample__in=samples).order_by("sample__key", "decided_at")
    sources = {
        "user": "member__user__username",
        "group": "sample__group",
        "ambiguous": "ambiguous",
        "repeat": "repeat",
        "simulated": "simulated",
    }
    return _vote_rows(found, sources, {"imported": False, "given": ""})


def _counting_imported_votes(samples: QuerySet[Sample]) -> QuerySet[ImportedVote]:
    return ImportedVote.objects.filter(sample__in=samples, revision=F("sample__revision"), void=False)


def _imported_votes(samples: QuerySet[Sample]) -> Iterator[dict[str, Any]]:
    found = _counting_imported_votes(samples).order_by("sample__key", "voter")
    constants = {"group": "", "ambiguous": False, "repeat": False, "simulated": False, "imported": True}
    return _vote_rows(found, {"user": "voter", "given": "given"}, constants)


def _vote_rows(
    found: QuerySet[Any], sources: dict[str, str], constants: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """`sources` gives the query's field for each column that only this kind of vote has."""
    fields = sources | {
        "sample": "sample__key",
        "answer": "answer",
        "seconds": "seconds",
        "comment": "comment",
        "box": "box",
        "pair_id": "sample__pair",  # not a column of the export
    }
    for values in found.values_list(*fields.values()).iterator(bulk_import.CHUNK):
        row = dict(zip(fields, values, strict=True))
        yield row | constants | {"box": row["box"] or None}


def save(export: Export, out: Path, layout: str = "viver") -> Path | None:
    """Write in the format that `out` ends in. Gives the card's path, unless it is inside a zip."""
    if file_names.suffix(out.name) != "zip":
        return Package(export, out.name, layout).save(out.parent)
    inside = "samples.parquet" if layout == "viverbench" else "samples.jsonl"
    packing.save_whole(out, Package(export, inside, layout).zipped())
    return None


def save_votes(exported: Votes, out: Path) -> None:
    if file_names.suffix(out.name) == "zip":
        raise ViverError(
            "Votes have no images to pack. End the name in .csv, .tsv, .jsonl, .json or .parquet."
        )
    packing.save_whole(out, exported.data(file_names.suffix(out.name)))
