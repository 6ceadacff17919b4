"""`viver leaderboard`."""

import click

from viver.console import Result, action, table


@click.command()
@click.argument("release", required=False)
@click.option("--paper", "of_paper", is_flag=True, help="Show the figures that the paper reports instead.")
@click.option("--metric", default="rule-based", show_default=True, help="docs/guides/scores.md lists them.")
@click.option("--category", default="", help="Such as world-dynamics or stem.")
@click.option("--by", metavar="FIELD", default="", help="A column for each value of this meta field.")
@click.option("--sort", default="overall", show_default=True, help="overall, name or a task.")
@click.option("--format", "format_name", type=click.Choice(["csv", "markdown", "latex"]))
@action()
def leaderboard(
    release: str | None,
    of_paper: bool,
    metric: str,
    category: str,
    by: str,
    sort: str,
    format_name: str | None,
) -> Result:
    """Print a release's leaderboard."""
    from benchmark import releases
    from benchmark.board import published_scores, ranking, table_exports

    if of_paper == (release is not None):
        raise click.UsageError("Name a release, or give --paper.")
    if release is None:
        found = published_scores.table(metric, category)
    else:
        found = ranking.table(releases.find(release), metric=metric, category=category, by=by, full=True)
    found.sort(sort)
    if format_name:
        return Result(found.describe(), table_exports.find(format_name).write(found).rstrip("\n"))
    rows = (table_exports.cells(found, row) for row in found.rows)
    return Result(
        found.describe(), f"{found.metric.label}: {found.title}\n{table(table_exports.header(found), rows)}"
    )
