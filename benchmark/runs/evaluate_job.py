"""The job that asks a run's model, and then its judge."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db.models import Exists, OuterRef

from annotation.tasks.definition import CAPTION_TASKS
from benchmark.models import Reply, Run
from benchmark.runs import judging, managing, replies, results
from benchmark.scoring import judge
from inference import chat, verifier
from inference.calling import grading
from inference.calling.caller import Bill
from inference.calling.model_job import ModelJob
from inference.spec import Spec
from inference.verifier import Claim
from viver.errors import TryLater, ViverError
from viver.images import image_store
from viver.jobs import Item, JobFailure
from viver.models import Job, JobItem
from viver.text import counted

CASE_PREFIX = "case "  # begins the key of an item for the judge

Outcome = list[chat.Reply] | Exception  # a reply for each repeat, or the judge's one


def _is_for_judge(item: Item) -> bool:
    return item.key.startswith(CASE_PREFIX)


def _claim(payload: dict[str, Any]) -> Claim:
    """The items of version 0.2 have only the question and the images."""
    return Claim(
        payload["text"],
        image_store.Files(payload["images"]),
        prompt=payload.get("prompt", ""),
        is_caption=payload.get("task") in CAPTION_TASKS,
        checks=payload.get("checks", ()),
    )


class Evaluate(ModelJob):
    """Asks a run's model for the replies that the run lacks, and then its judge for the open cases."""

    name = "evaluate"
    max_attempts = 10  # at one failure in five, a run of 3,594 samples is then complete 99.96% of the time

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        run = Run.objects.select_related("release").filter(pk=job.params["run"]).first()
        if run is None:
            raise JobFailure("Its run has been deleted.")
        if run.job_id is not None and run.job_id > job.pk:
            raise JobFailure(f"Job {run.job_id} has taken over its run.")
        self.run = run
        self.model = self.callers.of(run.spec)
        self.judge = self.callers.of(run.judge_spec or run.spec)  # a run without a judge raises no case
        self._is_judging = False
        self._total_when_checked: int | None = None

    @classmethod
    def specs_of(cls, job: Job) -> list[Spec]:
        run = Run.objects.filter(pk=job.params["run"]).first()
        if run is None:
            return []
        return [run.spec, run.judge_spec] if run.judge_spec else [run.spec]

    @classmethod
    def params_to_resume(cls, job: Job) -> dict[str, Any]:
        if run := Run.objects.filter(pk=job.params["run"], job=job).first():
            managing.take_up_addresses(run)
            run.save(update_fields=["settings", "judge_settings"])
        return super().params_to_resume(job)

    def specs_called(self) -> list[Spec]:
        """An uploaded or complete run asks only its judge."""
        specs = [self.judge.spec] if self.run.judge_settings else []
        if self.run.origin == Run.Origin.MEASURED and not self.run.complete:
            specs.append(self.model.spec)
        return specs

    def _spec_of_phase(self) -> Spec:
        """The model's settings while samples are pending, and then the judge's.

        Another worker may begin the judge's phase. The job's total then grows, and that prompts a check.
        """
        if self._total_when_checked != self.job.total:
            self._total_when_checked = self.job.total
            pending = self.job.items.filter(state=JobItem.State.PENDING)
            self._is_judging = not pending.exclude(key__startswith=CASE_PREFIX).exists()
        return self.judge.spec if self._is_judging else self.model.spec

    threads = property(lambda self: self._spec_of_phase().threads)
    batch_size = property(lambda self: self._spec_of_phase().batch_size)
    limit = property(lambda self: self._spec_of_phase().limit)

    def plan(self) -> Iterable[Item]:
        if self.run.origin != Run.Origin.MEASURED:
            return
        has_reply = Exists(self.run.replies.filter(entry=OuterRef("pk")))
        unanswered = self.run.entries.exclude(has_reply).defer("explanation", "regions", "credit", "meta")
        # A local model encodes an image once if the questions about it come together.
        order = ("images", "position") if self.model.spec.is_local else ("position",)
        for entry, size in replies.with_sizes(unanswered, order):
            payload = {"entry": entry.pk, "text": entry.question, "images": entry.images, "size": size}
            payload |= {"prompt": entry.prompt, "task": entry.task, "checks": entry.checklist}
            yield Item(f"sample {entry.key}", payload)

    def next_phase(self) -> Iterator[Item]:
        """Store the score so far, and give the cases that the judge has yet to decide.

        It runs again after the judge's phase, and the score then includes the new decisions.
        """
        judging.apply_cached_decisions(self.run)
        results.note_contamination(self.run)
        self.report_result(dict(results.update(self.run)))
        return (Item(CASE_PREFIX + case.digest, {"text": case.text}) for case in judging.open_cases(self.run))

    def work(self, item: Item) -> Outcome:
        return self.work_on_batch([item])[0]

    def work_on_batch(self, items: Sequence[Item]) -> list[Outcome]:
        # A resume makes failed samples pending again beside open cases, so a batch can hold both.
        samples = [item for item in items if not _is_for_judge(item)]
        cases = [item for item in items if _is_for_judge(item)]
        outcomes: list[Outcome] = []
        if samples:
            outcomes += self._ask_model(samples)
        if cases:
            requests = [chat.Request(item.payload["text"]) for item in cases]
            outcomes += map(self._until_decided, requests, self.judge.ask_many(requests))
        by_key = {item.key: outcome for item, outcome in zip(samples + cases, outcomes, strict=True)}
        return [by_key[item.key] for item in items]

    def _until_decided(self, request: chat.Request, first: chat.Reply | Exception) -> Outcome:
        """The judge's last reply, after asking again while it holds no decision."""
        if isinstance(first, Exception):
            return first
        try:
            last = self.judge.ask_until_readable(
                request,
                lambda reply: reply,
                Bill(),
                lambda reply: judge.decision(reply) is not None,
                first=first,
            )
        except (ViverError, TryLater) as error:
            return error
        return [last]

    def _ask_model(self, samples: Sequence[Item]) -> Iterator[Outcome]:
        times = self.run.repeats
        brief = verifier.needs_only_verdict(self.model.spec) and not self.run.judge
        claims = [_claim(item.payload) for item in samples for _ in range(times)]
        outcomes = self.model.grade_many(claims, brief=brief)
        for start in range(0, len(outcomes), times):
            yield grading.replies_or_error(outcomes[start : start + times])

    def commit(self, finished: Sequence[tuple[Item, list[chat.Reply]]]) -> None:
        new_replies = []
        decisions = {}
        for item, said in finished:
            if _is_for_judge(item):
                decisions[item.key.removeprefix(CASE_PREFIX)] = said[0]
            else:
                entry_id = item.payload["entry"]
                new_replies.append(
                    replies.build(self.run, self.model.spec, entry_id, said, item.payload["size"])
                )
        Reply.objects.bulk_create(new_replies, ignore_conflicts=True)
        judging.store(decisions)

    def failure(self, result: dict[str, Any]) -> str:
        if failure := super().failure(result):
            return failure
        if undecided := result["model_based"] and result["model_based"]["judge_unparsed"]:
            return (
                f"The judge gave no decision on {counted(undecided, 'sample')}, so the model-based score is "
                f"not ranked. Ask again, or name another judge, on the run's page or with "
                f"`viver run complete {self.run.pk}`."
            )
        return ""
