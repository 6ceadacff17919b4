"""The job in which a verifier scores a ranking's images."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any
from uuid import UUID

from annotation.samples import bulk_import
from annotation.tasks.definition import CAPTION_TASKS
from benchmark.models import Ranking
from benchmark.rankings import report
from inference import verifier
from inference.calling import roles
from inference.calling.model_job import ModelJob
from inference.chat import Reply
from inference.verifier import Claim
from viver.images import image_store
from viver.jobs import Item, JobFailure
from viver.models import Job

LONGEST_EXPLANATION = 600


class Rank(ModelJob):
    name = "rank"
    max_attempts = 10
    keeps_payloads = False

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        ranking = Ranking.objects.select_related("dataset").filter(pk=job.params["ranking"]).first()
        if ranking is None:
            raise JobFailure("Its ranking has been deleted.")
        self.ranking = ranking
        self.spec = roles.specs(job.params)["verifier"]
        self.caller = self.callers.of(self.spec)
        self.pace_by(self.spec)

    def plan(self) -> Iterable[Item]:
        """Questions about one image come together, so that a local model encodes it once."""
        unasked = self.ranking.images.filter(score=None, gap="").select_related("revision")
        for row in unasked.order_by("revision__images").iterator(bulk_import.CHUNK):
            content = row.revision.content
            claim = {
                "question": content.question,
                "images": content.images,
                "prompt": content.prompt,
                "is_caption": content.task in CAPTION_TASKS,
                "checks": content.checklist,
            }
            yield Item(str(row.revision_id), claim)

    def next_phase(self) -> Iterable[Item]:
        """Images that were taken in while it ran."""
        return self.plan()

    def work(self, item: Item) -> Reply | Exception:
        return self.work_on_batch([item])[0]

    def work_on_batch(self, items: Sequence[Item]) -> list[Reply | Exception]:
        claims = [
            replace(Claim(**item.payload), images=image_store.Files(item.payload["images"])) for item in items
        ]
        return self.caller.grade_many(claims, brief=verifier.needs_only_verdict(self.spec))

    def commit(self, finished: Sequence[tuple[Item, Reply]]) -> None:
        for item, reply in finished:
            verdict = verifier.read(self.spec, reply, size=(1, 1))  # regions are not kept
            score = verifier.pass_score(self.spec, verdict)
            words = verdict.explanation if score is not None else verifier.why_unscored(verdict, reply)
            self.ranking.images.filter(revision=UUID(item.key)).update(
                score=score, gap=reply.gap if score is None else "", explanation=words[:LONGEST_EXPLANATION]
            )

    def finish(self) -> dict[str, Any]:
        return dict(report.describe(self.ranking, is_scoring=False))
