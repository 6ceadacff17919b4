"""`viver run` and its subcommands."""

import copy
from pathlib import Path
from typing import TYPE_CHECKING

import click

from benchmark.cli import scores
from benchmark.cli.score_report import figure, report
from viver.console import Result, action, background_option, budget_option, table
from viver.text import counted

if TYPE_CHECKING:
    from benchmark.models import Run
    from inference.verdicts.parsing import ReplyStyle

EXCERPT_LENGTH = 80

run_argument = click.argument("run_id", metavar="ID", type=int)


def _score(run: "Run") -> Result:
    assert run.score
    return Result(run.score, report(run.score))


@click.group()
def run() -> None:
    """Look into, compare and exchange models' replies."""


@run.command("list")
@click.option("--release", metavar="NAME", help="Only this release's runs.")
@action()
def list_runs(release: str | None) -> Result:
    """List the runs, newest first."""
    from benchmark import releases, runs
    from benchmark.board.table_exports import number

    found = runs.listed()
    if release:
        found = found.filter(release=releases.find(release))
    rows = []
    for each in found:
        overall = each.overall
        shown = [number(overall.value), overall.basis.warning] if overall else ["", ""]
        rows.append([each.pk, each.release, each.name, each.state, *shown])
    data = {"runs": [runs.describe(run) for run in found]}
    return Result(data, table(["Id", "Release", "Model", "State", "Overall", "Note"], rows))


@run.command()
@run_argument
@scores.by_option
@action()
def show(run_id: int, by: str) -> Result:
    """Show a run's settings and score."""
    from benchmark import runs

    found = runs.find(run_id)
    parts = [f"{found} on {found.release}: {', '.join([found.state, *found.notes])}."]
    score = scores.with_slices(found, found.score, by) if found.score else None
    if score:
        parts.append(report(score))
    return Result({**runs.describe(found), "score": score}, "\n\n".join(parts))


@run.command("replies")
@run_argument
@click.option("--task", default="")
@click.option("--where", metavar="FIELD=VALUE", multiple=True, help="Only samples with this meta.")
@click.option("--only", default="", metavar="right|wrong|unparsed|true|false|judged-wrong")
@click.option("--limit", type=click.IntRange(1, 1_000_000), default=50, show_default=True)
@action()
def list_replies(run_id: int, task: str, where: tuple[str, ...], only: str, limit: int) -> Result:
    """Show a run's samples and replies."""
    from benchmark import runs
    from benchmark.runs import replies

    found = replies.matching(runs.find(run_id), task=task, only=only, where=where)[:limit]
    rows = []
    for reply in found:
        excerpt = " ".join(reply.text.split())[:EXCERPT_LENGTH]
        rows.append([reply.entry.key, reply.entry.answer, reply.verdict, excerpt])
    data = {"replies": [replies.describe_with_sample(reply) for reply in found]}
    return Result(data, table(["Sample", "Answer", "Verdict", "Reply"], rows, empty="None."))


@run.command()
@run_argument
@scores.judge_option
@budget_option
@background_option
@action()
def complete(run_id: int, judge: str, budget: float | None, background: bool) -> Result:
    """Ask for the replies that a run lacks, and have a judge check its explanations."""
    from benchmark import runs

    started = runs.complete(runs.find(run_id), judge=judge, budget=budget, background=background)
    return scores.work_on(started, background=background)


@run.command()
@run_argument
@click.option("--parser", type=scores.PARSERS, help="Default: the run's.")
@action()
def rescore(run_id: int, parser: str | None) -> Result:
    """Score a run's stored replies again. It asks no model."""
    from benchmark import runs

    return _score(runs.rescore(runs.find(run_id), parser=parser or ""))


@run.command()
@run_argument
@click.option("--from", "source_id", type=int, metavar="RUN", help="A run of this model on another release.")
@click.option("--undo", is_flag=True, help="Go by the model's own words again.")
@action()
def threshold(run_id: int, source_id: int | None, undo: bool) -> Result:
    """Rescore a run with the threshold that is best for another. It asks no model."""
    from benchmark import runs

    if undo == (source_id is not None):
        raise click.UsageError("Give --from RUN, or --undo.")
    return _score(runs.set_threshold(runs.find(run_id), None if source_id is None else runs.find(source_id)))


