"""Pages in groups, as the top bar and a dataset's tabs show them."""

from collections.abc import Sequence
from typing import NamedTuple

from django.contrib.auth.models import AnonymousUser
from django.urls import reverse

from viver.models import User
from viver.web import site_path


class Page(NamedTuple):
    label: str
    url: str
    is_open: bool = True  # to the viewer
    also: Sequence[str] = ()  # other parts of the site that belong to it, by the start of their addresses
    has_subpages: bool = True

    def closeness(self, path: str) -> int:
        """The length of the address under which `path` lies, or 0. The closest page is the current one."""
        above = [site_path.added(f"/{part}") for part in self.also]
        if self.has_subpages:
            above.append(self.url)
        lengths = [len(address) for address in above if path.startswith(f"{address}/")]
        return len(path) if path == self.url else max(lengths, default=0)


class Menu(NamedTuple):
    label: str
    pages: list[Page]
    current: Page | None


def menus(groups: dict[str, list[Page]], path: str) -> list[Menu]:
    """The groups that have a page for the viewer."""
    shown = {label: [page for page in pages if page.is_open] for label, pages in groups.items()}
    candidates = [page for pages in shown.values() for page in pages if page.closeness(path)]
    current = max(candidates, key=lambda page: page.closeness(path), default=None)
    return [
        Menu(label, pages, current if current in pages else None) for label, pages in shown.items() if pages
    ]


def of_site(user: User | AnonymousUser | None) -> dict[str, list[Page]]:
    is_known = isinstance(user, User)
    researches = isinstance(user, User) and user.may_research
    is_admin = isinstance(user, User) and user.is_admin
    return {
        "Data": [
            Page(
                "Datasets", reverse("home"), is_known, ["datasets", "batches", "rankings"], has_subpages=False
            ),
            Page("Label my images", reverse("label-images"), researches),
            Page("Generators", reverse("generators"), researches),
            Page("Tasks", reverse("tasks"), researches),
        ],
        "Evaluate": [
            Page("Leaderboard", reverse("leaderboard"), also=["runs"]),
            Page("Releases", reverse("releases"), researches, ["import"]),
            Page("Models", reverse("models"), researches),
            Page("Rank image models", reverse("offer", args=["rank"]), researches),
        ],
        "Train": [
            Page("Trainings", reverse("trainings"), is_admin),
            Page("Improve a verifier", reverse("improvements"), is_admin),
        ],
        "Use": [
            Page("Playground", reverse("playground"), researches),
            Page("Repair and refine", reverse("refinements"), is_admin),
            Page("Rewards", reverse("rewards"), researches),
            Page("Text-to-image suites", reverse("suites"), is_admin),
            Page("Worlds", reverse("worlds"), is_admin, ["episodes"]),
        ],
        "Admin": [
            Page("Jobs", reverse("jobs"), researches),
            Page("People", reverse("people"), is_admin),
            Page("System", reverse("system"), is_admin),
        ],
    }
