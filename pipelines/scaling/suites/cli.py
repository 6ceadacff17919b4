"""The command `viver suite`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from pipelines.scaling.refine.cli import scaling_options
from viver import toml
from viver.console import Result, action, background_option, run_job, table
from viver.figures import FigureJson, as_cell

_PATH = click.Path(exists=True, path_type=Path)


@click.command()
@click.argument("data", type=_PATH)
@click.option("--judge", metavar="NAME", required=True)
@click.option("--generator", default="", metavar="NAME", help="Without one, existing images are scored.")
@click.option("--verifier", default="", metavar="NAME")
@click.option("--images", "beside", type=_PATH, help="Those images, if they are not in DATA.")
@click.option("--sequential/--no-sequential", default=True)
@click.option("--parallel/--no-parallel", default=True)
@click.option("--limit", type=int, metavar="N", help="Only N cases of each category.")
@click.option("--judge-prompts", type=_PATH, help="A TOML file, in place of Viver's own.")
@click.option("--plot", type=click.File("wb", lazy=False), help="A PNG of score against max images.")
@scaling_options
@background_option
@action()
def suite(
    data: Path, beside: Path | None, judge_prompts: Path | None, plot: Any, background: bool, **options: Any
) -> Result:
    """Compare no, parallel and sequential scaling on DATA: your own prompts, GenEval++ or T2I-ReasonBench."""
    from pipelines.scaling.suites import job
    from viver.schemas import parse

    prompts = toml.loads(toml.read_text(judge_prompts), judge_prompts.name) if judge_prompts else {}
    order = parse(job.NewSuiteRun, options | {"judge_prompts": prompts})
    started = job.start(order, data, beside=beside, background=background)
    result = run_job(started, background=background, report=_result_in_words)
    if plot and not background:
        _draw(result.data, plot)
    return result


def _result_in_words(found: dict[str, Any]) -> str:
    """A table with a column for each strategy."""
    digits = 3 if found["scale"] == 1 else 1
    strategies = found["rows"]

    def cell(row: dict[str, Any], name: str, figure: FigureJson | None) -> str:
        is_baselines_gain = name == "gain" and row is strategies[0]
        return "–" if is_baselines_gain else as_cell(figure, digits)

    lines = []
    for category, heading in found["columns"]:
        lines.append([heading, *(cell(row, category, row["categories"].get(category)) for row in strategies)])
    for name in ("overall", "gain", "quality"):
        if name == "overall" or any(row[name] for row in strategies):
            lines.append([name.title(), *(cell(row, name, row[name]) for row in strategies)])
    for name in ("images", "seconds", "cost"):
        lines.append([f"{name.title()} a case", *(f"{row.get(name, 0):.2f}" for row in strategies)])
    header = [found["suite"], *(row["strategy"] for row in strategies)]
    return "\n".join([table(header, lines), *found["warnings"]])


def _draw(found: Mapping[str, Any], file: Any) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    for row in found["rows"]:
        curve = row["curve"]
        max_images = [point["budget"] for point in curve]
        lows = [point["low"] for point in curve]
        highs = [point["high"] for point in curve]
        axes.plot(max_images, [point["value"] for point in curve], marker="o", label=row["strategy"])
        axes.fill_between(max_images, lows, highs, alpha=0.15)
    axes.set(title=found["suite"], xlabel="Max images", ylabel="Overall")
    axes.legend()
    figure.supxlabel("\n".join(found["warnings"]), fontsize="x-small", wrap=True)
    figure.savefig(file, format="png")
