"""Storing a release: its entries, and then its row."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from annotation import datasets
from annotation.models import Revision
from annotation.pairs import rule
from annotation.samples.content import Record
from annotation.tasks import TASKS, Task, catalogue, wording_counts
from benchmark.models import Entry, Release
from benchmark.releases import hash_and_balance
from benchmark.shortcuts import reports
from benchmark.shortcuts.subjects import Subject
from viver import activity_log
from viver.errors import Conflict, ViverError
from viver.models import User


class ReleaseWriter:
    """If a release of that name exists, it writes nothing and only checks that the content is the same."""

    def __init__(self, name: str, by: User | None) -> None:
        self.id = uuid.uuid4()
        self.name = datasets.check_slug(name, "a release")
        self.by = by
        self.contents = hash_and_balance.Contents()
        self._wordings: dict[str, Counter[str]] = defaultdict(Counter)  # of each of the lab's own tasks
        self._meta_fields: set[str] = set()
        self._inspection = rule.Inspection()
        # There may be no row to lock yet, so two transactions that want one name take turns on the name.
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [f"release {name}"])
        self.existing = Release.objects.filter(name=name).first()
        if self.existing and by and not by.manages(self.existing.created_by_id):
            raise Conflict(f'Someone else has a release called "{name}". Choose another name.')

    def next_entry(
        self,
        record: Record,
        *,
        name: str = "",
        source: Revision | None = None,
        votes: int = 0,
        misses: int = 0,
    ) -> Entry:
        """Count the record into the release's contents, and give its unsaved entry.

        It refuses a record that makes a broken pair or a contradiction with an earlier one. `name` is what
        that message calls it, if not its id.
        """
        content = record.content
        if content.answer is None:
            raise ViverError(
                "there is no answer, and a release needs one. To have people vote on it, import it into a "
                "dataset with the policy consensus."
            )
        position = self.contents.size
        self.contents.add(record)
        half = rule.Half.of(content, name or f'"{record.key}"')
        if fault := self._inspection.add(half, record.pair or None):
            raise ViverError(fault.message)
        self._meta_fields.update(record.meta)
        if content.task not in TASKS:
            self._wordings[content.task][content.asked] += 1
        return Entry(
            release_id=self.id,
            position=position,
            key=record.key,
            pair=record.pair or None,
            source=source,
            votes=votes,
            misses=misses,
            task=content.task,
            prompt=content.prompt,
            question=content.question,
            images=content.images,
            answer=content.answer,
            explanation=content.explanation,
            regions=content.regions,
            credit=content.credit,
            checklist=content.checklist,
            meta=record.meta,
        )

    def write(self, entries: list[Entry]) -> None:
        if not self.existing:
            Entry.objects.bulk_create(entries)

    def entries(self) -> QuerySet[Entry]:
        """Those written so far."""
        return Entry.objects.filter(release=self.id)

    def finish(self, tasks: Mapping[str, Task], **fields: Any) -> Release:
        """Create the release with these further fields, and start its shortcut report.

        The definitions in `tasks` go before this installation's.
        """
        sha256 = self.contents.sha256()
        if self.existing:
            if self.existing.sha256 != sha256:
                raise Conflict(
                    f'The release "{self.name}" holds other samples, and a release never changes. '
                    "Choose a new name."
                )
            return self.existing
        release = Release.objects.create(
            id=self.id,
            name=self.name,
            sha256=sha256,
            size=self.contents.size,
            balance=self.contents.balance(),
            own_tasks=self._definitions({**catalogue.everything(), **tasks}),
            meta_fields=sorted(self._meta_fields),
            created_by=self.by,
            **fields,
        )
        activity_log.record("release.create", release, f"{release.size:,} samples, {sha256}")
        reports.start(Subject("release", self.name), by=self.by)
        return release

    def _definitions(self, known: Mapping[str, Task]) -> list[dict[str, Any]]:
        """A task may have been reworded, so each gets the question that most of its samples ask."""
        definitions = []
        for slug, counts in sorted(self._wordings.items()):
            question = max(sorted(counts), key=lambda wording: counts[wording])
            task = known.get(slug) or Task.own(slug, name=slug, question=question)
            definition: dict[str, Any] = dict(replace(task, ask=question).describe())
            if len(counts) > 1:
                definition["wordings"] = [list(wording) for wording in wording_counts.commonest(counts)]
            definitions.append(definition)
        return definitions
