"""`viver rank`, and `viver ranking` for those that exist."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from viver.console import (
    Result,
    action,
    background_option,
    budget_option,
    follow,
    job_failure,
    run_job,
    table,
)

if TYPE_CHECKING:
    from benchmark.models import Ranking
    from benchmark.rankings.report import DifferenceJson

ranking_argument = click.argument("ranking_id", metavar="ID", type=int)


def _interval(ends: list[float] | None) -> str:
    return f"{ends[0]:.3f} to {ends[1]:.3f}" if ends else "none"


def _outlook(difference: "DifferenceJson") -> str:
    if not difference["tie"]:
        return "separated"
    more = difference["more_labels"]
    return "a tie, even if all were labelled" if more is None else f"about {more:,} more labels each"


def _shown(ranking: "Ranking", failure: str = "") -> Result:
    from benchmark.board.table_exports import number
    from benchmark.rankings import report

    found = report.describe(ranking)
    groups = (
        [
            name,
            number(each["estimate"]),
            _interval(each["ci95"]),
            number(each["verifier"]),
            each["labelled"],
            each["samples"],
        ]
        for name, each in found["groups"].items()
    )
    parts = [
        table([ranking.field, "Pass rate", "95% interval", "Verifier alone", "Labels", "Images"], groups)
    ]
    if found["differences"]:
        differences = (
            [
                f"{each['a']} - {each['b']}",
                f"{each['difference']:+.3f}",
                _interval(each["ci95"]),
                _outlook(each),
            ]
            for each in found["differences"]
        )
        parts.append(table(["Pair", "Difference", "95% interval", "Outlook"], differences))
    notes = [found["basis"]["warning"], *found["notes"], f"This is ranking {ranking.pk}."]
    return Result(found, "\n\n".join([*parts, "\n".join(filter(None, notes))]), failure)


@click.command()
@click.argument("slug")
@click.option("--by", metavar="FIELD", required=True, help="The meta field that names the image model.")
@click.option("--model", metavar="NAME", default="", help="The verifier.")
@click.option("--scores", type=click.Path(path_type=Path), help="Or its scores: a file of id and score.")
@click.option("--task", default="", help="Only this task. Default: all, pooled.")
@click.option("--labels", type=int, metavar="N", help="Images of each image model to label. At first, 40.")
@click.option("--labels-are-random", is_flag=True, help="The labels that exist are a random sample, or all.")
@click.option("--keep-queue", is_flag=True, help="Voters also get the images that were not drawn.")
@budget_option
@background_option
@action()
def rank(slug: str, scores: Path | None, background: bool, **order: Any) -> Result:
    """Rank a dataset's image models, by a verifier and people's labels of a random part.

    Run it again for the figures once people have voted. It asks the verifier only about new images.
    """
    from annotation import datasets
    from benchmark.rankings import managing
    from benchmark.scoring import reply_file
    from viver.schemas import parse

    file = None
    if scores:
        with scores.open("rb") as stream:
            file = managing.ScoreFile(scores.name, reply_file.read(stream, scores.name))
    started = managing.start(
        datasets.find(slug), parse(managing.Order, order), file, by=None, background=background
    )
    if started.job is None:
        return _shown(started)
    if background:
        queued = run_job(started.job, background=True, report=str)
        return Result({**queued.data, "id": started.pk}, queued.text)
    follow(started.job)
    return _shown(started, job_failure(started.job))


@click.group()
def ranking() -> None:
    """Look into the rankings that `viver rank` has made."""


@ranking.command("list")
@action()
def list_rankings() -> Result:
    """List the rankings, newest first."""
    from benchmark.rankings import managing, report

    found = managing.listed(None)
    rows = ([each.pk, each.dataset.slug, each.field, each.verifier, each.labels] for each in found)
    data = {"rankings": [report.summary(each) for each in found]}
    return Result(data, table(["Id", "Dataset", "By", "Verifier", "Labels each"], rows))


@ranking.command()
@ranking_argument
@action()
def show(ranking_id: int) -> Result:
    """Show a ranking as it stands. It asks no model."""
    from benchmark.rankings import managing

    return _shown(managing.find(ranking_id))


@ranking.command()
@ranking_argument
@action()
def delete(ranking_id: int) -> Result:
    """Delete a ranking. Labels stay, and the images that it set aside return to the queue."""
    from benchmark.rankings import managing

    managing.delete(managing.find(ranking_id))
    return Result({"deleted": ranking_id}, f"Deleted ranking {ranking_id}.")
