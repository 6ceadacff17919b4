"""The form that starts a ranking, on its page and as the API's upload."""

from typing import Any

from django import forms

from annotation.models import Dataset
from annotation.samples import meta_queries
from annotation.tasks import catalogue
from benchmark.rankings.managing import Order, ScoreFile
from benchmark.scoring import reply_file
from inference import registry
from viver.models import User
from viver.schemas import parse
from viver.web.forms import checked, number_field

# The fields that name image models in the files that labs bring, with the likeliest first.
LIKELY_FIELDS = ("model", "generator", "folder")


class OrderForm(forms.Form):
    """`Order` checks the values."""

    by = forms.CharField(label="Image model is named by", help_text="A meta field, such as the subfolder.")
    model = forms.CharField(label="Verifier", required=False)
    scores = forms.FileField(label="Or its scores", required=False, help_text="A file of id and score.")
    task = forms.CharField(required=False)
    labels = number_field(Order, "labels", "Labels for each image model")
    labels_are_random = forms.BooleanField(
        label="The labels so far are random",
        required=False,
        help_text="Tick it only if they were made on a random sample, or on every image.",
    )
    keep_queue = forms.BooleanField(label="Voters also get the images that were not drawn", required=False)
    budget = number_field(Order, "budget", "Budget in dollars")

    def offer(self, dataset: Dataset, user: User) -> "OrderForm":
        """Turn the text fields into menus of what there is."""
        fields = meta_queries.field_names(dataset.samples.all())
        tasks = catalogue.in_order(dataset.samples.values_list("revision__task", flat=True).distinct())
        models = registry.chat_models(by=user).values_list("name", flat=True)
        self.fields["by"].widget = forms.Select(choices=[(field, field) for field in fields])
        self.fields["model"].widget = forms.Select(
            choices=[*((name, name) for name in models), ("", "None: I have a file of scores")]
        )
        self.fields["task"].widget = forms.Select(choices=[("", "All"), *((task, task) for task in tasks)])
        self.initial.setdefault("by", next((field for field in LIKELY_FIELDS if field in fields), ""))
        self.initial.setdefault("model", models.first())
        self.has_fields = bool(fields)
        return self

    def order_and_file(self) -> tuple[Order, ScoreFile | None]:
        given: dict[str, Any] = {
            name: value for name, value in checked(self).items() if value not in ("", None)
        }
        if file := given.pop("scores", None):
            return parse(Order, given), ScoreFile(file.name, reply_file.read(file, file.name))
        return parse(Order, given), None
