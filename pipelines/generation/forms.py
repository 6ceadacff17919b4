"""The settings of a preview or a job, as a page or the API sends them."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from annotation.models import Stage
from benchmark.files.forms import regions_field
from inference import registry
from pipelines import generators
from pipelines.generation import starting
from pipelines.generation.pair_maker import MAX_PAIRS, MAX_SEED, Recipe
from pipelines.generators.interface import DIFFICULTIES
from viver.models import Job, User
from viver.web.forms import checked


class PreviewForm(forms.Form):
    difficulty = forms.ChoiceField(
        choices=[(name, name.title()) for name in DIFFICULTIES],
        initial="medium",
        required=False,
        widget=forms.RadioSelect,
    )
    variant = forms.CharField(required=False, max_length=100, widget=forms.Select)
    seed = forms.IntegerField(min_value=0, max_value=MAX_SEED - 1, initial=0, required=False)
    pairs = forms.IntegerField(min_value=1, max_value=MAX_PAIRS, required=False)

    def __init__(self, name: str, data: Any = None, **options: Any) -> None:
        super().__init__(data, **options)
        self.name = name
        self.generator = generators.find(name)
        offered = [("", "All in turn"), *((variant, variant) for variant in self.generator.variants)]
        self.fields["variant"].widget.choices = offered
        levels = [(level, level.title()) for level in self.generator.difficulties]
        self.fields["difficulty"].widget.choices = levels

    def recipe(self) -> Recipe:
        given = checked(self)
        return Recipe(self.name, **{key: given[key] for key in Recipe.__dataclass_fields__ if given.get(key)})


class GenerateForm(PreviewForm):
    """The user's data comes beside these, in fields called `file`."""

    pairs = forms.IntegerField(min_value=1, max_value=MAX_PAIRS, initial=100)
    dataset = forms.CharField(
        max_length=64,
        help_text="An existing dataset, or a name for a new one.",
        widget=forms.TextInput({"list": "datasets", "autocomplete": "off"}),
    )
    stage = forms.ChoiceField(
        label="Start the samples as",
        help_text="The usual is accepted, or in review if a model chose them.",
        required=False,
        choices=[
            ("", "The usual"),
            (Stage.ACCEPTED, "Accepted"),
            (Stage.REVIEW, "In review"),
            (Stage.EVALUATION, "In blind evaluation"),
        ],
    )
    credit = forms.CharField(label="Its source and licence", required=False, max_length=2_000)
    regions = regions_field()
    missed_by = forms.CharField(
        label="Keep only the pairs that this model misses",
        required=False,
        max_length=200,
        widget=forms.Select,
    )
    budget = forms.FloatField(required=False, help_text="Dollars, at which the job pauses.")

    def offer_models(self, user: User) -> None:
        names = [(model.name, model.name) for model in registry.chat_models(by=user)]
        self.fields["missed_by"].widget.choices = [("", "Keep all"), *names]

    def start(self, files: Sequence[UploadedFile], *, by: User) -> Job:
        recipe = self.recipe()
        given = self.cleaned_data
        options = {name: given[name] for name in ("stage", "missed_by", "budget")}
        return starting.start(recipe, given["pairs"], given["dataset"], files=files, by=by, **options)
