from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from inference import backends, verifier
from inference.chat import Reply, Request
from inference.spec import Spec
from viver import images
from viver.jobs import Item, JobFailure, JobKind
from viver.models import Job


class Verify(JobKind):
    """One question to one model. `verifications.start` writes its parameters."""

    name = "verify"
    interactive = True

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.spec = Spec.of(job.params["spec"])
        self.images = job.params["images"]

    def plan(self) -> Iterable[Item]:
        return [Item("reply", {})]

    def work(self, item: Item) -> Reply:
        pngs = [images.read(image["id"]) for image in self.images]
        return backends.connect(self.spec).ask_one(Request(self.job.params["sent"], pngs))

    def commit(self, finished: Sequence[tuple[Item, Reply]]) -> None:
        [(_, reply)] = finished
        verdict = verifier.read(self.spec, reply, size=(self.images[0]["width"], self.images[0]["height"]))
        cost = self.spec.cost(reply.input_tokens, reply.output_tokens)
        Job.objects.filter(pk=self.job.pk).update(
            result={**asdict(verdict), "reply": asdict(reply), "cost": cost}
        )

    def finish(self) -> dict[str, Any]:
        if self.job.result is None:
            raise JobFailure(self.job.items.get().error)
        return dict(self.job.result)
