"""What a task is: a kind of question about images."""

import re
from dataclasses import dataclass

from typing_extensions import TypedDict

from inference.verdicts.prompts import JSON_FORMAT
from viver import text
from viver.errors import ViverError

MAX_SLUG = 30
MAX_NAME = 100
MAX_QUESTION = 2_000
MAX_GUIDELINE = 10_000
DEFAULT_CATEGORY = "Other"
# Tables use these as keys beside the tasks' slugs.
RESERVED_SLUGS = ("all", "name", "overall")

# These ask only whether the image shows the prompt, so the plain template may ask in its own words.
CAPTION_TASKS = ("object", "attribute", "spatial", "non-spatial")

_OPENING = "Prompt: "


def full_question(ask: str, prompt: str) -> str:
    """What a model is sent: the prompt if there is one, what is asked, and how to reply."""
    question = f"{ask}\n\n{JSON_FORMAT}"
    return f"{_OPENING}{prompt}\n\n{question}" if prompt else question


class TaskJson(TypedDict):
    """A task's definition, as replies, releases and exports hold it."""

    slug: str
    name: str
    question: str
    guideline: str
    category: str
    needs_prompt: bool


@dataclass(frozen=True)
class Task:
    slug: str
    name: str  # after the category, in the authors' files
    column: str  # its heading on the leaderboard
    category: str
    ask: str  # what people and models are asked
    guideline: str
    needs_prompt: bool = True
    is_built_in: bool = True

    @classmethod
    def own(
        cls,
        slug: str,
        *,
        name: str,
        question: str,
        guideline: str = "",
        category: str = "",
        needs_prompt: bool = False,
    ) -> "Task":
        """A lab's own task, checked. `Task.own(**task.describe())` gives the same task back."""
        _check_slug(slug)
        name = " ".join(text.checked(name, "The task's name", limit=MAX_NAME).split())
        question = text.checked(question, "The task's question", limit=MAX_QUESTION).strip()
        category = " ".join(text.checked(category, "The category", limit=MAX_NAME).split())
        if not name:
            raise ViverError('A task needs a name, such as "Spelling".')
        if not question:
            raise ViverError('A task needs a question, such as "Is the text spelt right?"')
        return cls(
            slug=slug,
            name=name,
            column=name,
            category=category or DEFAULT_CATEGORY,
            ask=question,
            guideline=text.checked(guideline, "The guideline", limit=MAX_GUIDELINE).strip(),
            needs_prompt=needs_prompt,
            is_built_in=False,
        )

    @property
    def label(self) -> str:
        return self.name.removesuffix(" Relationship") if self.is_built_in else self.name

    @property
    def authors_name(self) -> str:
        """Its name in files of the shape that the paper's authors use."""
        return f"{self.category}: {self.name}" if self.is_built_in else self.slug

    def question(self, prompt: str) -> str:
        """What a model is sent for a prompt of this task."""
        return full_question(self.ask, prompt)

    def wraps(self, question: str) -> bool:
        """Whether `question` is one that this task made, around whatever prompt or none."""
        bare = self.question("")
        return question == bare or (question.startswith(_OPENING) and question.endswith(f"\n\n{bare}"))

    def prompt_in(self, question: str) -> str:
        """For a question that it `wraps`."""
        return question.removesuffix(self.question("")).removeprefix(_OPENING).strip()

    def describe(self) -> TaskJson:
        return {
            "slug": self.slug,
            "name": self.name,
            "question": self.ask,
            "guideline": self.guideline,
            "category": self.category,
            "needs_prompt": self.needs_prompt,
        }


def _check_slug(slug: str) -> None:
    if len(slug) > MAX_SLUG or not re.fullmatch(r"[a-z0-9]+([-_][a-z0-9]+)*", slug):
        raise ViverError(
            f"{slug[:60]!r} cannot be a task's slug. Use up to {MAX_SLUG} small letters, digits and "
            'hyphens, as in "spelt-right".'
        )
    if slug in RESERVED_SLUGS:
        raise ViverError(f'"{slug}" is reserved. Give the task another slug.')
