"""The forms of the dataset, task, team and settings pages."""

from typing import Any, cast

from django import forms
from django.contrib.auth.password_validation import validate_password

from annotation import datasets
from annotation.access import Access
from annotation.models import GROUPS, Dataset, Role
from annotation.tasks import TASKS, Task, catalogue
from annotation.tasks.editing import TaskChanges
from annotation.tasks.slugs import slug_from
from annotation.team import invitations
from viver.models import User
from viver.schemas import parse

POLICY_HINTS = {
    "small-team": "Small team: 1 blind vote checks each answer, 4 people or more",
    "solo": "Solo: you review your own answers, no votes",
    "consensus": "Consensus: votes label images that have no answer yet",
    "paper": "Paper: 5 blind votes check each answer, 13 people or more",
}
CONSENSUS_SETTINGS = ("stop_early", "agreement_percent")
REVIEW_SETTINGS = ("reviews", "self_review", "reviewer_rechecks")


class DatasetForm(forms.Form):
    slug = forms.CharField(label="Name", help_text="Without spaces, such as my-bench. Commands use it.")
    title = forms.CharField(required=False, label="Title (optional)")
    policy = forms.ChoiceField(
        choices=POLICY_HINTS.items(),
        initial="small-team",
        widget=forms.RadioSelect,
        help_text="You can change its numbers later.",
    )


class ParagraphsField(forms.CharField):
    """Text from a text area, whose line endings a browser turns into CR LF."""

    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).replace("\r\n", "\n")


class TaskForm(forms.Form):
    name = forms.CharField(widget=forms.TextInput({"placeholder": "Spelling"}))
    question = ParagraphsField(
        show_hidden_initial=True,  # so that saving a page from before a rewording does not undo it
        widget=forms.Textarea({"rows": 2, "placeholder": "Is all the text in the image spelt right?"}),
        help_text="People and models get these words, and answer true or false.",
    )
    guideline = ParagraphsField(
        required=False,
        label="Guideline (optional)",
        widget=forms.Textarea({"rows": 3}),
        help_text="Advice that people see beside each sample.",
    )
    category = forms.CharField(
        required=False, label="Category (optional)", help_text="Tables group tasks by it."
    )
    needs_prompt = forms.BooleanField(required=False, label="Every sample needs a prompt")

    def changes(self) -> TaskChanges:
        """Only the fields that were changed, so that an untouched question is never reworded."""
        return parse(TaskChanges, {name: self.cleaned_data[name] for name in self.changed_data})


class NewTaskForm(TaskForm):
    slug = forms.CharField(
        required=False,
        label="Slug (optional)",
        help_text="It stands in files and commands. By default it is made from the name.",
    )

    def task(self) -> Task:
        fields = dict(self.cleaned_data)
        return Task.own(fields.pop("slug") or slug_from(fields["name"]), **fields)


class RolesForm(forms.Form):
    roles = forms.MultipleChoiceField(choices=Role.choices, widget=forms.CheckboxSelectMultiple)
    group = forms.ChoiceField(
        required=False,
        label="Evaluators’ group",
        choices=[("", "Whichever is smaller"), *((group, group) for group in GROUPS)],
    )

    def __init__(self, data: Any, dataset: Dataset, **options: Any) -> None:
        super().__init__(data, **options)
        if dataset.consensus:
            del self.fields["group"]
            self.initial.setdefault("roles", [Role.EVALUATOR])


class JoinForm(RolesForm):
    people = forms.ModelMultipleChoiceField(
        User.objects.none(), to_field_name="username", widget=forms.CheckboxSelectMultiple
    )
    field_order = ["people"]
    prefix = "join"

    def __init__(self, data: Any, access: Access) -> None:
        super().__init__(data, access.dataset)
        people = cast("forms.ModelMultipleChoiceField[User]", self.fields["people"])
        people.queryset = access.people_to_choose().filter(is_active=True)


class InviteForm(RolesForm):
    prefix = "invite"
    uses = forms.IntegerField(
        initial=1, min_value=1, max_value=invitations.MAX_USES, label="How many people may use it"
    )
    days = forms.IntegerField(
        initial=7, min_value=1, max_value=invitations.MAX_DAYS, label="Days until it expires"
    )


