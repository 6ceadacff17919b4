"""Fills a home with the demo. Each app adds its part with `populate` in its `demo` module."""

import secrets
from typing import Any

from django.db import transaction
from django.utils import timezone

from viver import accounts, discover
from viver.jobs import JobKind
from viver.models import Job, User

ROLES = ("admin", "author", "reviewer", "evaluator", "rechecker")


def person(role: str) -> User:
    """The demo's account for one of `ROLES`."""
    return User.objects.get(username=f"demo-{role}", is_demo=True)


@transaction.atomic
def populate() -> None:
    """Does nothing the second time, so that work done in the demo stays."""
    if not User.objects.filter(is_demo=True).exists():
        for role in ROLES:
            accounts.add_user(f"demo-{role}", admin=role == "admin", demo=True)
        for module in discover("demo"):
            module.populate()


def recorded_job(kind: type[JobKind], params: dict[str, Any], title: str) -> Job:
    """The row of a job that ran elsewhere. No worker takes it up."""
    title = f"{title} (recorded)"
    return Job.objects.create(kind=kind.name, params=params, title=title, state=Job.State.SUCCEEDED, total=1)


def finish(job: Job, link: str, result: dict[str, Any]) -> None:
    job.link = link
    job.result = result
    job.done = job.total
    job.finished_at = timezone.now()
    job.save()


def new_logins() -> list[dict[str, str]]:
    """Give each role a fresh random password."""
    logins = []
    for user in map(person, ROLES):
        password = secrets.token_hex(6)
        user.set_password(password)
        user.save(update_fields=["password"])
        logins.append({"name": user.username, "password": password})
    return logins
