"""The forms for models and the playground. `registry` and `verifications` check their values."""

from typing import Any

from django import forms

from inference import registry
from inference.abilities import WORDS
from inference.providers import FILLED_IN, PROVIDERS
from inference.spec import CHAT_BACKENDS, DEFAULT_CONCURRENCY, Spec
from inference.verdicts import boxes
from viver.models import User

BACKENDS = {
    "openai": "openai: any compatible server",
    "transformers": "transformers: local weights",
    "vllm": "vllm: local weights on a GPU",
    "diffusers": "diffusers: makes images",
}
NO_AUTOCORRECT = {"spellcheck": "false", "autocomplete": "off", "autocapitalize": "off"}


def _code_input(placeholder: str = "") -> forms.TextInput:
    return forms.TextInput({**NO_AUTOCORRECT, "placeholder": placeholder})


class _OptionsField(forms.JSONField):
    def to_python(self, value: Any) -> Any:
        try:
            return super().to_python(value)
        except (RecursionError, ValueError):
            raise forms.ValidationError(self.error_messages["invalid"]) from None

    def bound_data(self, data: Any, initial: Any) -> Any:
        return forms.fields.InvalidJSONInput(data or "")  # shown again exactly as it was typed

    def prepare_value(self, value: Any) -> Any:
        return super().prepare_value(value) if value else ""


BOX_SCALES = {
    "": "as its family does",
    "pixels": "pixels",
    "0-1000": "0 to 1000",
    "0-1000-yx": "0 to 1000, y first",
    "0-1": "0 to 1",
}

SCORES = {
    "none": "none",
    "logprobs": "logprobs: the verdict's probability",
    "samples": "samples: the share that say true",
    "checklist": "checklist: the share that hold",
}
IMAGE_ROLES = {
    "": "Pictures of the prompt",
    "edit": "An edit: initial, generated, and perhaps a reference",
}


class LinesField(forms.CharField):
    """Optional text of several lines, which browsers end with CRLF."""

    def __init__(self, *, rows: int = 2, placeholder: str = "", **options: Any) -> None:
        widget = forms.Textarea({"rows": rows, "placeholder": placeholder})
        super().__init__(required=False, widget=widget, **options)

    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).replace("\r\n", "\n")


class SettingsForm(forms.Form):
    template_name = "inference/_settings.html"

    provider = forms.ChoiceField(
        choices=[("", "None"), *((name, provider.title) for name, provider in PROVIDERS.items())],
        required=False,
        help_text="Fills in the address, key variable and limits that you leave empty.",
    )
    backend = forms.ChoiceField(label="Back end", choices=list(BACKENDS.items()))
    model = forms.CharField(label="Model id", widget=_code_input())
    can = forms.MultipleChoiceField(
        label="Does",
        choices=[(name, name) for name in WORDS],
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    base_url = forms.CharField(label="Base URL", required=False, widget=_code_input("https://HOST/v1"))
    api_key_env = forms.CharField(label="Key variable", required=False, widget=_code_input())
    reply_style = forms.ChoiceField(choices=[("json", "json"), ("yes-no", "yes-no")])
    template = LinesField()
    system_prompt = LinesField()
    score = forms.ChoiceField(choices=SCORES.items(), required=False)
    score_samples = forms.IntegerField(required=False)
    threshold = forms.FloatField(required=False)
    box_scale = forms.ChoiceField(choices=BOX_SCALES.items(), required=False)
    temperature = forms.FloatField(required=False)
    max_tokens = forms.IntegerField()
    concurrency = forms.IntegerField(required=False)
    timeout = forms.FloatField(label="Time-out")
    max_side = forms.IntegerField(required=False)
    max_image_bytes = forms.IntegerField(required=False)
    max_request_bytes = forms.IntegerField(required=False)
    input_price = forms.FloatField(required=False)
    output_price = forms.FloatField(required=False)
    think = forms.BooleanField(label="Think first", required=False)
    options = _OptionsField(
        required=False, widget=forms.Textarea({**NO_AUTOCORRECT, "rows": 2, "placeholder": "{}"})
    )

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for name, setting in Spec.model_fields.items():
            self.fields[name].help_text = setting.description or ""
            self.fields[name].initial = None if setting.is_required() else setting.default
        self.fields["box_scale"].initial = ""
        defaults = (f"{backend} {DEFAULT_CONCURRENCY[backend]}" for backend in CHAT_BACKENDS)
        self.fields["concurrency"].help_text += f" Empty means {', '.join(defaults)}."

    def settings(self) -> dict[str, Any]:
        settings = {name: self.cleaned_data[name] for name in Spec.model_fields}
        if settings["backend"] != "openai":  # the page hides these, so nobody could empty them
            settings |= {"base_url": "", "api_key_env": ""}
        if not settings["box_scale"]:
            settings["box_scale"] = boxes.usual_scale(settings["model"])
        for name in ("options", "score", "score_samples"):
            if settings[name] in ("", None, []):
                settings[name] = Spec.model_fields[name].get_default()
        if self.cleaned_data["provider"] and settings["backend"] == "openai":
            empty = {name for name in FILLED_IN if settings[name] in ("", None)}
            settings = {name: value for name, value in settings.items() if name not in empty}
            settings["provider"] = self.cleaned_data["provider"]
        return settings


class NewModelForm(SettingsForm):
    name = forms.CharField(widget=_code_input(), help_text="What commands and the leaderboard call it.")


class VerifyForm(forms.Form):
    prompt = forms.CharField(
        widget=forms.Textarea({"rows": 4, "placeholder": "A red cup on a saucer, left of a spoon."}),
        help_text="What the images should show.",
    )
    model = forms.ChoiceField()
    verbatim = forms.BooleanField(label="Send it word for word, as the whole question", required=False)
    roles = forms.ChoiceField(label="The images are", choices=IMAGE_ROLES.items(), required=False)
    checklist = LinesField(
        help_text="Optional: one check a line. Each is answered, and the share is the score."
    )

    def __init__(self, data: Any, *, by: User, **options: Any) -> None:
        super().__init__(data, **options)
        self.models = [model.name for model in registry.chat_models(by=by)]
        self.fields["model"] = forms.ChoiceField(choices=[(name, name) for name in self.models])

    def clean_prompt(self) -> str:
        return str(self.cleaned_data["prompt"]).replace("\r\n", "\n")
