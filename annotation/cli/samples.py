"""`viver sample`: writing, finding, editing and moving samples."""

from collections.abc import Callable, Iterable
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Any

import click

from viver.console import Result, action, table
from viver.deleting import commands as deleting
from viver.errors import NotFound, ViverError
from viver.text import counted

if TYPE_CHECKING:
    from django.db.models import QuerySet

    from annotation.access import Access
    from annotation.models import Sample
    from annotation.presenting import FullSampleJson
    from annotation.samples.history import EventJson

PROMPT_WIDTH = 70  # characters of a prompt in a table
DIFF_FORMATS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}

IMAGE = click.Path(dir_okay=False, path_type=Path)
as_option = click.option("--as", "name", metavar="NAME", help="Act as this person, with their rights.")
check_option = click.option(
    "--check", "checklist", multiple=True, help="A line of its checklist. Repeatable."
)
meta_option = click.option(
    "--meta",
    "written_meta",
    multiple=True,
    metavar="FIELD=VALUE",
    help="May be repeated. FIELD= removes one.",
)


def filter_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--search", "q", help="Words in the prompt or explanation."),
        click.option("--stage"),
        click.option("--task"),
        click.option("--answer", type=click.Choice(["true", "false", "none"], case_sensitive=False)),
        click.option("--where", multiple=True, metavar="FIELD=VALUE", help="On meta. May be repeated."),
        click.option("--author"),
        click.option("--often", type=click.Choice(["flagged", "skipped", "missed"])),
        click.option("--only", type=click.Choice(["gold", "examples", "discussed"])),
        click.option("--batch", metavar="ID"),
    ):
        function = option(function)
    return function


def enter(slug: str, name: str | None) -> "Access":
    from annotation import access
    from viver import accounts

    return access.enter(accounts.find_user(name) if name else None, slug)


def choose(entered: "Access", keys: tuple[str, ...], filters: dict[str, Any]) -> "QuerySet[Sample]":
    from annotation.samples.browsing import Filters

    wanted = Filters.read(filters)
    if not keys and not wanted.given():
        raise click.UsageError("Name some samples, or give a filter.")
    chosen = entered.samples()
    if keys:
        chosen = chosen.filter(key__in=keys)
        if unknown := set(keys) - set(chosen.values_list("key", flat=True)):
            raise NotFound(f'{entered.dataset.slug} has no sample "{min(unknown)}", so nothing was changed.')
    return wanted.apply(chosen)


def store_images(paths: Iterable[Path]) -> list[str]:
    from viver.images import image_store, pixels

    digests = []
    for path in paths:
        try:
            with path.open("rb") as file:
                digests.append(image_store.store(file.read(pixels.MAX_BYTES + 1)).digest)
        except ViverError as error:
            raise ViverError(f"{path}: {error}") from error
    return digests


def _read_meta(written: Iterable[str]) -> dict[str, str]:
    fields = {}
    for each in written:
        name, equals, value = each.partition("=")
        if not equals:
            raise click.UsageError(f"--meta takes FIELD=VALUE, as in model=flux, and not {each[:80]!r}.")
        fields[name] = value.strip()
    return fields


def _answer_in_words(answer: bool | None) -> str:
    return "none yet" if answer is None else str(answer).lower()


def _listed(found: Iterable["Sample"]) -> Result:
    from annotation import presenting

    described = [presenting.sample(each) for each in found]
    rows = (
        [
            each["key"],
            each["stage"],
            each["task"],
            _answer_in_words(each["answer"]),
            shorten(each["prompt"] or each["asked"], PROMPT_WIDTH),
        ]
        for each in described
    )
    return Result(
        {"samples": described}, table(["Id", "Stage", "Task", "Answer", "Prompt"], rows, empty="None.")
    )


@click.group()
def sample() -> None:
    """Write, find, edit and move samples."""


@sample.command()
@click.argument("slug")
@click.option("--task", required=True)
@click.option("--prompt", default="", help="In a pair, the true half's. A task of your own may need none.")
@click.option("--image", "paths", type=IMAGE, multiple=True, required=True, help="May be repeated.")
@click.option("--false-prompt", help="By default the same prompt.")
@click.option("--false-image", "false_paths", type=IMAGE, multiple=True, help="By default the same images.")
@click.option("--explanation", default="", help="What is wrong in the false half.")
@check_option
@meta_option
@click.option("--key", help="The pair's id. Its halves become KEY-1 and KEY-2.")
@click.option("--draft", is_flag=True, help="Keep it out of review for now. It may be unfinished.")
@as_option
@action()
def add(
    slug: str,
    task: str,
    prompt: str,
    paths: tuple[Path, ...],
    false_prompt: str | None,
    false_paths: tuple[Path, ...],
    explanation: str,
    checklist: tuple[str, ...],
    written_meta: tuple[str, ...],
    key: str | None,
    draft: bool,
    name: str | None,
) -> Result:
    """Write a pair or, under consensus and with no false half, one sample whose answer votes will give.

    For many samples, use `viver import`.
    """
    from annotation.quality import pair_checks
    from annotation.samples import meta_editing
    from annotation.samples.content import Content
    from annotation.tasks import catalogue

    entered = enter(slug, name).require_author()
    is_consensus = entered.dataset.consensus
    if not (explanation or is_consensus or draft):
        raise click.UsageError(
            "Missing option '--explanation'. Only the consensus policy takes a sample with no answer."
        )
    fields = _read_meta(written_meta)
    images = store_images(paths)
    written = Content.build(
        task=catalogue.find(task), prompt=prompt, images=images, answer=None, checklist=checklist, draft=draft
    )
    contents = [written]
    if explanation or false_prompt or false_paths or not is_consensus:
        false = written.changed(
            prompt=false_prompt or prompt,
            images=store_images(false_paths) or written.images,
            answer=False,
            explanation=explanation,
            needs_explanation=not is_consensus,
            draft=draft,
        )
        contents = [written.changed(answer=True, draft=draft), false]
    added = meta_editing.author_with_meta(entered, contents, [fields for _ in contents], draft=draft, key=key)
    listed = _listed(added)
    findings = [pair_checks.describe(finding) for finding in pair_checks.of_sample(entered, added[0])]
    lines = [listed.text, *(finding["message"] for finding in findings)]
    return Result({**listed.data, "findings": findings}, "\n".join(lines))


