"""What synthetic batches, cleanings, refinements, suites and episodes store."""

from django.db import models
from django.urls import reverse

from annotation.models import Batch, Dataset, Revision, Sample
from inference.scaling.state import State
from pipelines.scaling.suites.protocols.interface import Case
from viver import text
from viver.models import Image, Job, JobItem


class Origin(models.Model):
    """One image of a batch's pool, or the file or prompt that will give it."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="origins", db_index=False)
    number = models.PositiveIntegerField()
    name = models.TextField(help_text="A file's name, or a seed prompt.")
    credit = models.TextField(blank=True)
    image = models.ForeignKey(
        Image, models.PROTECT, null=True, related_name="+", help_text="Unless it repeats one."
    )

    class Meta:
        constraints = [models.UniqueConstraint("batch", "number", name="origin_once")]


class Drop(models.Model):
    """Something that a batch's job left out."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="drops")
    step = models.CharField(max_length=20)
    name = models.TextField()
    reason = models.CharField(max_length=100)
    detail = models.TextField(blank=True)


class Cleaning(models.Model):
    """A model's sampled verdicts on one revision. They are never votes."""

    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="cleanings")
    terms = models.CharField(max_length=64, help_text="A digest of the model's settings and the rule.")
    label = models.BooleanField(
        null=True, help_text="The sample's at the time, if its revision has no answer."
    )
    kept = models.BooleanField()
    verdicts = models.JSONField()


class Removal(models.Model):
    """Where a sample stood when a cleaning removed it. Restoring it deletes the row."""

    job = models.ForeignKey(Job, models.PROTECT, related_name="removals")
    sample = models.ForeignKey(Sample, models.CASCADE, related_name="+")
    stage = models.CharField(max_length=10)
    round = models.PositiveIntegerField()
    use = models.CharField(max_length=10, blank=True)
    votes = models.PositiveSmallIntegerField()


class Trial(models.Model):
    """One case of a suite, in one job."""

    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    category = models.CharField(max_length=30)
    number = models.PositiveIntegerField()
    prompt = models.TextField()
    rubric = models.JSONField()
    first = models.JSONField(
        null=True, help_text="The step that every strategy starts from, or a given image."
    )
    marks = models.JSONField(default=dict, help_text="The judge's, by image.")
    gaps = models.JSONField(default=dict, db_default={}, help_text="Why an image got no marks, by image.")

    class Meta:
        ordering = ["id"]

    @property
    def case(self) -> Case:
        return Case(self.category, self.number, self.prompt, self.rubric)


class Refinement(models.Model):
    """The images that were made for one prompt, with their verdicts."""

    job = models.ForeignKey(
        Job, models.PROTECT, related_name="+", help_text="The only one that may add to it."
    )
    trial = models.ForeignKey(Trial, models.CASCADE, null=True, related_name="refinements")
    stored = models.JSONField(help_text="A `State`, as JSON.")

    class Meta:
        ordering = ["-id"]

    def get_absolute_url(self) -> str:
        return reverse("refinement", args=[self.pk])

    @property
    def shares_job(self) -> bool:
        """Whether its job also has the other images of a folder."""
        return self.job.kind == "repair"

    @property
    def items(self) -> models.QuerySet[JobItem]:
        return self.job.items.filter(key__startswith=f"{self.pk} ")

    @property
    def state(self) -> State:
        return State.model_validate(self.stored)

    def save_state(self, state: State) -> None:
        self.stored = text.storable(state.model_dump(mode="json", by_alias=True))
        self.save()


class Episode(models.Model):
    """A policy's try at one world, under one checker."""

    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    number = models.PositiveIntegerField(help_text="With the job's seed, it gives the world.")
    checker = models.CharField(max_length=10)
    opening = models.CharField(max_length=64, blank=True, help_text="The image of its start.")
    turns = models.JSONField(default=list)
    ending = models.CharField(max_length=30, blank=True)

    class Meta:
        ordering = ["id"]

    def get_absolute_url(self) -> str:
        return reverse("episode", args=[self.pk])


class RewardStep(models.Model):
    """All that a reward scored at one of its caller's steps, while a share was being kept in the dataset."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="reward_steps", db_index=False)
    step = models.PositiveIntegerField()
    scored = models.PositiveBigIntegerField(default=0)
    failed = models.PositiveBigIntegerField(default=0)
    total = models.FloatField(default=0, help_text="The sum of the rewards.")

    class Meta:
        constraints = [models.UniqueConstraint("dataset", "step", name="reward_step_once")]


class KeptReward(models.Model):
    """A sample that was drawn at random from what a reward scored."""

    sample = models.OneToOneField(Sample, models.CASCADE, related_name="+")
    step = models.PositiveIntegerField()
    reward = models.FloatField()
