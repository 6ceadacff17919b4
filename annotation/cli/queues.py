"""`viver queue`: working through a queue from the command line."""

import json
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import UUID

import click

from annotation.cli.samples import enter
from viver.console import Result, action
from viver.errors import ViverError
from viver.text import counted

if TYPE_CHECKING:
    from annotation.models import Assignment, Member

PRINTED_FIELDS = ("id", "task", "question", "prompt", "checklist", "images", "answer", "explanation")

stage_argument = click.argument("stage", type=click.Choice(["review", "evaluation", "recheck", "audit"]))
id_argument = click.argument("assignment_id", metavar="ID", type=click.UUID)
as_option = click.option("--as", "name", metavar="NAME", required=True, help="The person who is working.")
images_option = click.option(
    "--images",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Save the next one's images here.",
)


def _find(name: str, assignment_id: UUID) -> "Assignment":
    from annotation.queues import submitting
    from viver import accounts

    return submitting.find(accounts.find_user(name), assignment_id)


def _next(member: "Member", stage: str, folder: Path | None) -> Result:
    from annotation.queues import assigning, presenting, progress

    held = assigning.next_assignments(member, stage)
    if not held:
        reason = progress.why_empty(member, stage)
        return Result({"next": None, "reason": reason}, reason)
    shown = presenting.describe(held[0])
    if folder:
        shown["images"] = _save_images(held[0], folder)
    lines = [f"{field}: {shown.get(field)}" for field in PRINTED_FIELDS if field in shown]
    return Result({"next": shown}, "\n".join(lines))


def _save_images(assignment: "Assignment", folder: Path) -> list[str]:
    from viver.images import image_store

    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for number, digest in enumerate(assignment.revision.images, start=1):
        path = folder / f"{assignment.pk}-{number}.png"
        path.write_bytes(image_store.read(digest))
        paths.append(str(path))
    return paths


@click.group()
def queue() -> None:
    """Review, evaluate and recheck without a browser."""


@queue.command("next")
@click.argument("slug")
@stage_argument
@as_option
@images_option
@action()
def next_assignment(slug: str, stage: str, name: str, folder: Path | None) -> Result:
    """Show the person's open assignment, leasing one if need be."""
    return _next(enter(slug, name).require_member(), stage, folder)


@queue.command()
@id_argument
@click.argument("body")
@as_option
@images_option
@action()
def submit(assignment_id: UUID, body: str, name: str, folder: Path | None) -> Result:
    """Record a decision. BODY is the API's JSON, such as '{"answer": true}'."""
    from annotation.quality import decided_batches
    from annotation.queues import submitting

    try:
        decision = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise ViverError(f"BODY is not JSON: {error}.") from None
    assignment = _find(name, assignment_id)
    submitting.submit(assignment, decision)
    following = _next(assignment.member, assignment.queue, folder)
    news = decided_batches.news(assignment)
    if not news:
        return following
    # The reason for an empty queue begins with this news already.
    words = f"{news['message']}\n{following.text}" if following.data["next"] else following.text
    return Result({**following.data, "batch": news}, words)


@queue.command()
@id_argument
@as_option
@images_option
@action()
def skip(assignment_id: UUID, name: str, folder: Path | None) -> Result:
    """Leave a sample to the others."""
    from annotation.queues import skipping

    assignment = _find(name, assignment_id)
    skipping.skip(assignment)
    return _next(assignment.member, assignment.queue, folder)


@queue.command()
@id_argument
@as_option
@images_option
@action()
def undo(assignment_id: UUID, name: str, folder: Path | None) -> Result:
    """Reopen the person's last decision, or a skip."""
    from annotation.queues import undoing

    assignment = _find(name, assignment_id)
    undoing.undo(assignment)
    return _next(assignment.member, assignment.queue, folder)


@queue.command()
@click.argument("slug")
@stage_argument
@as_option
@action()
def unskip(slug: str, stage: str, name: str) -> Result:
    """Offer the person again what they skipped."""
    from annotation.queues import skipping

    restored = skipping.unskip(enter(slug, name).require_member(), stage)
    return Result({"restored": restored}, f"Brought back {counted(restored, 'sample')}.")
