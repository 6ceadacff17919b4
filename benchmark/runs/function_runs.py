"""A run whose replies a user's own function makes, and sends one at a time. If that dies, it goes on."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Exists, OuterRef
from pydantic import Field

from benchmark.models import Release, Reply, Run
from benchmark.runs import managing, replies, reply_exchange, results
from benchmark.scoring import score_rows
from inference import chat
from inference.backends.completions import MAX_CHARACTERS
from inference.verdicts import parsing
from viver import activity_log, text
from viver.errors import Conflict, ViverError
from viver.models import User
from viver.schemas import Body


class Given(Body):
    """What the function gave for one sample. With nothing but an `id`, it gave no verdict."""

    id: str
    answer: bool | None = None
    score: float | None = Field(None, ge=0, le=1)
    output: str | None = Field(None, max_length=MAX_CHARACTERS, description="A model's reply, to be parsed.")
    seconds: float = Field(0, ge=0, le=10**7)

    @property
    def said(self) -> chat.Reply:
        words = self.output or score_rows.as_reply(self.answer, self.score, "") or ""
        return chat.Reply(text.cleaned(words), seconds=self.seconds, score=self.score)


@transaction.atomic
def open_run(release: Release, name: str, *, fresh: bool, by: User) -> Run:
    """The person's unfinished run of this name or, if there is none or it is to be `fresh`, a new one."""
    name = reply_exchange.checked_name(name)
    Release.objects.select_for_update(no_key=True).get(pk=release.pk)  # so that two calls open one run
    own = release.runs.filter(name=name, origin=Run.Origin.FUNCTION, created_by=by)
    latest = own.first()
    if latest and not latest.complete and not fresh:
        return latest
    run = release.runs.create(
        name=name, origin=Run.Origin.FUNCTION, settings={"reply_style": "json"}, created_by=by
    )
    activity_log.record("run.upload", run.caption, release.name)
    return run


def missing(run: Run) -> list[str]:
    """The ids of the samples that have no reply yet."""
    has_reply = Exists(run.replies.filter(entry=OuterRef("pk")))
    return list(run.release.entries.exclude(has_reply).order_by("position").values_list("key", flat=True))


@transaction.atomic
def add(run: Run, given: Sequence[Given], *, finish: bool) -> None:
    """A sample keeps its first reply. Scoring reads every reply, so it waits for `finish`."""
    managing.lock_idle(run)
    if run.origin != Run.Origin.FUNCTION:
        raise Conflict(f"Run {run.pk} was not opened for a function's replies.")
    by_key = {text.checked(each.id, "An id", limit=500): each.said for each in given}
    entries = list(run.release.entries.filter(key__in=by_key).only("release", "key", "images"))
    if unknown := by_key.keys() - {entry.key for entry in entries}:
        raise ViverError(f'{run.release} has no sample "{min(unknown)}".')
    if run.settings["reply_style"] == "json" and any(map(_is_yes_or_no, by_key.values())):
        run.settings["reply_style"] = "yes-no"  # which reads JSON too
        run.save(update_fields=["settings"])
    spec = run.spec
    sized = zip(entries, replies.sizes(entries), strict=True)
    new = [replies.build(run, spec, entry.pk, [by_key[entry.key]], size) for entry, size in sized]
    Reply.objects.bulk_create(new, ignore_conflicts=True)
    if finish:
        results.update(run)


def _is_yes_or_no(said: chat.Reply) -> bool:
    as_json = parsing.parse(said.text)
    return as_json.answer is None and parsing.parse(said.text, style="yes-no").answer is not None
