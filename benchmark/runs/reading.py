"""Finding runs, and describing them."""

from typing import Any

from django.db.models import QuerySet
from typing_extensions import TypedDict

from benchmark import releases
from benchmark.models import Run
from benchmark.runs.results import RunScoreJson
from viver.errors import NotAllowed, NotFound
from viver.models import User

ADMINS_SETTINGS = ("model", "base_url", "api_key_env", "options")


def listed() -> QuerySet[Run]:
    return Run.objects.select_related("release", "job").defer("marks", "job__result", "release__human")


def find(run_id: int, *, by: User | None = None) -> Run:
    """A researcher finds the runs on their own releases. `None` is the command line."""
    if run := listed().filter(pk=run_id, release__in=releases.managed_by(by)).first():
        return run
    raise NotFound(f"There is no run {run_id}.")


def find_to_change(run_id: int, *, by: User) -> Run:
    run = find(run_id, by=by)
    if not by.manages(run.created_by_id):
        raise NotAllowed(f"Run {run_id} is someone else's. Ask an admin to change it.")
    return run


def visible_settings(run: Run, viewer: User | None) -> dict[str, Any]:
    """How a model is reached, which may be a folder on the server, is for admins."""
    if viewer is None or viewer.is_admin:
        return run.settings
    return {name: value for name, value in run.settings.items() if name not in ADMINS_SETTINGS}


class RunJson(TypedDict):
    id: int
    release: str
    name: str
    origin: str
    state: str
    parser: str
    settings: dict[str, Any]  # the model's; for an upload, only how to read its replies
    template: str  # the name of its wording, if that is not the usual one
    repeats: int
    trial: bool
    trained_on: int  # the release's samples whose images the model was trained on
    published: bool
    score: RunScoreJson | None
    judge: str | None
    job: int | None
    created_at: str


def describe(run: Run, viewer: User | None = None) -> RunJson:
    return {
        "id": run.pk,
        "release": run.release.name,
        "name": run.name,
        "origin": run.origin,
        "state": run.state,
        "parser": run.parser,
        "settings": visible_settings(run, viewer),
        "template": run.template,
        "repeats": run.repeats,
        "trial": run.trial is not None,
        "trained_on": run.trained_on,
        "published": run.published,
        "score": run.score,
        "judge": run.judge or None,
        "job": run.job_id,
        "created_at": run.created_at.isoformat(),
    }