@run.command()
@scores.file_argument
@click.option("--release", metavar="NAME", required=True)
@click.option("--name", help="Its name on the leaderboard. Default: the file's.")
@scores.parser_option
@scores.style_option
@action()
def upload(
    file: Path, release: str, name: str | None, parser: str, reply_style: "ReplyStyle | None"
) -> Result:
    """Store a file as a run: the authors' replies, or rows of id with answer, score or output."""
    from benchmark import releases
    from benchmark.runs import reply_exchange
    from benchmark.scoring import reply_file

    frozen = releases.find(release)
    with file.open("rb") as stream:
        lines = reply_file.read(stream, file.name)
    return _score(
        reply_exchange.upload(frozen, lines, name=name or file.stem, parser=parser, style=reply_style)
    )


@run.command()
@run_argument
@click.argument("out", type=click.Path(path_type=Path))
@action()
def export(run_id: int, out: Path) -> Result:
    """Write a run as a file of replies in the authors' shape."""
    from benchmark import runs
    from benchmark.runs import reply_exchange

    found = runs.find(run_id)
    with out.open("w", encoding="utf-8") as file:
        file.writelines(reply_exchange.export(found))
    size = found.size
    return Result({"exported": size, "path": str(out)}, f"Wrote {counted(size, 'row')} to {out}.")


@run.command()
@click.argument("a", type=int)
@click.argument("b", type=int)
@action()
def compare(a: int, b: int) -> Result:
    """Test whether two runs differ, pairing their answers sample by sample."""
    from benchmark import runs
    from benchmark.runs import comparison

    found = comparison.compare(runs.find(a), runs.find(b))
    rows = (
        [name, f"{test['a']:.3f}", f"{test['b']:.3f}", figure(test, "difference"), f"{test['p']:.3f}"]
        for name, test in (*found["metrics"].items(), *found["tasks"].items())
    )
    alone = f"Only run {a} is right on {found['only_a_right']:,}, only run {b} on {found['only_b_right']:,}."
    tests = table(["", f"Run {a}", f"Run {b}", "Difference", "p"], rows)
    bases = ((a, found["a_basis"]), (b, found["b_basis"]))
    warnings = [f"Run {number}: {basis['warning']}" for number, basis in bases if basis["warning"]]
    return Result(found, "\n".join([tests, "", alone, *warnings]))


@run.command("check-judge")
@run_argument
@click.option("--same", metavar="SAMPLE", multiple=True, help="Its explanations name the same error.")
@click.option("--different", metavar="SAMPLE", multiple=True, help="They do not.")
@action()
def check_judge(run_id: int, same: tuple[str, ...], different: tuple[str, ...]) -> Result:
    """Decide a judge's cases yourself. Shows your agreement with it, and the next case."""
    from benchmark import runs
    from benchmark.runs import judge_checks

    found = runs.find(run_id)
    for sample in (*same, *different):
        judge_checks.record(found, sample, sample in same, by=None)
    state = judge_checks.progress(found, None)
    lines = [f"Checked {state['audited']:,} of {state['cases']:,}. Agreement: {figure(state, 'agreement')}"]
    if case := state["next"]:
        lines += [f"{key.capitalize()}: {value}" for key, value in case.items()]
    return Result(state, "\n".join(lines))


# Version 0.2 called it `viver run audit`. That name works, and the help leaves it out.
_audit = copy.copy(check_judge)
_audit.name = "audit"
_audit.hidden = True
run.add_command(_audit)


@run.command()
@run_argument
@click.option("--undo", is_flag=True, help="Hide it from everyone but admins.")
@action()
def publish(run_id: int, undo: bool) -> Result:
    """Put a hidden run back on its release's leaderboard."""
    from benchmark import runs

    found = runs.publish(runs.find(run_id), not undo)
    return Result(runs.describe(found), f"Run {run_id} is {'hidden' if undo else 'on the leaderboard'}.")


@run.command()
@run_argument
@action()
def delete(run_id: int) -> Result:
    """Delete a run and its replies."""
    from benchmark import runs

    runs.delete(runs.find(run_id))
    return Result({"deleted": run_id}, f"Deleted run {run_id}.")
