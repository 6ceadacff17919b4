"""Releases and their entries, runs and their replies, the judge's decisions, and rankings."""

import uuid
from array import array
from dataclasses import fields
from functools import cached_property
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.urls import reverse

from annotation.models import Dataset, Revision, Sample, Stage
from annotation.samples.content import MAX_KEY, Content, Record
from annotation.tasks import TASKS, Task
from annotation.tasks.definition import full_question
from benchmark.board.categories import by_category
from benchmark.scoring import scores
from benchmark.scoring.metrics import MODEL_BASED, Measurement
from benchmark.scoring.statistics import Tally
from inference import chat
from inference.spec import Spec
from inference.verdicts import prompts
from viver.figures import Figure
from viver.models import Image, Job, User


class Release(models.Model):
    """A frozen benchmark. A trigger refuses to change anything but `public` and `archived`."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    name = models.CharField(max_length=64, unique=True)
    # Null for a release that was imported or merged. `datasets` names the sources of every release.
    dataset = models.ForeignKey(Dataset, models.PROTECT, null=True, related_name="releases")
    datasets = models.JSONField(default=list, help_text="The slugs of all that it was made from.")
    filters = models.JSONField(default=dict, help_text="The tasks and meta values that it was limited to.")
    own_tasks = models.JSONField(
        default=list, help_text="The definitions of its tasks that are not built in."
    )
    meta_fields = models.JSONField(default=list, help_text="The fields of meta that its samples have.")
    sha256 = models.CharField(max_length=64)
    size = models.PositiveIntegerField()
    balance = models.JSONField(help_text='By task, the counts "true", "false" and "lone" (halves).')
    human = models.JSONField(default=dict, help_text="The blind votes' tallies, by metric and task.")
    labelled_by_votes = models.PositiveIntegerField(
        default=0, help_text="Samples whose answer came from votes or a rechecker."
    )
    imported_votes = models.PositiveIntegerField(default=0, help_text="Votes that were cast in other tools.")
    simulated = models.BooleanField(default=False, help_text="A script cast some of its blind votes.")
    unaudited = models.PositiveIntegerField(
        default=0, help_text="Samples of batches that skipped their audit."
    )
    public = models.BooleanField(default=False, help_text="Anyone may see its leaderboard.")
    archived = models.BooleanField(default=False, db_default=False, help_text="It is left out of lists.")
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("release", args=[self.name])

    @property
    def limits(self) -> list[str]:
        """Its filters, in words."""
        limits = []
        if tasks := self.filters.get("tasks"):
            limits.append(f"task is {' or '.join(tasks)}")
        for field, values in self.filters.get("meta", {}).items():
            limits.append(f"{field} is {' or '.join(values)}")
        if run_id := self.filters.get("missed_by"):
            limits.append(f"missed by run {run_id}")
        if self.filters.get("whole_pairs"):
            limits.append("whole pairs only")
        return limits

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """The tasks of its samples, as they were defined when it was made, in the order of tables."""
        known = dict(TASKS)
        for stored in self.own_tasks:
            # A task that was reworded also has its `wordings`, as pairs of a question and a count.
            definition = {key: value for key, value in stored.items() if key != "wordings"}
            known[definition["slug"]] = Task.own(**definition)
        return {task.slug: task for task in by_category(known.values()) if task.slug in self.balance}


class Entry(models.Model):
    """A sample as a release holds it.

    Entries are written before their release's row, in one transaction. From then on, triggers
    refuse to add, change or delete one.
    """

    release = models.ForeignKey(Release, models.PROTECT, related_name="entries", db_index=False)
    position = models.PositiveIntegerField(help_text="From 0, without gaps.")
    key = models.CharField(max_length=MAX_KEY, help_text="The user's own id.")
    pair = models.CharField(max_length=MAX_KEY, null=True)
    source = models.ForeignKey(Revision, models.PROTECT, null=True, related_name="+")
    votes = models.PositiveSmallIntegerField(default=0)
    misses = models.PositiveSmallIntegerField(default=0)

    task = models.CharField(max_length=30)
    prompt = models.TextField()
    question = models.TextField(help_text="Kept whole, so that new wording for a task changes no release.")
    images = ArrayField(models.CharField(max_length=64))
    answer = models.BooleanField()
    explanation = models.TextField(blank=True)
    regions = models.JSONField(default=list)
    credit = models.TextField(blank=True)
    checklist = ArrayField(models.TextField(), default=list, db_default=[])
    meta = models.JSONField(default=dict, db_default={})

    class Meta:
        constraints = [
            models.UniqueConstraint("release", "position", name="entry_position_once"),
            models.UniqueConstraint("release", "key", name="entry_key_once"),
        ]

    @property
    def kind(self) -> Task:
        return TASKS.get(self.task) or self.release.tasks[self.task]

    @property
    def asked(self) -> str:
        """What people were asked. A lab's own task may have had another wording for this sample."""
        if self.kind.is_built_in:
            return self.kind.ask
        opening = full_question("", self.prompt).removesuffix(f"\n\n{prompts.JSON_FORMAT}")
        wording = self.question.removeprefix(opening).removesuffix(f"\n\n{prompts.JSON_FORMAT}")
        return wording if wording and full_question(wording, self.prompt) == self.question else self.kind.ask

    @property
    def record(self) -> Record:
        asked = self.asked
        content = Content(
            task=self.task,
            prompt=self.prompt,
            images=self.images,
            answer=self.answer,
            explanation=self.explanation,
            regions=self.regions,
            verbatim="" if self.question == full_question(asked, self.prompt) else self.question,
            credit=self.credit,
            checklist=self.checklist,
            ask="" if self.kind.is_built_in else asked,
        )
        return Record(content, self.key, self.pair, f'sample "{self.key}"', self.meta)