class NewAccountForm(forms.Form):
    name = forms.CharField(
        label="Username", widget=forms.TextInput({"autocomplete": "username", "autofocus": True})
    )
    password = forms.CharField(
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="At least 8 characters.",
    )


class MetaForm(forms.Form):
    field = forms.CharField()
    value = forms.CharField(required=False)


class CommentForm(forms.Form):
    text = forms.CharField(required=False)
    thread = forms.IntegerField(required=False)
    resolved = forms.BooleanField(required=False)


class SettingsForm(forms.Form):
    title = forms.CharField(required=False)
    reviews = forms.IntegerField(label="Approvals for each sample")
    votes = forms.IntegerField(
        label="Blind votes for each sample", help_text="With 0, approval accepts a sample."
    )
    stop_early = forms.BooleanField(required=False, label="Stop voting once the majority is settled")
    agreement_percent = forms.IntegerField(
        label="Percent of the votes that must agree",
        help_text="A smaller majority goes to a rechecker. A tie always does.",
    )
    recheck_misses = forms.IntegerField(label="Misses that send a sample to recheck")
    self_review = forms.BooleanField(required=False, label="Authors may review and recheck their own pairs")
    reviewer_rechecks = forms.BooleanField(required=False, label="A pair’s reviewer may also recheck it")
    lease_minutes = forms.IntegerField(
        label="Minutes that a lease lasts",
        help_text="An open page renews it. After that, others get the sample.",
    )
    repeat_wait_minutes = forms.IntegerField(
        label="Minutes that a refined sample waits for new voters",
        help_text="After that, or if there are too few, earlier voters may vote again.",
    )
    gold_percent = forms.IntegerField(
        label="Percent of an evaluator’s work that is gold items",
        help_text="For as long as there are some that they have not met. Choose them under Samples.",
    )

    def __init__(self, data: Any, dataset: Dataset) -> None:
        super().__init__(data, initial=dict(datasets.describe(dataset)))
        for name in REVIEW_SETTINGS if dataset.consensus else CONSENSUS_SETTINGS:
            del self.fields[name]
        if dataset.consensus:
            self.fields["votes"].help_text = "With 1, one person labels alone."
            self.fields["recheck_misses"].help_text = "This applies only to samples that came with an answer."

    def settings(self) -> datasets.Settings:
        return parse(datasets.Settings, self.cleaned_data)


class PolicyForm(forms.Form):
    policy = forms.ChoiceField(choices=POLICY_HINTS.items(), widget=forms.RadioSelect)

    def __init__(self, data: Any, dataset: Dataset) -> None:
        super().__init__(data, initial={"policy": dataset.policy})

    def settings(self) -> datasets.Settings:
        return parse(datasets.Settings, self.cleaned_data)


def tasks_for(dataset: Dataset) -> list[Task]:
    """Every task, in the order of a dataset's forms. Under consensus, the lab's own come first."""
    tasks = list(catalogue.everything().values())
    if dataset.consensus:
        tasks.sort(key=lambda task: task.is_built_in)
    return tasks


class GuidelinesForm(forms.Form):
    """A field for each task, whose placeholder is the task's own guideline."""

    def __init__(self, data: Any, dataset: Dataset) -> None:
        super().__init__(data, initial=dataset.guidelines)
        built_in = {datasets.ALL_TASKS: ("For every task", "")}
        built_in |= {task.slug: (task.label, task.guideline) for task in tasks_for(dataset)}
        for name, (label, words) in built_in.items():
            widget = forms.Textarea({"rows": 2, "placeholder": words})
            self.fields[name] = forms.CharField(label=label, required=False, widget=widget)

    def add_prefix(self, field_name: str) -> str:
        """A lab's slug may be any word, such as "form" or "submit", which mean something to the page."""
        if field_name == datasets.ALL_TASKS or field_name in TASKS:
            return field_name
        return f"own-{field_name}"

    def settings(self) -> datasets.Settings:
        return parse(datasets.Settings, {"guidelines": self.cleaned_data})
