"""The forms on the pages of releases and runs."""

from pathlib import PurePath
from typing import Any, Self

from django import forms
from django.db.models import Count, Q

from annotation.models import Dataset, Sample, Stage
from annotation.tasks import catalogue
from benchmark import releases
from benchmark.models import Release, Run
from benchmark.runs import thresholds
from benchmark.runs.experiments import Experiment
from inference import registry
from inference.forms import LinesField
from inference.verdicts import wording
from viver import toml
from viver.errors import ViverError
from viver.models import User
from viver.schemas import parse
from viver.text import counted
from viver.web.forms import number_field

PARSERS = [("standard", "Standard"), ("official", "Official: as ViVerBench’s script")]


def _models(user: User) -> list[tuple[str, str]]:
    return [(name, name) for name in registry.chat_models(by=user).values_list("name", flat=True)]


def _budget_field() -> forms.FloatField:
    return forms.FloatField(
        label="Budget in dollars", required=False, help_text="The job pauses once it has spent this."
    )


class RunField(forms.ModelChoiceField):
    def label_from_instance(self, run: Run) -> str:
        return f"{run.name} on {run.release} (run {run.pk})"


class DatasetsField(forms.ModelMultipleChoiceField):
    """Its queryset must count each dataset's samples as `accepted`."""

    def label_from_instance(self, dataset: Any) -> str:
        return f"{dataset} ({counted(dataset.accepted, 'accepted sample')})"