@sample.command("list")
@click.argument("slug")
@filter_options
@click.option("--limit", type=click.IntRange(1, 100_000), default=50, show_default=True)
@as_option
@action()
def list_samples(slug: str, limit: int, name: str | None, **filters: Any) -> Result:
    """List samples, newest first."""
    from annotation.samples.browsing import Filters

    entered = enter(slug, name)
    matching = Filters.read(filters).apply(entered.samples())
    found = list(matching.select_related("revision", "pair", "author")[:limit])
    entered.show(*found)
    return _listed(found)


@sample.command()
@click.argument("slug")
@click.argument("key", metavar="ID")
@as_option
@action()
def show(slug: str, key: str, name: str | None) -> Result:
    """Show a sample with its checks and history."""
    from annotation import presenting
    from annotation.samples import meta

    entered = enter(slug, name)
    shown = presenting.sample_in_full(entered, entered.sample(key))
    lines = [f"{field}: {shown.get(field)}" for field in ("stage", "task", "asked", "prompt")]
    lines += [f"answer: {_describe_answer(shown)}", f"explanation: {shown['explanation']}"]
    lines += [f"check: {check}" for check in shown["checklist"]]
    lines += (f"meta: {field}={meta.as_text(value)}" for field, value in shown["meta"].items())
    lines += (f"check: {finding['message']}" for finding in shown["findings"])
    for event in shown["history"]:
        lines += _event_lines(event)
    return Result(shown, "\n".join(lines))


def _describe_answer(shown: "FullSampleJson") -> str:
    if shown["answer"] is None:
        return "none yet"
    if shown["label"] is None:
        return str(shown["answer"])
    return f"{shown['label']}, given by {shown['labelled_by'] or 'the votes'}"


def _event_lines(event: "EventJson") -> list[str]:
    minute = event["at"][: len("2000-01-01T00:00")]
    marks = "".join(f" ({mark})" for mark in event["marks"])
    lines = [f"{minute}  {event['who']} {event['what']}{marks}  {event['comment']}".rstrip()]
    if event["box"]:
        lines.append(f"    box: {event['box']}")
    if event["source"]:
        lines.append(f"    from: {event['source']}")
    for field, pieces in event["changes"].items():
        difference = "".join(DIFF_FORMATS[change].format(words) for change, words in pieces)
        lines.append(f"    {field}: {difference}")
    return lines


@sample.command()
@click.argument("slug")
@click.argument("key", metavar="ID")
@click.option("--task")
@click.option("--prompt")
@click.option("--image", "paths", type=IMAGE, multiple=True, help="Replaces all images. May be repeated.")
@click.option("--answer", type=bool, metavar="true|false")
@click.option("--explanation")
@check_option
@meta_option
@click.option("--note", default="", help="Why, for the history.")
@click.option("--draft", is_flag=True, help="Keep it out of review for now.")
@as_option
@action()
def edit(
    slug: str,
    key: str,
    paths: tuple[Path, ...],
    written_meta: tuple[str, ...],
    note: str,
    draft: bool,
    name: str | None,
    **fields: Any,
) -> Result:
    """Make a new revision, and send it to review. A change to meta alone makes none."""
    from annotation.samples import meta_editing

    entered = enter(slug, name)
    fields["checklist"] = list(fields["checklist"]) or None
    fields["images"] = store_images(paths) or None
    changes = {field: value for field, value in fields.items() if value is not None}
    new_meta = _read_meta(written_meta)
    edited = meta_editing.revise_with_meta(entered, key, changes, new_meta, base=None, note=note, draft=draft)
    return _listed([edited])


@sample.command()
@click.argument("slug")
@click.argument("keys", metavar="[ID]...", nargs=-1)
@click.option("--to", type=click.Choice(["draft", "review", "recheck", "removed"]), required=True)
@click.option("--comment", default="")
@filter_options
@action()
def send(slug: str, keys: tuple[str, ...], to: str, comment: str, **filters: Any) -> Result:
    """Send back or remove the samples with these ids, or those that the filters match."""
    from annotation.samples import admin_moves

    chosen = choose(enter(slug, None), keys, filters)
    moved = admin_moves.send(chosen, to, by=None, comment=comment)
    return Result({"moved": moved}, f"Sent {counted(moved, 'sample')} to {to}.")


@sample.command("delete-image")
@click.argument("image_id")
@deleting.yes_option
@action()
def delete_image(image_id: str, yes: bool) -> Result:
    """Delete an image for good, with the removed pairs that show it."""
    from annotation.deleting import ImageDeletion, find_image

    return deleting.delete(ImageDeletion(find_image(image_id)), yes=yes)
