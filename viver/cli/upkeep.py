"""Commands that look after an installation: doctor, backup, restore, gc and the activity log."""

from pathlib import Path
from typing import Any

import click

from viver.console import Result, action, table
from viver.text import counted


@click.command()
@click.option("--deep", is_flag=True, help="Also read every image against its digest.")
@action(database=False)
def doctor(deep: bool) -> Result:
    """Check the database, broker, images, workers, devices and models."""
    from viver.ops import doctor_report

    found = doctor_report.examine_from_outside(deep=deep)
    lines = []
    for finding in found:
        lines.append(f"{finding.state:<8} {finding.area:<9} {finding.what}")
        if finding.fix:
            lines.append(f"{'':<19}Fix: {finding.fix}")
    problems = sum(finding.state == "problem" for finding in found)
    failure = f"Found {counted(problems, 'problem')}." if problems else ""
    return Result(doctor_report.describe(found), "\n".join(lines), failure)


@click.command()
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--without-weights", is_flag=True, help="Leave out the trained models, which may be large.")
@action(database=False)
def backup(out: Path, without_weights: bool) -> Result:
    """Write the database, images and trained models to one zip. Viver may keep running."""
    from viver import runtime

    runtime.connect()
    from viver.backups import writing

    made = writing.write(out, with_weights=not without_weights)
    said = f"Wrote {counted(made['rows'], 'row')} and {counted(made['files'], 'file')} to {out}."
    if made["models"]:
        said += f" It holds the weights of {', '.join(made['models'])}."
    if made["models_left_out"]:
        said += f" Copy the folders of these models yourself: {', '.join(made['models_left_out'])}."
    return Result(made, said, _image_faults("The store", made))


def _image_faults(holder: str, found: dict[str, Any]) -> str:
    sentences = []
    if missing := found["missing"]:
        sentences.append(f"{holder} lacks {counted(len(missing), 'image')}, such as {missing[0]}.")
    if damaged := found["damaged"]:
        sentences.append(f"{holder} has {counted(len(damaged), 'damaged image')}, such as {damaged[0]}.")
    if sentences:
        sentences.append("All else was copied. `viver doctor --deep` says which originals to import again.")
    return " ".join(sentences)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@action(database=False)
def restore(file: Path) -> Result:
    """Fill a new home from a backup of this or an earlier version."""
    from viver import runtime

    runtime.connect()
    from viver.backups import restoring

    found = restoring.restore(file)
    said = f"Restored {counted(found['rows'], 'row')} and {counted(found['files'], 'file')}."
    if lacking := found["models_without_weights"]:
        said += f" The folders of these models are not here: {', '.join(lacking)}."
    hashes = table(["Release", "SHA-256, checked"], found["releases"].items(), empty="")
    return Result(found, f"{said}\n{hashes}".strip(), _image_faults("The backup", found))


@click.command("gc")
@click.option("--dry-run", is_flag=True, help="Only count.")
@action()
def free_space(dry_run: bool) -> Result:
    """Remove the images that nothing uses, and old interactive jobs. Viver may keep running."""
    from viver.deleting import clean_up

    cleaned = clean_up.run(dry_run=dry_run)
    return Result(cleaned, clean_up.report(cleaned))


@click.command("activity-log")
@click.argument("words", nargs=-1)
@click.option("--before", type=int, metavar="ID", help="Go on from this entry.")
@action()
def list_activity(words: tuple[str, ...], before: int | None) -> Result:
    """List the latest 100 admin actions that hold all of WORDS."""
    from viver import activity_log

    entries = activity_log.listed(" ".join(words), before)
    rows = (
        [entry["id"], entry["at"][:19], entry["actor"], entry["did"], entry["target"], entry["detail"]]
        for entry in entries
    )
    return Result({"entries": entries}, table(["Id", "When (UTC)", "Who", "Did", "To", "Detail"], rows))
