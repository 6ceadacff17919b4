from django import forms
from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    """`{{ form }}` gives every form the same look."""

    form_template_name = "viver/_form.html"


class PeopleForm(forms.Form):
    names = forms.CharField(help_text="Separate several with spaces or commas.")
    admin = forms.BooleanField(
        required=False, help_text="Admins manage people, datasets, releases and models."
    )

    def clean_names(self) -> list[str]:
        return str(self.cleaned_data["names"]).replace(",", " ").split()
