"""The jobs that verify, segment and paint while someone waits."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from typing import Any, NotRequired

from typing_extensions import TypedDict

from inference import verifier
from inference.calling import costs, server_findings
from inference.calling.model_job import ModelJob
from inference.calling.server_findings import FindingJson
from inference.chat import Reply, Request
from inference.images import clicks, image_diff, masks, painting
from inference.images.painting import Painted, Painter
from inference.spec import Spec
from inference.verifier import Claim
from viver.figures import Basis, BasisJson, Gap
from viver.images import image_store, likeness, pixels
from viver.jobs import Item, JobKind
from viver.models import Image, Job


class ReplyJson(TypedDict):
    """The fields of a `Reply`."""

    text: str
    reasoning: str
    finish_reason: str
    refusal: str
    input_tokens: int | None
    output_tokens: int | None
    seconds: float
    note: str
    reduced_to: NotRequired[str]  # Replies of 0.2 lack it.
    score: NotRequired[float | None]
    calls: NotRequired[int]


class CheckJson(TypedDict):
    question: str
    holds: bool
    explanation: str


class VerdictJson(TypedDict):
    """The result of a `Verify` job."""

    answer: bool | None
    explanation: str
    edit_prompt: str
    regions: list[list[int]]
    problem: str
    score: NotRequired[float | None]  # Verdicts of 0.2 lack it, and the next.
    checks: NotRequired[list[CheckJson]]
    reply: ReplyJson
    cost: float | None
    findings: NotRequired[list[FindingJson]]  # of a server's check


class Verify(ModelJob):
    """One question to one model. `verifications.start` writes its parameters."""

    name = "verify"
    interactive = True

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.spec = Spec.of(job.params["spec"])
        self.images = job.params["images"]

    def specs_called(self) -> list[Spec]:
        return [self.spec]

    def plan(self) -> Iterable[Item]:
        return [Item("reply", {})]

    def work(self, item: Item) -> tuple[Reply, list[FindingJson]]:
        reply = self._ask()
        if self.job.params.get("examine"):
            return reply, server_findings.examine(self.spec, self.callers)
        return reply, []

    def _ask(self) -> Reply:
        caller = self.callers.of(self.spec)
        files = image_store.Files([image["id"] for image in self.images])
        if "claim" not in self.job.params:  # version 0.2 began the job
            return caller.ask(Request(self.job.params["sent"], files))
        [reply] = caller.grade_many([Claim(**self.job.params["claim"] | {"images": files})])
        if isinstance(reply, Exception):
            raise reply
        return reply

    def commit(self, finished: Sequence[tuple[Item, tuple[Reply, list[FindingJson]]]]) -> None:
        [(_, (reply, findings))] = finished
        first_image = self.images[0]
        verdict = verifier.read(self.spec, reply, size=(first_image["width"], first_image["height"]))
        cost = costs.of_call(self.spec, reply.input_tokens, reply.output_tokens, reply.calls)
        result = {**asdict(verdict), "reply": asdict(reply), "cost": cost}
        if findings:
            result["findings"] = findings
        self.report_result(result)


class Segment(JobKind):
    """One click on one image. `clicks.build` writes its parameters."""

    name = "segment"
    interactive = True

    def plan(self) -> Iterable[Item]:
        return [Item("masks", {})]

    def work(self, item: Item) -> clicks.MasksJson:
        return clicks.answer(self.job.params)

    def commit(self, finished: Sequence[tuple[Item, clicks.MasksJson]]) -> None:
        [(_, result)] = finished
        self.report_result(dict(result))


class PaintingStepJson(TypedDict):
    """How a picture was made, as one step of a sample's provenance."""

    method: str
    model: str | None
    backend: str
    model_id: str | None
    options: dict[str, Any]
    prompt: str
    seed: int | None
    source: str | None
    seconds: float
    cost: float | None
    note: str


class CandidateJson(TypedDict):
    image: str
    width: int
    height: int
    regions: list[list[int]]
    provenance: PaintingStepJson


