"""`viver verify`: asking one model about one prompt."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from viver.console import Result, action, background_option, follow, printable, run_job
from viver.errors import ViverError

if TYPE_CHECKING:
    from viver.models import Job

VERDICT_KEYS = ("answer", "explanation", "edit_prompt", "regions", "score")


def run_once(job: "Job", *, background: bool) -> Result:
    """Run a short job. A failure gives only its cause, as asking again is simpler than resuming."""
    if background:
        return run_job(job, background=True, report=str)
    follow(job)
    if job.state != job.State.SUCCEEDED or job.result is None:
        raise ViverError(job.error or f"Job {job.pk} is {job.state}.")
    return Result(job.result, "")


def _check_line(check: Mapping[str, Any]) -> str:
    return f"\n  {'holds' if check['holds'] else 'fails'}  {check['question']}"


def report(result: Mapping[str, Any], *, with_reply: bool) -> str:
    reply = result["reply"]
    lines = {
        "Verdict": {True: "true", False: "false", None: "unreadable"}[result["answer"]],
        "Score": "" if result.get("score") is None else f"{result['score']:.3f}",
        "Checks": "".join(map(_check_line, result.get("checks", []))),
        "Explanation": result["explanation"],
        "Edit prompt": result["edit_prompt"],
        "Regions": " ".join(str(box) for box in result["regions"]),
        "Note": reply["note"],
        "Images reduced to": reply.get("reduced_to", ""),
    }
    if with_reply or result["answer"] is None:
        lines |= {
            "Reasoning": reply["reasoning"],
            "Reply": reply["text"],
            "Time": f"{reply['seconds']:.1f} s",
        }
    return "\n".join(f"{name}: {value}" for name, value in lines.items() if value)


def store_image(path: Path) -> str:
    from viver.images import image_store, pixels

    with path.open("rb") as file:
        try:
            return image_store.store(file.read(pixels.MAX_BYTES + 1)).digest
        except ViverError as error:
            raise ViverError(f"{path}: {error}") from error


@click.command()
@click.argument("paths", metavar="IMAGE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--prompt", required=True, help="What the images should show.")
@click.option("--model", "name", metavar="NAME", required=True, help="A registered model.")
@click.option("--verbatim", is_flag=True, help="The prompt is the whole question: send it word for word.")
@click.option("--check", "checklist", multiple=True, help="One check of a checklist to answer. Repeatable.")
@click.option("--initial", type=click.Path(path_type=Path), help="The prompt is an edit to this image.")
@click.option("--reference", type=click.Path(path_type=Path), help="A right result of that edit.")
@click.option("--reply", "with_reply", is_flag=True, help="Also give the model's reply, tokens and time.")
@background_option
@action()
def verify(
    paths: tuple[Path, ...],
    prompt: str,
    name: str,
    verbatim: bool,
    checklist: tuple[str, ...],
    initial: Path | None,
    reference: Path | None,
    with_reply: bool,
    background: bool,
) -> Result:
    """Ask a model whether 1 to 8 images show what a prompt says."""
    from inference import registry
    from inference.verdicts import verifications

    model = registry.find_chat(name)
    verifications.check_input(prompt, len(paths))
    digests = verifications.images_of_edit(
        [store_image(path) for path in paths],
        store_image(initial) if initial else None,
        store_image(reference) if reference else None,
    )
    job = verifications.start(
        model,
        prompt=prompt,
        images=digests,
        verbatim=verbatim,
        is_edit=initial is not None,
        checklist=checklist,
        background=background,
    )
    result = run_once(job, background=background)
    if background:
        return result
    if result.data["problem"]:
        click.echo(printable(result.data["problem"]), err=True)
    elif model.spec.score != "none" and result.data["score"] is None:
        click.echo(printable(result.data["reply"]["note"] or "The verdict has no score."), err=True)
    data = dict(result.data) if with_reply else {key: result.data[key] for key in VERDICT_KEYS}
    if result.data["checks"]:
        data["checks"] = result.data["checks"]
    return Result(data, report(result.data, with_reply=with_reply))
