"""`viver evaluate` and `viver score`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from benchmark.cli.score_report import report
from viver.console import Result, action, background_option, follow, job_failure, printable, run_job
from viver.errors import did_you_mean

if TYPE_CHECKING:
    from benchmark.models import Run
    from benchmark.runs.experiments import Experiment
    from inference.verdicts.parsing import Parser, ReplyStyle

PARSERS = click.Choice(["standard", "official"])
parser_option = click.option(
    "--parser", type=PARSERS, default="standard", help="official reads replies as the authors' script does."
)
style_option = click.option(
    "--reply-style", type=click.Choice(["json", "yes-no"]), help="Default: what the file says, or json."
)
judge_option = click.option("--judge", metavar="NAME", default="", help="A model that checks explanations.")
by_option = click.option(
    "--by", metavar="FIELD", default="", help="Also score each value of this meta field."
)
file_argument = click.argument("file", type=click.Path(path_type=Path))


def with_slices(run: "Run", score: Mapping[str, Any], by: str) -> Mapping[str, Any]:
    from benchmark.runs import slices

    return {**score, "slices": slices.of_run(run, by)} if by else score


def work_on(run: "Run", *, background: bool, by: str = "") -> Result:
    assert run.job
    result = run_job(run.job, background=background, report=report)
    if background or not by:
        return result
    score = with_slices(run, result.data, by)
    return Result(score, report(score), result.failure)


def _experiment(template: str | None, system_prompt: str | None, **given: Any) -> "Experiment":
    from benchmark.runs.experiments import Experiment
    from inference.verdicts import wording
    from viver.schemas import parse

    name = "" if template in (None, "none", wording.PLAIN) else Path(str(template)).stem[:100]
    return parse(
        Experiment, {**wording.from_options(template, system_prompt), "template_name": name, **given}
    )


@click.command()
@click.argument("release")
@click.option(
    "--model", "models", metavar="NAME", required=True, multiple=True, help="A registered model. Repeatable."
)
@judge_option
@parser_option
@click.option("--template", metavar="FILE|plain|none", help="Ask in these words. plain suits small models.")
@click.option("--system-prompt", metavar="FILE|none", help="Send this before each question.")
@click.option("--temperature", type=float, help="Default: the model's.")
@click.option("--limit", type=int, metavar="N", help="A trial of N samples, which is never ranked.")
@click.option("--repeats", type=int, metavar="K", default=1, help="Ask each sample K times.")
@click.option(
    "--threshold-from", type=int, metavar="RUN", help="Apply the threshold that is best for that run."
)
@by_option
@click.option("--new", "fresh", is_flag=True, help="Start afresh, even if this model has an unfinished run.")
@click.option("--budget", type=float, metavar="DOLLARS", help="Pause a model's run once it has spent this.")
@background_option
@action()
def evaluate(
    release: str,
    models: tuple[str, ...],
    judge: str,
    parser: str,
    by: str,
    fresh: bool,
    budget: float | None,
    background: bool,
    **varied: Any,
) -> Result:
    """Score models on a release, one after another. Naming a model again continues its interrupted run."""
    from benchmark import releases, runs
    from benchmark.runs import slices, starting
    from inference.calling import costs

    found = releases.find(release)
    experiment = _experiment(**varied)
    names = list(dict.fromkeys(models))
    # What would be refused is refused before any model has been paid for.
    if by:
        slices.values_by_position(found, by)
    for name in names:
        planned = starting.planned(found, name, parser=parser, experiment=experiment, by=None)
        if budget is not None:
            costs.require_prices(name, planned.spec)

    def start(name: str) -> "Run":
        return runs.evaluate(
            found,
            name,
            judge=judge,
            parser=parser,
            fresh=fresh,
            budget=budget,
            experiment=experiment,
            background=background,
        )

    if len(names) == 1:
        return work_on(start(names[0]), background=background, by=by)
    results = {name: _work_on_one_of_several(start(name), background=background, by=by) for name in names}
    return Result(
        {"models": {name: result.data for name, result in results.items()}},
        "\n\n".join(f"{name}\n{result.text}" for name, result in results.items()),
        "\n".join(f"{name}: {result.failure}" for name, result in results.items() if result.failure),
    )


def _work_on_one_of_several(run: "Run", *, background: bool, by: str) -> Result:
    """As `work_on`, but a run that ends with no score does not stop the other models."""
    if background:
        return work_on(run, background=True)
    job = run.job
    assert job
    follow(job)
    if job.result is None:
        return Result({"job": job.pk, "error": job_failure(job)}, "It has no score.", job_failure(job))
    score = with_slices(run, job.result, by)
    return Result(score, report(score), job_failure(job))


@click.command()
@file_argument
@parser_option
@style_option
@action(database=False)
def score(file: Path, parser: "Parser", reply_style: "ReplyStyle | None") -> Result:
    """Score a file of replies in the authors' shape. It needs no database."""
    from annotation.tasks import TASKS
    from benchmark.scoring import reply_file

    with file.open("rb") as stream:
        lines = reply_file.read(stream, file.name)
    found = reply_file.score(lines, parser=parser, style=reply_style)
    for task in found["tasks"]:
        if task not in TASKS and (hint := did_you_mean(task.lower(), TASKS)):
            click.echo(printable(f'Warning: "{task}" is scored as a task of its own.{hint}'), err=True)
    return Result(found, report(found))
