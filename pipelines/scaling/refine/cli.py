"""The commands `viver refine` and `viver refinement`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from viver.console import Result, action, background_option, follow, job_failure, run_job, table
from viver.errors import ViverError

if TYPE_CHECKING:
    from pipelines.models import Refinement
    from pipelines.scaling.refine.presenting import RefinementJson

Command = Callable[..., None]

VERDICT_WORDS = {True: "true", False: "false", None: "–"}

id_argument = click.argument("number", metavar="ID", type=int)
out_option = click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="A folder for the images."
)


def scaling_options(command: Command) -> Command:
    """The options that `refine` and `suite` share. The help lists them from last to first."""
    for option in (
        click.option(
            "--restart-after",
            type=int,
            default=0,
            metavar="N",
            help="Start afresh when a complaint has come N times.",
        ),
        click.option("--in-regions", is_flag=True, help="Edit only inside the verifier's regions."),
        click.option("--by-score", is_flag=True, help="Choose by the verifier's score, not in pairs."),
        click.option("--keep-best", is_flag=True, help="If no image passes, give the best and not the last."),
        click.option("--seed", type=int, default=0, show_default=True),
        click.option("--size", default="", metavar="WxH"),
        click.option(
            "--max-images",
            "--budget",
            "max_images",
            type=int,
            default=10,
            show_default=True,
            help="The first image counts too.",
        ),
        click.option("--editor", default="", metavar="NAME", help="[the generator]"),
    ):
        command = option(command)
    return command


def _make_folder(out: Path | None) -> None:
    """Call it first, so that a folder that cannot be made is found before anything is paid for."""
    if out:
        out.mkdir(parents=True, exist_ok=True)


def _write_images(found: "RefinementJson", out: Path) -> None:
    """Write each step's image, and put its path in the place of its id."""
    from viver.images import image_store

    for step in found["steps"]:
        path = out.resolve() / f"{found['id']}-{step['number']:02}.png"
        path.write_bytes(image_store.read(step["image"]))
        step["image"] = str(path)
        if step["number"] == found["step"]:
            found["image"] = str(path)


def _report(refinement: "Refinement", out: Path | None) -> Result:
    from pipelines.scaling.refine import presenting

    found = presenting.describe(refinement)
    if out:
        _write_images(found, out)
    rows = []
    for step in found["steps"]:
        why = step["explanation"] or step["problem"]
        verdict = VERDICT_WORDS[step["answer"]]
        if step["score"] is not None:
            verdict += f" {step['score']:.3f}"
        if own := step["overruled"]:
            verdict += f" (the verifier: {VERDICT_WORDS[own['answer']]})"
        rows.append([step["number"], step["parent"] or "", verdict, why[:90]])
    lines = [table(["Step", "Edit of", "Verdict", "Why"], rows), *found["refusals"].values()]
    if warning := found["basis"]["warning"]:
        lines.append(warning)
    if found["step"]:
        verdict = "passed" if found["verified"] else "is unverified"
        path = found["image"] if out else ""
        lines.append(f"Refinement {refinement.pk}: step {found['step']} {verdict}. {path}")
    return Result(found, "\n".join(lines).strip())


def _run(refinement: "Refinement", out: Path | None, background: bool) -> Result:
    if background:
        queued = run_job(refinement.job, background=True, report=str)
        return queued._replace(data={**queued.data, "id": refinement.pk})
    follow(refinement.job)
    refinement.refresh_from_db()
    if not refinement.state.steps:
        raise ViverError(job_failure(refinement.job))
    return _report(refinement, out)._replace(failure=job_failure(refinement.job))


def _repairs_in_words(found: dict[str, Any]) -> str:
    rows = (
        [each["file"], each["id"], each["edits"], "passed" if each["verified"] else "unverified"]
        for each in found["refinements"]
    )
    counts = (
        f"Right as they were: {found['passed_at_once']:,}. Repaired: {found['repaired']:,}. "
        f"Unverified: {found['unverified']:,}. {found['basis']['warning']}"
    )
    return f"{table(['Image', 'Refinement', 'Edits', 'Result'], rows)}\n{counts.strip()}"