class Run(models.Model):
    """One model's replies on one release."""

    class Origin(models.TextChoices):
        MEASURED = "measured"
        UPLOADED = "uploaded"
        FUNCTION = "function"  # made by a user's own code, through the client
        RECORDED = "recorded"  # a real model's replies, shipped with the demo

    release = models.ForeignKey(Release, models.PROTECT, related_name="runs")
    name = models.CharField(max_length=100)
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.MEASURED)
    settings = models.JSONField(help_text="The model's `Spec`; for an upload, only how to read it.")
    parser = models.CharField(max_length=10, default="standard")
    judge = models.CharField(max_length=100, blank=True)
    judge_settings = models.JSONField(null=True)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+", help_text="The latest.")
    template = models.CharField(max_length=100, blank=True, db_default="", help_text="Its wording's name.")
    repeats = models.PositiveSmallIntegerField(default=1, db_default=1, help_text="Askings of each sample.")
    trial = ArrayField(
        models.PositiveIntegerField(),
        null=True,
        help_text="For a trial, the positions that it is limited to.",
    )
    fitted_on = models.CharField(
        max_length=64, blank=True, db_default="", help_text="The release that gave its threshold."
    )
    trained_on = models.PositiveIntegerField(
        default=0, db_default=0, help_text="The release's samples whose images its model was trained on."
    )
    published = models.BooleanField(default=True, help_text="It is on its release's leaderboard.")
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    # Kept by `results.update`, so that pages need not read the replies.
    score = models.JSONField(null=True)
    complete = models.BooleanField(default=False)
    marks = models.BinaryField(help_text="A byte for each entry, by position: see `results.RIGHT`.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.pk])

    @property
    def spec(self) -> Spec:
        return Spec.of({"backend": "openai", "model": self.name} | self.settings)

    @property
    def entries(self) -> models.QuerySet[Entry]:
        """Those that it is about: all of its release's, unless it is a trial."""
        entries = self.release.entries.all()
        return entries if self.trial is None else entries.filter(position__in=self.trial)

    @property
    def size(self) -> int:
        return self.release.size if self.trial is None else len(self.trial)

    @property
    def best_threshold(self) -> float | None:
        graded: dict[str, Any] = (self.score or {}).get("graded") or {}
        return graded.get("best_threshold")

    @property
    def judge_spec(self) -> Spec | None:
        return Spec.of(self.judge_settings) if self.judge_settings else None

    @property
    def is_active(self) -> bool:
        return self.job is not None and self.job.is_active

    @property
    def state(self) -> str:
        if self.is_active:
            return "running"
        return "complete" if self.complete else "incomplete"

    @property
    def overall(self) -> Figure | None:
        return scores.overall(self.score) if self.score else None

    @property
    def model_based(self) -> Figure | None:
        is_judged = self.score and self.score["model_based"]
        return scores.overall(self.score, MODEL_BASED) if is_judged else None

    @property
    def awaits_judge(self) -> bool:
        """Version 0.2 called a score complete although the judge's replies had been unreadable."""
        judged = self.score and self.score["model_based"]
        return bool(self.judge) and not (judged and judged["complete"] and not judged["judge_unparsed"])

    @property
    def notes(self) -> list[str]:
        """Where it departs from a plain run, for those who compare scores."""
        notes = []
        if self.trained_on:
            notes.append(f"contaminated: trained on {self.trained_on:,} of the samples")
        if self.trial is not None:
            notes.append(f"trial of {len(self.trial):,}")
        if self.template:
            notes.append(f"template {self.template}")
        elif self.settings["reply_style"] == "yes-no":
            notes.append("yes-no")
        if self.settings.get("score") == "samples":
            notes.append(f"majority of {self.settings['score_samples']}")
        if self.settings.get("score") == "checklist":
            notes.append("checklist")
        if self.settings.get("threshold") is not None:
            source = f"from {self.fitted_on}" if self.fitted_on else "set by hand"
            notes.append(f"threshold {self.settings['threshold']:.3g} {source}")
        if self.repeats > 1:
            notes.append(f"{self.repeats} repeats")
        if self.settings.get("think"):
            notes.append("thinks")
        if self.parser == "official":
            notes.append("official parser")
        if self.origin != self.Origin.MEASURED:
            notes.append(self.origin)
        if not self.published:
            notes.append("hidden")
        return notes

    @property
    def caption(self) -> str:
        details = [*self.notes, f"run {self.pk}"]
        return f"{self.name} ({', '.join(details)})"


class Outcome(models.Model):
    """One metric of one run, reduced to what intervals and paired tests need."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="outcomes", db_index=False)
    metric = models.CharField(max_length=20)
    complete = models.BooleanField()
    tallies = models.JSONField(help_text="A list of [task, tally].")
    credits = models.BinaryField(help_text="A float for each cluster, task after task.")

    class Meta:
        constraints = [models.UniqueConstraint("run", "metric", name="outcome_once")]

    @classmethod
    def of(cls, run: Run, metric: str, tasks: dict[str, Measurement], *, complete: bool) -> "Outcome":
        credits = array("d")
        for task in tasks.values():
            credits.fromlist(list(task.credits))
        tallies = [[slug, task.tally] for slug, task in tasks.items()]
        return cls(run=run, metric=metric, complete=complete, tallies=tallies, credits=credits.tobytes())

    @property
    def measurements(self) -> dict[str, Measurement]:
        credits = memoryview(self.credits).cast("d")
        start = 0
        found = {}
        for task, numbers in self.tallies:
            tally = Tally(*numbers)
            found[task] = Measurement(tally, credits[start : start + tally.clusters])
            start += tally.clusters
        return found


class Judgement(models.Model):
    """A judge's decision on two explanations. Any run that raises the same case reuses it."""

    digest = models.CharField(max_length=64, primary_key=True)
    consistent = models.BooleanField(
        null=True, help_text="Null if it gave no decision. It is then asked again."
    )
    gap = models.CharField(max_length=10, default="unreadable", db_default="unreadable", help_text="Why not.")
    text = models.TextField()
    input_tokens = models.PositiveIntegerField(null=True)
    output_tokens = models.PositiveIntegerField(null=True)


class Reply(models.Model):
    """What a run's model said about one entry, and how it was read."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="replies", db_index=False)
    entry = models.ForeignKey(Entry, models.PROTECT, related_name="replies")

    # What the model said: the fields of `inference.chat.Reply`.
    text = models.TextField()
    reasoning = models.TextField()
    finish_reason = models.CharField(max_length=30)
    refusal = models.TextField()
    input_tokens = models.PositiveIntegerField(null=True)
    output_tokens = models.PositiveIntegerField(null=True)
    seconds = models.FloatField()
    note = models.TextField()
    reduced_to = models.TextField(db_default="")
    score = models.FloatField(null=True, help_text="As it was measured, or as its checklist gives it.")
    calls = models.PositiveIntegerField(default=1, db_default=1)
    repeats = models.JSONField(default=list, db_default=[], help_text="The `said` and `verdict` of each.")

    # What the run's parser and judge made of it.
    verdict = models.BooleanField(null=True)
    explanation = models.TextField()
    regions = models.JSONField(default=list)
    problem = models.TextField()
    judgement = models.ForeignKey(
        Judgement, models.PROTECT, null=True, related_name="replies", db_index=False
    )

    class Meta:
        constraints = [models.UniqueConstraint("run", "entry", name="reply_once")]

    @property
    def said(self) -> chat.Reply:
        return chat.Reply(**{field.name: getattr(self, field.name) for field in fields(chat.Reply)})

    @property
    def is_right(self) -> bool:
        return self.verdict == self.entry.answer


class JudgeAudit(models.Model):
    """A check of the judge: a person's own decision on a case that it decided."""

    judgement = models.ForeignKey(Judgement, models.PROTECT, related_name="audits", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    consistent = models.BooleanField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint("judgement", "user", name="audit_once", nulls_distinct=False)]


class Measures(models.Model):
    """What the shortcut report has measured on an image. See `shortcuts.cases`."""

    image = models.OneToOneField(Image, models.CASCADE, primary_key=True, related_name="+")
    numbers = ArrayField(models.FloatField())
    thumbnail = models.BinaryField()


class Ranking(models.Model):
    """The image models of one dataset, as one verifier and people's labels rank them."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="rankings")
    field = models.CharField(max_length=100, help_text="The meta field that names the image model.")
    task = models.CharField(max_length=30, blank=True, help_text="Empty for all of them.")
    verifier = models.CharField(max_length=100, help_text="A model's name, or that of a file of scores.")
    identity = models.CharField(max_length=64, help_text="A hash of the settings that decide its scores.")
    labels = models.PositiveIntegerField(help_text="How many images of each image model are drawn.")
    labels_are_random = models.BooleanField(default=False, help_text="The user says so, and all count.")
    keeps_queue = models.BooleanField(default=False, help_text="Voters also get what was not drawn.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+", help_text="The latest.")
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint("dataset", "field", "task", "verifier", "identity", name="ranking_once")
        ]

    def __str__(self) -> str:
        return f"By {self.field}, with {self.verifier}"

    def get_absolute_url(self) -> str:
        return reverse("ranking", args=[self.pk])

    @property
    def is_active(self) -> bool:
        return self.job is not None and self.job.is_active

    @property
    def population(self) -> models.QuerySet[Sample]:
        """The samples of its task, whether or not they have its field."""
        samples = self.dataset.samples.exclude(stage=Stage.DRAFT)
        return samples.filter(revision__task=self.task) if self.task else samples


class RankedImage(models.Model):
    """One sample of a ranking. With neither a score nor a gap, the verifier has not answered yet."""

    ranking = models.ForeignKey(Ranking, models.CASCADE, related_name="images", db_index=False)
    sample = models.ForeignKey(Sample, models.CASCADE, related_name="+")
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="+", help_text="The one scored.")
    group = models.TextField(help_text="Its image model.")
    place = models.PositiveIntegerField(help_text="In its group's random order, from 0.")
    is_drawn = models.BooleanField(default=False)
    was_chosen = models.BooleanField(default=False, help_text="It had votes or an answer when it was drawn.")
    score = models.FloatField(null=True)
    gap = models.CharField(max_length=10, blank=True, help_text="Why the verifier's reply gave no score.")
    explanation = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint("ranking", "revision", name="ranked_once")]
