from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting

from viver.errors import ViverError
from viver.schemas import Body


class Renderer(TemplatesSetting):
    """`{{ form }}` gives every form the same look."""

    form_template_name = "viver/_form.html"


def checked(form: forms.Form) -> dict[str, Any]:
    """The form's values, for a route that also takes files. Its errors become one message."""
    if not form.is_valid():
        raise ViverError(" ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    return form.cleaned_data


def number_field(shape: type[Body], name: str, label: str) -> forms.Field:
    """For one of a body's numbers, with its default and its description. The body checks the value."""
    field = shape.model_fields[name]
    kind = forms.IntegerField if field.annotation in (int, int | None) else forms.FloatField
    return kind(label=label, required=False, initial=field.default, help_text=field.description or "")


class ResumeForm(forms.Form):
    budget = forms.FloatField(required=False)


class PeopleForm(forms.Form):
    names = forms.CharField(help_text="Separate several with spaces or commas.")
    admin = forms.BooleanField(
        required=False, help_text="Admins manage people, datasets, releases and models."
    )

    def clean_names(self) -> list[str]:
        return str(self.cleaned_data["names"]).replace(",", " ").split()