def _repair_folder(folder: Path, options: dict[str, Any], out: Path | None, background: bool) -> Result:
    from pipelines.scaling.refine import repairs
    from viver.images import image_store
    from viver.schemas import parse

    if options.pop("strategy") == "parallel":
        raise ViverError("Your own images are repaired by edits, so their strategy is sequential.")
    options["editor"] = options["editor"] or options["generator"]
    started = repairs.start(parse(repairs.NewRepairs, options), folder, background=background)
    result = run_job(started, background=background, report=_repairs_in_words)
    if out and not background:
        for each in result.data["refinements"]:
            path = out.resolve() / f"{each['id']}-{Path(each['file']).stem}.png"
            path.write_bytes(image_store.read(each["image"]))
            each["image"] = str(path)
    return result


@click.command()
@click.argument("prompt", default="")
@click.option(
    "--image",
    type=click.Path(exists=True, path_type=Path),
    help="Repair this, or a folder or zip with prompts.",
)
@click.option("--generator", default="", metavar="NAME", help="Your own image needs none.")
@click.option("--verifier", metavar="NAME", required=True)
@click.option(
    "--strategy", type=click.Choice(["sequential", "parallel"]), default="sequential", show_default=True
)
@scaling_options
@out_option
@background_option
@action()
def refine(image: Path | None, out: Path | None, background: bool, **options: Any) -> Result:
    """Make images for a PROMPT, or edit your own, until one passes a verifier."""
    from inference.cli.verify import store_image
    from pipelines.scaling.refine import job
    from viver import text
    from viver.schemas import parse

    if not (image or options["generator"]):
        raise click.UsageError("Give --generator, or an --image to start from.")
    _make_folder(out)
    if image and (image.is_dir() or image.suffix.lower() == ".zip"):
        return _repair_folder(image, options, out, background)
    order = parse(job.NewRefinement, options | {"image": store_image(image) if image else ""})
    started = job.start(order, file=text.cleaned(image.name) if image else "", background=background)
    return _run(started, out, background)


@click.group()
def refinement() -> None:
    """Look at a refinement, or steer it."""


@refinement.command()
@id_argument
@out_option
@action()
def show(number: int, out: Path | None) -> Result:
    """Show its steps."""
    from pipelines.scaling.refine import job

    _make_folder(out)
    return _report(job.find(number), out)


def _steering_options(command: Command) -> Command:
    for option in (
        background_option,
        out_option,
        click.option("--more", type=int, default=0, help="Raise max images by this many."),
        click.option("--edit-prompt", default="", metavar="TEXT"),
        click.argument("step", type=int),
        id_argument,
    ):
        command = option(command)
    return command


@refinement.command()
@_steering_options
@action()
def branch(number: int, out: Path | None, background: bool, **options: Any) -> Result:
    """Edit any STEP, and go on from there."""
    from pipelines.scaling.refine import branch_and_overrule, job
    from viver.schemas import parse

    _make_folder(out)
    found = job.find(number)
    branch_and_overrule.branch(found, parse(branch_and_overrule.Branch, options), background=background)
    return _run(found, out, background)


@refinement.command()
@_steering_options
@click.option("--answer", type=bool, required=True)
@click.option("--explanation", default="", metavar="TEXT", help="What is wrong.")
@click.option("--dataset", default="overruled", show_default=True, metavar="NAME")
@click.option("--task", default="object", show_default=True)
@action()
def overrule(number: int, out: Path | None, background: bool, **options: Any) -> Result:
    """Change the verdict on a STEP, keep that as a draft sample, and go on from there."""
    from pipelines.scaling.refine import branch_and_overrule, job
    from viver.schemas import parse

    _make_folder(out)
    found = job.find(number)
    asked = parse(branch_and_overrule.Overrule, options)
    sample = branch_and_overrule.overrule(found, asked, background=background)
    click.echo(branch_and_overrule.after_overruling(found, sample), err=True)
    return _run(found, out, background)


@refinement.command()
@id_argument
@click.argument("step", type=int)
@out_option
@action()
def choose(number: int, step: int, out: Path | None) -> Result:
    """Make any STEP the result."""
    from pipelines.scaling.refine import branch_and_overrule, job

    _make_folder(out)
    found = job.find(number)
    branch_and_overrule.choose(found, branch_and_overrule.Choice(step=step))
    return _report(found, out)
