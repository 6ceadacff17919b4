from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting

from viver.errors import ViverError


class Renderer(TemplatesSetting):
    """`{{ form }}` gives every form the same look."""

    form_template_name = "viver/_form.html"


def checked(form: forms.Form) -> dict[str, Any]:
    """The form's values, for a route that also takes files. Its errors become one message."""
    if not form.is_valid():
        raise ViverError(" ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    return form.cleaned_data


class PeopleForm(forms.Form):
    names = forms.CharField(help_text="Separate several with spaces or commas.")
    admin = forms.BooleanField(
        required=False, help_text="Admins manage people, datasets, releases and models."
    )

    def clean_names(self) -> list[str]:
        return str(self.cleaned_data["names"]).replace(",", " ").split()