class CandidatesJson(TypedDict):
    """The result of a finished `Paint` job."""

    candidates: list[CandidateJson]
    failures: list[str]
    basis: NotRequired[BasisJson]


class Paint(ModelJob):
    """Candidates for one picture, one item each. `image_jobs.start_paint` writes its parameters."""

    name = "paint"
    interactive = True
    tolerates_failures = True  # the person can choose among the candidates that were made

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.spec: Spec | None = None  # stays None for OpenCV's removal, which needs no model
        if job.params["spec"]:
            self.spec = Spec.of(job.params["spec"])
            self.threads = self.spec.threads
            self.limit = self.spec.limit

    def specs_called(self) -> list[Spec]:
        return [self.spec] if self.spec else []

    def plan(self) -> Iterable[Item]:
        params = self.job.params
        return [Item(str(number), {"seed": params["seed"] + number}) for number in range(params["count"])]

    def work(self, item: Item) -> tuple[CandidateJson, Image]:
        """The candidate, and its image's row for `commit` to save."""
        params = self.job.params | item.payload
        painted, regions = self._paint(params)
        picture = painted.picture
        digest = pixels.digest(picture)
        image_store.write(digest, picture)
        candidate: CandidateJson = {
            "image": digest,
            "width": picture.width,
            "height": picture.height,
            "regions": regions,
            "provenance": self._provenance(params, painted),
        }
        fingerprint = likeness.fingerprint(picture)
        return candidate, Image(
            digest=digest, width=picture.width, height=picture.height, fingerprint=fingerprint
        )

    def _paint(self, params: dict[str, Any]) -> tuple[Painted, list[list[int]]]:
        """The picture, and the boxes in which it differs from the one that was edited."""
        prompt = params["prompt"]
        seed = params["seed"]
        if params["action"] == "generate":
            size = tuple(params["size"]) if params["size"] else None
            return self._call(lambda painter: painter.generate(prompt, size, seed)), []
        before = image_store.picture(params["image"]["id"])
        mask = masks.decode(params["mask"]) if params["mask"] else None
        if params["action"] == "edit":
            painted = self._call(lambda painter: painter.edit(before, prompt, seed))
        else:
            assert mask is not None
            painted = self._call(lambda painter: painter.inpaint(before, mask, prompt, seed))
        after, regions = image_diff.confined(before, painted.picture, mask)
        return replace(painted, picture=after), regions

    def _call(self, paint: Callable[[Painter], Painted]) -> Painted:
        if self.spec is None:
            return paint(painting.connect(None))
        return self.callers.of(self.spec).paint(paint)

    def _provenance(self, params: dict[str, Any], painted: Painted) -> PaintingStepJson:
        spec = self.spec
        return {
            "method": params["action"] if spec else "opencv-removal",
            "model": params["model"],
            "backend": spec.backend if spec else "opencv",
            "model_id": spec.model if spec else None,
            "options": spec.options if spec else {},
            "prompt": params["prompt"],
            "seed": painted.seed,
            "source": params["image"]["id"] if params["image"] else None,
            "seconds": round(painted.seconds, 3),
            "cost": painted.cost,
            "note": painted.note,
        }

    def commit(self, finished: Sequence[tuple[Item, tuple[CandidateJson, Image]]]) -> None:
        outcomes = [outcome for _, outcome in finished]
        image_store.register(image for _, image in outcomes)
        self.keep([candidate for candidate, _ in outcomes])

    def keep(self, candidates: list[CandidateJson]) -> None:
        """Record new candidates, whose images are stored already. Subclasses put them elsewhere."""
        earlier = self.result_so_far().get("candidates", [])
        self.report_result({"candidates": earlier + candidates})

    def finish(self) -> dict[str, Any]:
        basis = Basis("image", self.job.total, Counter({Gap.FAILED: self.job.failed}))
        return super().finish() | {"failures": self.item_errors(), "basis": basis.as_json()}
