"""The form that starts a training or a transfer study."""

from typing import Any

from django import forms
from django.core.validators import EMPTY_VALUES
from django.db.models import Q

from annotation.tasks import catalogue
from benchmark.models import Release
from training import transfer_studies
from training.config import Config
from training.presets import PRESET_NAMES
from viver import toml

OWN_FIELDS = ("name", "preset", "releases")
MAIN_SETTINGS = ("base", "test_on", "engine", "processes", "steps", "prompts", "learning_rate", "lora_rank")
OF_THE_PRESET = {"placeholder": "The preset's"}
EXAMPLE = {
    "name": "object-verifier",
    "preset": "cpu-yes-no",
    "generate": [{"generator": "object", "difficulty": "easy", "pairs": 300}],
}


def _task_choices() -> list[tuple[str, str]]:
    """The lab's tasks, and then those that only an imported release defines."""
    labels = {slug: task.label for slug, task in catalogue.everything().items()}
    for definitions in Release.objects.values_list("own_tasks", flat=True):
        for definition in definitions:
            labels.setdefault(definition["slug"], definition["name"])
    return list(labels.items())


class TrainForm(forms.Form):
    name = forms.CharField(label="Name of the new model")
    preset = forms.ChoiceField(choices=PRESET_NAMES.items())
    releases = forms.MultipleChoiceField(
        label="Train on", required=False, widget=forms.CheckboxSelectMultiple
    )
    test_on = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    base = forms.CharField(label="Base model", required=False, widget=forms.TextInput(OF_THE_PRESET))
    engine = forms.ChoiceField(
        required=False, choices=[("trl", "TRL, on a worker here"), ("verl", "verl, for a cluster")]
    )
    processes = forms.IntegerField(label="GPUs", required=False, widget=forms.NumberInput({"placeholder": 1}))
    steps = forms.IntegerField(required=False, widget=forms.NumberInput(OF_THE_PRESET))
    prompts = forms.IntegerField(
        label="Samples a step", required=False, widget=forms.NumberInput(OF_THE_PRESET)
    )
    learning_rate = forms.FloatField(required=False, widget=forms.NumberInput(OF_THE_PRESET))
    lora_rank = forms.IntegerField(label="LoRA rank", required=False, widget=forms.NumberInput(OF_THE_PRESET))
    more = forms.CharField(
        label="More settings, as TOML",
        required=False,
        max_length=20_000,
        widget=forms.Textarea({"rows": 5, "placeholder": "seed = 1", "spellcheck": "false"}),
    )
    tasks = forms.MultipleChoiceField(
        label="Train on each of",
        required=False,
        initial=transfer_studies.TASKS,
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, data: Any, like: dict[str, Any] | None = None) -> None:
        """`like` fills it with settings, of which only those that depart from the preset are written out."""
        initial = None
        if like:
            preset = Config.of({"name": "", "preset": like["preset"]}).model_dump()
            own = {name: value for name, value in like.items() if name in OWN_FIELDS or value != preset[name]}
            more = {name: value for name, value in own.items() if name not in OWN_FIELDS + MAIN_SETTINGS}
            initial = own | {"more": toml.dumps(more)}
        super().__init__(data, label_suffix="", initial=initial)
        fields: Any = self.fields
        for field in "releases", "test_on":
            chosen = Q(name__in=self[field].value() or [])
            names = Release.objects.filter(Q(archived=False) | chosen).values_list("name", flat=True)
            fields[field].choices = [(name, name) for name in names]
        fields["tasks"].choices = _task_choices()

    @property
    def is_study(self) -> bool:
        return "study" in self.data

    def clean_tasks(self) -> list[str]:
        tasks: list[str] = self.cleaned_data["tasks"]
        if self.is_study and not tasks:
            raise forms.ValidationError("Tick at least one task for the study to train on.")
        return tasks

    def config(self) -> Config:
        given = {name: self.cleaned_data[name] for name in OWN_FIELDS}
        for name in MAIN_SETTINGS:
            if self.cleaned_data[name] not in EMPTY_VALUES:
                given[name] = self.cleaned_data[name]
        return Config.of(given | toml.loads(self.cleaned_data["more"], "More settings"))
