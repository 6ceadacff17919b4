"""The commands `viver generate` and `viver generator`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from benchmark.files.rotated_regions import FRAMES
from viver import text
from viver.console import (
    Result,
    action,
    background_option,
    budget_option,
    follow,
    job_failure,
    printable,
    run_job,
    table,
)
from viver.errors import ViverError

if TYPE_CHECKING:
    from pipelines.generation.pair_maker import Recipe

_PATH = click.Path(exists=True, resolve_path=True)
_RECIPE = [
    click.argument("task"),
    click.option("--seed", type=int, default=0, show_default=True),
    click.option(
        "--difficulty",
        type=click.Choice(["easy", "medium", "hard", "expert"]),
        default="medium",
        show_default=True,
    ),
    click.option("--variant", metavar="NAME", help="One kind of question or fault. [all in turn]"),
    click.option("--data", type=_PATH, help="Your own file, folder or zip to draw from."),
    click.option("--images", type=_PATH, help="The data's images, if they are in another folder or zip."),
    click.option("--regions", type=click.Choice(FRAMES), help="The frame of boxes on EXIF-rotated images."),
]


def _recipe_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_RECIPE):
        command = option(command)
    return command


def _recipe(task: str, **options: Any) -> "Recipe":
    from pipelines.generation.pair_maker import Recipe

    return Recipe(task, **{name: value for name, value in options.items() if value is not None})


@click.command()
@_recipe_options
@click.option("--pairs", type=int, default=100, show_default=True)
@click.option("--dataset", metavar="SLUG", required=True, help="It is created if need be.")
@click.option(
    "--stage",
    type=click.Choice(["accepted", "review", "evaluation"]),
    help="[accepted, or review with --missed-by]",
)
@click.option("--missed-by", metavar="MODEL", default="", help="Keep only the pairs that this model misses.")
@budget_option
@click.option("--credit", metavar="TEXT", help="The data's source and licence, kept on each sample.")
@click.option("--workers", type=int, help="Processes that draw. The pairs do not depend on it. [one a core]")
@background_option
@action()
def generate(
    pairs: int,
    dataset: str,
    stage: str | None,
    missed_by: str,
    budget: float | None,
    workers: int | None,
    background: bool,
    **options: Any,
) -> Result:
    """Make pairs whose answers are right by construction.

    `viver generator list` shows each TASK. The same command again adds nothing.
    """
    from pipelines.generation.job import summary
    from pipelines.generation.starting import start

    job = start(
        _recipe(**options),
        pairs,
        dataset,
        stage=stage,
        missed_by=missed_by,
        budget=budget,
        workers=workers,
        background=background,
    )
    if background:
        return run_job(job, background=True, report=str)
    follow(job)
    if job.result is None:
        raise ViverError(job.error or job_failure(job))
    for problem in job.result["problems"]:
        click.echo(printable(f"Left out {problem['where']}: {problem['cause']}"), err=True)
    failure = job_failure(job) if job.failed else job.error
    return Result(job.result, summary(job.result), failure)


@click.group()
def generator() -> None:
    """Look at the programs that make pairs."""


@generator.command("list")
@action(database=False)
def list_generators() -> Result:
    """List the generators, with their variants and the data that they take."""
    from pipelines.generation import catalogue

    found = catalogue.listed()
    rows = []
    for entry in found:
        if "error" in entry:
            rows.append([entry["name"], entry.get("error"), ""])
        else:
            rows.append([entry["name"], ", ".join(entry["variants"]), entry["takes"]])
    return Result({"generators": found}, table(["Task", "Variants", "Your own data"], rows))


@generator.command()
@_recipe_options
@click.option("--pairs", type=click.IntRange(1, 24), default=4, show_default=True)
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="A .png, .jpg or .webp."
)
@action(database=False)
def preview(pairs: int, out: Path, **options: Any) -> Result:
    """Draw the first pairs on a contact sheet, and store nothing."""
    from pipelines.generation import contact_sheets, pair_maker

    if out.suffix.lower() not in (".png", ".jpg", ".jpeg", ".webp"):
        raise ViverError(f"{out.name}: the name must end in .png, .jpg or .webp.")
    drawn = list(pair_maker.pairs(_recipe(**options), pairs))
    contact_sheets.contact_sheet(drawn).save(out)
    return Result({"pairs": len(drawn), "path": out}, f"Drew {text.counted(len(drawn), 'pair')} in {out}.")
