"""The pages that start an improvement, and follow one."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from annotation.models import Dataset
from benchmark.models import Release
from inference import registry
from training import doctor
from training.improving import outcome, starting
from training.improving.job import stages
from training.improving.recipe import Recipe
from training.presets import PRESET_NAMES
from viver import toml
from viver.schemas import parse
from viver.web.pages import admin_only, errors_on, viewer

DOING = {
    "check": "Checking the releases",
    "score": "Scoring on the development release",
    "choose": "Trying the model on candidates",
    "train": "Training",
    "test": "Scoring on the test release",
}


def _number(key: str, label: str) -> forms.IntegerField:
    field = Recipe.model_fields[key]
    return forms.IntegerField(label=label, initial=field.default)


class ImproveForm(forms.Form):
    name = forms.CharField(label="Name of the new model")
    model = forms.ChoiceField(label="Verifier to improve")
    dev = forms.ChoiceField(label="Development release", help_text="It shows the weak tasks.")
    test = forms.ChoiceField(label="Test release", help_text="It is scored once, at the end.")
    releases = forms.MultipleChoiceField(
        label="Releases to train from", required=False, widget=forms.CheckboxSelectMultiple
    )
    datasets = forms.MultipleChoiceField(
        label="Datasets to train from", required=False, widget=forms.CheckboxSelectMultiple
    )
    generate = _number("generate", "Pairs to generate for each weak task")
    rounds = _number("rounds", "Rounds")
    preset = forms.ChoiceField(choices=PRESET_NAMES.items(), initial="24gb")
    more = forms.CharField(
        label="More settings, as TOML",
        required=False,
        max_length=20_000,
        widget=forms.Textarea({"rows": 4, "placeholder": "samples = 200\n[training]\nsteps = 50"}),
    )

    def __init__(self, data: Any) -> None:
        super().__init__(data, label_suffix="")
        fields: Any = self.fields
        names = [
            (name, name) for name in Release.objects.filter(archived=False).values_list("name", flat=True)
        ]
        fields["model"].choices = [
            (each.name, each.name) for each in registry.chat_models() if each.spec.is_local
        ]
        fields["dev"].choices = fields["test"].choices = [("", "Choose a release"), *names]
        fields["releases"].choices = names
        fields["datasets"].choices = Dataset.objects.filter(archived=False).values_list("slug", "slug")
        if not fields["datasets"].choices:
            del fields["datasets"]

    def recipe(self) -> Recipe:
        given = {key: value for key, value in self.cleaned_data.items() if key not in ("preset", "more")}
        recipe = parse(Recipe, given | toml.loads(self.cleaned_data["more"], "More settings"))
        return recipe.model_copy(
            update={"training": {"preset": self.cleaned_data["preset"]} | recipe.training}
        )


@admin_only
def improvement_list(request: HttpRequest) -> HttpResponse:
    form = ImproveForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            return redirect(starting.start(form.recipe(), by=viewer(request)).link)
    context = {"form": form, "jobs": starting.listed()[:50], "cannot_train": doctor.cannot_train()}
    return render(request, "training/improvements.html", context)


@admin_only
@require_GET
def improvement_page(request: HttpRequest, job_id: int) -> HttpResponse:
    job = starting.find(job_id)
    recipe = job.params["recipe"]
    found = job.result or dict(outcome.empty())
    coming = stages(recipe["rounds"])[job.done :]
    context = {
        "job": job,
        "recipe": recipe,
        "found": found,
        "sentences": outcome.sentences(found),
        "doing": DOING[coming[0].payload["stage"]] if coming and job.state == "running" else "",
        "settings": toml.dumps(recipe),
    }
    return render(request, "training/improvement.html", context)
