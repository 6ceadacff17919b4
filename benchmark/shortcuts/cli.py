from typing import Any

import click

from viver.console import Result, action, background_option, run_job, table


@click.command()
@click.argument("dataset", metavar="[SLUG]", required=False)
@click.option("--release", metavar="NAME", help="A release, in place of a dataset.")
@click.option("--against", metavar="SLUG", help="Also find near-duplicates in this dataset.")
@click.option("--against-release", metavar="NAME", help="Or in this release.")
@background_option
@action()
def shortcuts(
    dataset: str | None,
    release: str | None,
    against: str | None,
    against_release: str | None,
    background: bool,
) -> Result:
    """Try to guess a dataset's answers from its text, its images' statistics or its order alone."""
    from benchmark.shortcuts import reports, subjects

    if bool(dataset) == bool(release):
        raise click.UsageError("Give a dataset's SLUG, or --release.")
    subject, other = subjects.either(dataset, release), subjects.either(against, against_release)
    assert subject
    return run_job(reports.start(subject, other, background=background), background=background, report=_told)


def _told(report: dict[str, Any]) -> str:
    from benchmark.shortcuts.probes import PROBES

    def cell(probe: dict[str, Any] | None) -> str:
        return f"{probe['score']:.1%}{' leak' * bool(probe['leak'])}" if probe else "too few"

    rows = (
        [row["task"], row["samples"], *(cell(row["probes"].get(name)) for name in PROBES), row["repeats"]]
        for row in report["tasks"]
    )
    parts = [table(["Task", "Samples", *map(str.title, PROBES), "Repeats"], rows, empty="It has no samples.")]
    if found := report["overlap"]:
        rows = ([sample["id"], sample["other"], sample["kind"]] for sample in found["samples"][:20])
        parts.append(table(["Sample", f"In {found['name']}", "Likeness"], rows, empty="No near-duplicates."))
    return "\n\n".join(filter(None, [*parts, "\n".join(report["warnings"])]))