class FreezeForm(forms.Form):
    dataset = DatasetsField(
        Dataset.objects.none(),
        label="Datasets",
        to_field_name="slug",
        widget=forms.CheckboxSelectMultiple,
        help_text="Several are merged.",
        error_messages={"required": "Choose at least one dataset."},
    )
    name = forms.CharField(max_length=64, help_text="Such as bench-v1. A release never changes.")
    task = forms.MultipleChoiceField(
        label="Only these tasks",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With none ticked, every task is included.",
    )
    where = forms.CharField(
        label="Only with this meta",
        required=False,
        widget=forms.Textarea({"rows": 2, "placeholder": "model=flux"}),
        help_text="One FIELD=VALUE a line. Repeat a field to allow several values.",
    )
    missed_by = RunField(
        Run.objects.none(), label="Only what this run got wrong", required=False, empty_label="No run"
    )
    whole_pairs = forms.BooleanField(
        required=False, label="Whole pairs only", help_text="Leaves out each half that would lack its twin."
    )
    public = forms.BooleanField(
        required=False, label="Public leaderboard", help_text="Anyone sees the scores. Samples stay private."
    )

    def __init__(self, user: User, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        fields: dict[str, Any] = self.fields
        datasets = Dataset.objects.all() if user.is_admin else Dataset.objects.filter(owner=user)
        accepted_count = Count("samples", filter=Q(samples__stage=Stage.ACCEPTED))
        fields["dataset"].queryset = datasets.annotate(accepted=accepted_count).order_by("slug")
        if len(datasets) == 1:
            self.initial["dataset"] = [datasets[0].slug]
        accepted = Sample.objects.filter(dataset__in=datasets, stage=Stage.ACCEPTED)
        present = set(accepted.values_list("revision__task", flat=True).distinct())
        fields["task"].choices = [
            (slug, task.label) for slug, task in catalogue.everything().items() if slug in present
        ]
        runs = Run.objects.filter(release__in=releases.managed_by(user), score__isnull=False)
        fields["missed_by"].queryset = runs.select_related("release").only("name", "release__name")

    def clean_where(self) -> list[str]:
        return [line for line in self.cleaned_data["where"].splitlines() if line.strip()]

    @property
    def is_filtered(self) -> bool:
        return any(self[name].value() for name in ("task", "where", "missed_by"))


class EvaluateForm(forms.Form):
    template_name = "benchmark/_evaluate.html"
    VARIED = (
        "wording",
        "template_file",
        "system_prompt",
        "limit",
        "repeats",
        "temperature",
        "threshold_from",
    )

    model = forms.MultipleChoiceField(
        label="Models",
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one model."},
    )
    judge = forms.ChoiceField(
        required=False,
        help_text="Optional: a second model, which checks whether the explanations are right too.",
    )
    parser = forms.ChoiceField(
        choices=PARSERS, required=False, help_text="How a verdict is read from a reply."
    )
    budget = _budget_field()
    wording = forms.ChoiceField(
        choices=[("", "The model’s own"), (wording.PLAIN, "Plain, for small models")], required=False
    )
    template_file = forms.FileField(
        label="Or a template",
        required=False,
        help_text="Text around {prompt} or {question}. TOML may give template and system_prompt.",
    )
    system_prompt = LinesField()
    limit = number_field(Experiment, "limit", "Trial size")
    repeats = number_field(Experiment, "repeats", "Repeats")
    temperature = number_field(Experiment, "temperature", "Temperature")
    threshold_from = RunField(Run.objects.none(), label="Threshold from", required=False, empty_label="None")

    def __init__(self, user: User, release: Release, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        fields: dict[str, Any] = self.fields
        models = _models(user)
        fields["model"].choices = models
        fields["judge"].choices = [("", "None"), *models]
        fields["threshold_from"].queryset = thresholds.sources(release, user)
        if len(models) == 1:
            self.initial["model"] = [name for name, _ in models]

    @property
    def varied(self) -> list[forms.BoundField]:
        return [self[name] for name in self.VARIED]

    @property
    def is_varied(self) -> bool:
        return self.is_bound and not set(self.changed_data).isdisjoint(self.VARIED)

    def experiment(self) -> Experiment:
        given = self.cleaned_data
        settings = {name: given[name] for name in ("system_prompt", "limit", "repeats", "temperature")}
        settings["template"] = given["wording"]
        settings["threshold_from"] = given["threshold_from"] and given["threshold_from"].pk
        settings = {name: value for name, value in settings.items() if value not in ("", None)}
        if file := given["template_file"]:
            if given["wording"]:
                raise ViverError("Choose the plain wording or a template, not both.")
            from_file = wording.read(toml.decoded(file.read(toml.MAX_BYTES + 1), file.name), file.name)
            settings = from_file | settings | {"template_name": PurePath(file.name).stem[:100]}
        return parse(Experiment, settings)


class ThresholdForm(forms.Form):
    source = RunField(
        Run.objects.none(),
        label="Threshold",
        required=False,
        empty_label="None: go by the model’s words",
        help_text="The one that is best for a run of this model on another release.",
    )

    def __init__(self, user: User, release: Release, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        fields: dict[str, Any] = self.fields
        fields["source"].queryset = thresholds.sources(release, user)

    @classmethod
    def of(cls, run: Run, user: User) -> Self:
        """With the source of the run's present threshold chosen."""
        sources = thresholds.sources(run.release, user).filter(release__name=run.fitted_on)
        present = (source for source in sources if source.best_threshold == run.settings.get("threshold"))
        return cls(user, run.release, initial={"source": next(present, None)})


class JudgeForm(forms.Form):
    budget = _budget_field()

    def __init__(self, user: User, **options: Any) -> None:
        super().__init__(**options)
        self.fields["judge"] = forms.ChoiceField(choices=[("", "Choose a model"), *_models(user)])
        self.order_fields(["judge"])


class BudgetForm(forms.Form):
    budget = _budget_field()


class ParserForm(forms.Form):
    parser = forms.ChoiceField(
        choices=PARSERS, help_text="Rescoring reads the stored replies and asks no model."
    )


class UploadForm(forms.Form):
    file = forms.FileField(
        help_text="JSON or CSV rows of id with answer, score or output, or the authors’ reply file."
    )
    name = forms.CharField(
        max_length=100, required=False, help_text="On the leaderboard. Default: the file’s."
    )
    parser = forms.ChoiceField(choices=PARSERS, required=False)
    reply_style = forms.ChoiceField(
        choices=[("", "As the file says, or JSON"), ("json", "JSON"), ("yes-no", "Yes or no")], required=False
    )
