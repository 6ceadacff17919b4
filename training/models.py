"""The tables for trainings, their curves and transfer studies."""

import uuid
from typing import Any

from django.db import models
from django.urls import reverse

from training.config import Config
from viver.models import Job


class Study(models.Model):
    """One training for each task, all tested on the same samples."""

    name = models.CharField(max_length=100)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.pk])


class Training(models.Model):
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    study = models.ForeignKey(Study, models.PROTECT, null=True, related_name="trainings")
    settings = models.JSONField(help_text="A `Config`, as JSON.")
    data = models.JSONField(null=True, help_text="Its releases, their hashes and the split.")
    facts = models.JSONField(default=dict, help_text="What its engine has told, such as the device.")
    folder = models.CharField(max_length=40, blank=True, db_default="", help_text="In the home's `training`.")
    log = models.TextField(blank=True, help_text="The end of its engine's output.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return str(self.settings["name"])

    def get_absolute_url(self) -> str:
        return reverse("training", args=[self.pk])

    @property
    def config(self) -> Config:
        return Config.stored(self.settings)

    def choose_folder(self) -> None:
        """A number alone would not do: a restored home counts on from its backup, beside older folders."""
        self.folder = f"{self.pk}-{uuid.uuid4().hex[:8]}"
        self.save(update_fields=["folder"])

    def curve(self, kind: str) -> list[dict[str, Any]]:
        rows = self.points.filter(kind=kind).order_by("step").values_list("step", "figures")
        return [{"step": step, **figures} for step, figures in rows]


class Point(models.Model):
    """A step's figures and a few of its groups, or a test's figures and all of its answers."""

    training = models.ForeignKey(Training, models.CASCADE, related_name="points", db_index=False)
    kind = models.CharField(max_length=4, choices=[("step", "step"), ("test", "test")])
    step = models.PositiveIntegerField()
    figures = models.JSONField()
    detail = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint("training", "kind", "step", name="point_once")]
