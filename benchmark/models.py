import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.urls import reverse

from annotation.content import MAX_KEY, Content, Record
from annotation.models import Dataset, Revision
from annotation.tasks import TASKS, Task
from viver.models import User


class Release(models.Model):
    """A frozen benchmark. A trigger refuses to delete it or to change anything but `public`."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    name = models.CharField(max_length=64, unique=True)
    dataset = models.ForeignKey(Dataset, models.PROTECT, null=True, related_name="releases")
    sha256 = models.CharField(max_length=64)
    size = models.PositiveIntegerField()
    balance = models.JSONField(help_text='By task, the counts "true", "false" and "lone" (halves).')
    simulated = models.BooleanField(default=False, help_text="A script cast some of its blind votes.")
    public = models.BooleanField(default=False, help_text="Anyone may see its leaderboard.")
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("release", args=[self.name])


class Entry(models.Model):
    """A sample as a release holds it.

    Entries are written before their release's row, in one transaction. From then on, triggers
    refuse to add, change or delete one.
    """

    release = models.ForeignKey(Release, models.PROTECT, related_name="entries", db_index=False)
    position = models.PositiveIntegerField(help_text="From 0, without gaps.")
    key = models.CharField(max_length=MAX_KEY, help_text="The user's own id.")
    pair = models.CharField(max_length=MAX_KEY, null=True)
    source = models.ForeignKey(Revision, models.PROTECT, null=True, related_name="+", db_index=False)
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

    class Meta:
        constraints = [
            models.UniqueConstraint("release", "position", name="entry_position_once"),
            models.UniqueConstraint("release", "key", name="entry_key_once"),
        ]

    @property
    def kind(self) -> Task:
        return TASKS[self.task]

    @property
    def record(self) -> Record:
        content = Content(
            task=self.task,
            prompt=self.prompt,
            images=self.images,
            answer=self.answer,
            explanation=self.explanation,
            regions=self.regions,
            verbatim="" if self.question == self.kind.question(self.prompt) else self.question,
            credit=self.credit,
        )
        return Record(content, self.key, self.pair, f'sample "{self.key}"')
