"""What the home page offers, and the steps that lead through each. Each app lists its own."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from viver import discover
from viver.models import User

# It names the offer that a person is following. Another for each offer says when they began it.
# Neither gives them any rights.
COOKIE = "viver_offer"
COOKIE_SECONDS = 30 * 24 * 3600


class Step(NamedTuple):
    title: str
    words: str
    links: dict[str, str]  # addresses by label, with the usual way first
    is_done: bool = False
    missing: str = ""  # what this install or account lacks for it


@dataclass(frozen=True)
class Offer:
    slug: str
    title: str
    summary: str
    # For a person who began at a time. What they make counts only from then on.
    steps: Callable[[User, datetime], list[Step]] | None = None
    page: str = ""  # the name of a page that leads through the steps itself
    is_for_admins: bool = False

    @property
    def url(self) -> str:
        return reverse("offer", args=[self.slug])

    @property
    def cookie(self) -> str:
        return f"{COOKIE}_{self.slug}"


@dataclass
class Progress:
    offer: Offer
    user: User
    began: datetime

    @cached_property
    def steps(self) -> list[Step]:
        return self.offer.steps(self.user, self.began) if self.offer.steps else []

    @property
    def next_step(self) -> Step:
        """The last step is only to look at the result, so it is never done."""
        return next(step for step in self.steps if not step.is_done)

    @property
    def missing(self) -> str:
        return next((step.missing for step in self.steps if step.missing), "")

    @property
    def missing_in_short(self) -> str:
        """Its first sentence."""
        return f"{self.missing.partition('. ')[0].removesuffix('.')}."

    @property
    def is_at_end(self) -> bool:
        return self.next_step is self.steps[-1]


def open_to(user: User) -> list[Progress]:
    """Each as if it began now."""
    offers = [offer for module in discover("offers") for offer in module.OFFERS] if user.may_research else []
    return [
        Progress(offer, user, timezone.now()) for offer in offers if user.is_admin or not offer.is_for_admins
    ]


def resumed(request: HttpRequest, slug: str) -> Progress | None:
    """The offer from where the person left it, if it is open to them."""
    user = getattr(request, "user", None)  # an early error is rendered before the request has one
    if not slug or not isinstance(user, User):
        return None
    progress = next((each for each in open_to(user) if each.offer.slug == slug), None)
    if progress:
        with suppress(KeyError, ValueError, OverflowError, OSError):
            progress.began = datetime.fromtimestamp(float(request.COOKIES[progress.offer.cookie]), UTC)
    return progress


def followed(request: HttpRequest) -> Progress | None:
    progress = resumed(request, request.COOKIES.get(COOKIE, ""))
    return progress if progress and progress.offer.steps else None
