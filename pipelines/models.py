from django.db import models

from annotation.models import Batch, Revision
from viver.models import Image, Job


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
    kept = models.BooleanField()
    verdicts = models.JSONField()
