"""Cleaning as a job. An item is a sample, which is asked about until it is kept or dropped."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import mode
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Concat
from django.db.models.lookups import Exact
from django.urls import reverse

from annotation.models import ANSWER, Dataset, Sample, Stage
from annotation.quality import batch_audits
from annotation.samples import authoring, bulk_import
from annotation.tasks.definition import CAPTION_TASKS
from benchmark.releases import hash_and_balance
from inference import verifier
from inference.calling import costs
from inference.calling.model_job import ModelJob
from inference.chat import Reply, Request
from inference.spec import Spec
from inference.verifier import Claim
from pipelines.cleaning import keep_or_drop, removals
from pipelines.cleaning.plan import Plan, Settings
from pipelines.generation.pair_maker import digest
from pipelines.models import Cleaning
from viver import jobs, text
from viver.errors import NotFound
from viver.figures import Basis, BasisJson, Gap
from viver.images import image_store
from viver.jobs import Item, control
from viver.models import Job, JobItem, User

# The counts in the job's result. `unreadable` counts the samples that too few verdicts left undecided, and
# `varied` those that got two different replies.
TALLIES = ("kept", "dropped", "calls", "twins", "unreadable", "varied", "restored")
ITEM_PREFIX = "sample "  # an item's key is this and its sample's id
MAX_EXPLANATION = 300
ANSWER_WORDS = {True: "true", False: "false", None: "no verdict:"}


def start(dataset: Dataset, settings: Settings, *, by: User | None = None, background: bool = True) -> Job:
    plan = Plan.of(dataset, settings, by=by)
    if settings.budget is not None:
        costs.require_prices(settings.model, plan.spec)
    params = {"dataset": dataset.pk, "settings": settings.model_dump(), "spec": plan.spec.model_dump()}
    return jobs.create(
        Clean,
        params,
        title=f"Clean {dataset.slug} with {settings.model}",
        by=by,
        queue=plan.spec.queue,
        link=reverse("cleaning", args=[dataset.slug]),
        budget=settings.budget,
        background=background,
    )


def all_of(dataset: Dataset) -> QuerySet[Job]:
    return Job.objects.filter(kind=Clean.name, params__dataset=dataset.pk).order_by("-id")


def latest(dataset: Dataset, viewer: User | None = None) -> Job | None:
    return (all_of(dataset) & control.visible(viewer)).first()


def restorable(dataset: Dataset) -> QuerySet[Job]:
    """The cleanings that have samples to restore, newest first, each with their count as `removed`."""
    return all_of(dataset).filter(removals__in=removals.restorable()).annotate(removed=Count("removals"))


def find_to_restore(dataset: Dataset, job_id: int | None) -> Job:
    """This cleaning of the dataset or, by default, its latest."""
    cleanings = all_of(dataset) if job_id is None else all_of(dataset).filter(pk=job_id)
    if found := cleanings.first():
        return found
    raise NotFound(f"The dataset {dataset.slug} has had no such cleaning.")


@dataclass
class SampleVerdicts:
    """What the model has said of one sample."""

    right: list[bool | None] = field(default_factory=list)
    gaps: list[Gap | None] = field(default_factory=list)
    verdicts: list[dict[str, Any]] = field(default_factory=list)
    reply_digests: set[str] = field(default_factory=set)

    def add(self, reply: Reply, spec: Spec, truth: bool) -> None:
        verdict = verifier.read(spec, reply, size=(1, 1))  # regions are not used, so any size will do
        explanation = text.cleaned(verdict.problem or verdict.explanation)[:MAX_EXPLANATION]
        self.right.append(None if verdict.answer is None else verdict.answer == truth)
        self.gaps.append(reply.gap if verdict.answer is None else None)
        self.verdicts.append({"answer": verdict.answer, "explanation": explanation})
        self.reply_digests.add(digest(reply.text, reply.reasoning))

    @property
    def commonest_gap(self) -> Gap:
        return mode(gap for gap in self.gaps if gap)


class Clean(ModelJob):
    name = batch_audits.CLEANING_JOB
    max_attempts = 15  # over all of a sample's calls

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.settings = Settings(**job.params["settings"])
        self.spec = Spec.of(job.params["spec"])
        self.cleaning = Plan(Dataset.objects.get(pk=job.params["dataset"]), self.settings, self.spec)
        self.caller = self.callers.of(self.spec)
        self.pace_by(self.spec)
        # By item. If a request fails, the item's retry goes on from the verdicts that it already has.
        self.unsettled: dict[str, SampleVerdicts] = {}

    def plan(self) -> Iterable[Item]:
        due = self.cleaning.scope.exclude(self.cleaning.passed).order_by("pair", "half")
        for sample in (
            due.select_related("revision").defer("revision__provenance").iterator(bulk_import.CHUNK)
        ):
            revision = sample.revision
            payload = {
                "revision": str(revision.pk),
                "text": revision.content.question,
                "prompt": revision.prompt,
                "is_caption": revision.task in CAPTION_TASKS,
                "images": revision.images,
                "answer": sample.answer,
                "label": sample.label,
            }
            yield Item(ITEM_PREFIX + sample.key, payload)

    def reason_to_pause(self) -> str:
        if self._audited_batch is None:
            return ""
        return f"Batch {self._audited_batch} is being audited. Continue once the audit has decided it."

    @cached_property
    def _audited_batch(self) -> int | None:
        """A batch whose audit began while this job was stopped. None can begin while it is active."""
        removals.lock_batches(self.cleaning.dataset)
        pending = self.job.items.filter(state=JobItem.State.PENDING).values("key")
        audited = self.cleaning.under_audit.alias(item_key=Concat(Value(ITEM_PREFIX), "key"))
        return audited.filter(item_key__in=pending).values_list("batch", flat=True).first()

    def work(self, item: Item) -> SampleVerdicts | Exception:
        return self.work_on_batch([item])[0]

    def work_on_batch(self, items: Sequence[Item]) -> list[SampleVerdicts | Exception]:
        def is_settled(position: int, reply: Reply) -> bool:
            item = items[position]
            said = self.unsettled.setdefault(item.key, SampleVerdicts())
            said.add(reply, self.spec, truth=item.payload["answer"])
            return keep_or_drop.is_settled(said.right, votes=self.settings.votes, needed=self.settings.needed)

        errors = self.caller.ask_until_settled([self._request(item) for item in items], is_settled)
        return [
            self.unsettled.pop(item.key) if error is None else error
            for item, error in zip(items, errors, strict=True)
        ]

    def _request(self, item: Item) -> Request:
        payload = item.payload
        files = image_store.Files(payload["images"])
        # The items of version 0.2 have no prompt.
        claim = Claim(payload["text"], files, payload.get("prompt", ""), payload.get("is_caption", False))
        return verifier.as_sent(self.spec, verifier.words_for(self.spec, claim), claim)

    def _is_kept(self, said: SampleVerdicts) -> bool | None:
        return keep_or_drop.outcome(said.right, votes=self.settings.votes, needed=self.settings.needed)

    def _tally_so_far(self) -> dict[str, Any]:
        result = self.result_so_far()
        tally = {name: result.get(name, 0) for name in TALLIES}
        # A job that version 0.2 began has only the counts.
        samples = Basis("sample", self.job.done, Counter({Gap.UNREADABLE: tally["unreadable"]}))
        tally["basis"] = result.get("basis", samples.as_json())
        tally["replies"] = result.get("replies", Basis("call", tally["calls"]).as_json())
        return tally

    def commit(self, finished: Sequence[tuple[Item, SampleVerdicts]]) -> None:
        tally = self._tally_so_far()
        records = []
        for item, said in finished:
            tally["calls"] += len(said.right)
            if len(said.reply_digests) > 1:
                tally["varied"] += 1
            kept = self._is_kept(said)
            tally["replies"] = _with_more(tally["replies"], said.gaps)
            tally["basis"] = _with_more(tally["basis"], [said.commonest_gap if kept is None else None])
            if kept is None:  # that is the model's fault, and says nothing about the sample
                tally["unreadable"] += 1
                continue
            revision = item.payload["revision"]
            records.append(
                Cleaning(
                    job=self.job,
                    revision_id=revision,
                    terms=self.cleaning.terms,
                    label=item.payload.get("label"),  # the items of version 0.2 have none
                    kept=kept,
                    verdicts=said.verdicts,
                )
            )
            if kept:
                tally["kept"] += 1
            else:
                # It stays if its revision or its label has changed since the model was asked.
                sample = self.cleaning.scope.filter(Exact(ANSWER, item.payload["answer"]), revision=revision)
                tally["dropped"] += removals.remove(self.job, sample, self._why_dropped(said))
        Cleaning.objects.bulk_create(records)
        self.report_result(tally)

    def _why_dropped(self, said: SampleVerdicts) -> str:
        count = f"{said.right.count(True)} of {text.counted(said.gaps.count(None), 'verdict')}"
        lines = [f"Cleaning: {self.settings.model} was right in {count}, and needed {self.settings.needed}."]
        for verdict in said.verdicts:
            lines.append(f"{ANSWER_WORDS[verdict['answer']]} {verdict['explanation']}".strip())
        return "\n".join(lines)[: authoring.MAX_NOTE]

    def finish(self) -> dict[str, Any]:
        tally = self._tally_so_far()
        scope = self.cleaning.scope
        if self.settings.whole_pairs:
            why = "Cleaning kept whole pairs only, and its twin was removed."
            twins = removals.remove(self.job, scope.filter(_twin_is_removed()), why)
            tally["dropped"] += twins
            tally["twins"] += twins
        tally["kept"] = scope.filter(self.cleaning.passed).count()  # also those that passed before this job
        tally["basis"] = _with_failed(tally["basis"], self.job)
        balance = _balance(scope)
        warnings = self._warnings(tally) + hash_and_balance.warnings(balance, "here")
        return {**tally, "balance": balance, "warnings": warnings}

    def _warnings(self, tally: dict[str, Any]) -> list[str]:
        warnings = []
        if lacking := Basis.from_json(tally["basis"]).lacking:
            left = text.counted(lacking, "sample was", "samples were")
            warnings.append(f"{left} left undecided. {tally['basis']['warning']}")
        if unusable := tally["replies"]["warning"]:
            warnings.append(f"{unusable} None counts as wrong. Check the model's max tokens and reply style.")
        if unanswered := self.cleaning.unanswered.count():
            left = text.counted(unanswered, "sample has", "samples have")
            warnings.append(f"{left} no answer yet. Clean again once votes have given one.")
        if audited := self.cleaning.under_audit.count():
            left = text.counted(audited, "sample was", "samples were")
            warnings.append(f"{left} left alone, being under audit. Clean again once the audit has ended.")
        asked_again = tally["calls"] > self.job.done
        if asked_again and not tally["varied"]:
            warnings.append(
                "The model never gave two different replies to one sample. If its server does not sample, "
                "each sample had one verdict many times."
            )
        return warnings


def _with_more(stored: BasisJson, outcomes: Iterable[Gap | None]) -> BasisJson:
    basis = Basis.from_json(stored)
    return (basis + Basis.count(basis.unit, outcomes)).as_json()


def _with_failed(stored: BasisJson, job: Job) -> BasisJson:
    """The job's failed items take the place of those that had failed before it was resumed."""
    gaps = Basis.from_json(stored).gaps
    gaps[Gap.FAILED] = job.failed
    return Basis("sample", job.total, gaps).as_json()


def _twin_is_removed() -> Exists:
    return Exists(Sample.objects.filter(pair=OuterRef("pair"), stage=Stage.REMOVED))


def _balance(samples: QuerySet[Sample]) -> dict[str, Any]:
    """By task, how many are true, how many are false, and how many have lost their twin."""
    rows = samples.values(task=F("revision__task")).annotate(
        true=Count("pk", filter=Q(Exact(ANSWER, True))),
        false=Count("pk", filter=Q(Exact(ANSWER, False))),
        lone=Count("pk", filter=Q(_twin_is_removed())),
    )
    return {
        row["task"]: {"true": row["true"], "false": row["false"], "lone": row["lone"]}
        for row in rows.order_by("task")
    }
