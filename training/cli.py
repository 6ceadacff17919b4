"""The commands `viver train` and `viver training`."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from viver import toml
from viver.console import Result, action, background_option, follow, job_failure, printable, run_job, table
from viver.errors import ViverError

if TYPE_CHECKING:
    from training.config import Config
    from training.transfer_studies import GainJson, StudyJson

id_argument = click.argument("number", metavar="ID", type=int)


def config_options(command: Callable[..., None]) -> Callable[..., None]:
    setting = click.option(
        "--set", "changes", metavar="KEY=VALUE", multiple=True, help="In place of the file's."
    )
    file = click.argument(
        "path", metavar="CONFIG", type=click.Path(exists=True, dir_okay=False, path_type=Path)
    )
    return file(setting(background_option(command)))


def _config(path: Path, changes: Sequence[str]) -> "Config":
    from training.config import Config
    from training.trainings import starting

    overrides: dict[str, Any] = {}
    for change in changes:
        name, _, value = change.partition("=")
        name = name.strip()
        field = Config.model_fields.get(name)
        if name == "name" or (field and isinstance(field.default, str)):  # Text needs no quotes.
            overrides[name] = value.strip().strip('"')
        else:
            overrides |= toml.loads(change, f"--set {change[:60]}")
    return starting.load(path, **overrides)


def _number(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def _outcome(result: dict[str, Any]) -> str:
    from training.trainings import presenting, starting

    if not result["model"]:
        return f"Wrote verl's files. Save them with `viver training download {result['training']} OUT.zip`."
    found = presenting.brief(starting.find(result["training"]))
    scores = f"Held-out accuracy went from {found['before'] or '–'} to {found['after'] or '–'}."
    return "\n".join([f"Registered {result['model']}. {scores}", *found["score_warnings"]])


@click.command()
@config_options
@click.option("--estimate", is_flag=True, help="Only say what it would need of this machine's devices.")
@action()
def train(path: Path, changes: Sequence[str], background: bool, estimate: bool) -> Result:
    """Train a verifier with DAPO from a TOML CONFIG, and register it as a model."""
    from training.trainings import presenting, starting

    if estimate:
        job = starting.estimate(_config(path, changes), background=background)
        return run_job(job, background=background, report=lambda needed: needed["summary"])
    training = starting.start(_config(path, changes), background=background)
    result = run_job(training.job, background=background, report=_outcome)
    if not background:
        found = presenting.describe(starting.find(training.pk))
        for line in found["caveats"] + found["warnings"]:
            click.echo(printable(line), err=True)
    return result._replace(data={**result.data, "training": training.pk})


def _improvement(result: dict[str, Any]) -> str:
    from training.improving import outcome

    rows = [["before", _number(result["dev_before"]), "", ""]]
    for number, each in enumerate(result["rounds"], 1):
        rows.append([str(number), _number(each.get("dev")), ", ".join(each["tasks"]), each["samples"]])
    lines = [table(["Round", "Dev", "Weak tasks", "Samples"], rows), "", *outcome.sentences(result)]
    if result["model"]:
        lines.append(f"Registered {result['model']}.")
    return "\n".join(lines)


@click.command()
@click.argument("path", metavar="CONFIG", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@background_option
@action()
def improve(path: Path, background: bool) -> Result:
    """Train a verifier on its weak tasks, round after round, and then test it once."""
    from training.improving import starting
    from training.improving.recipe import Recipe
    from viver.schemas import parse

    recipe = parse(Recipe, toml.loads(toml.read_text(path), path.name))
    return run_job(starting.start(recipe, background=background), background=background, report=_improvement)


@click.group()
def training() -> None:
    """Look at trainings, and study transfer between tasks."""


@training.command("list")
@action()
def list_trainings() -> Result:
    """List them, newest first."""
    from training.models import Training
    from training.trainings import presenting

    found = [presenting.brief(each) for each in Training.objects.select_related("job").defer("log")]
    rows = []
    for entry in found:
        job = entry["job"]
        rows.append(
            [entry["id"], entry["name"], entry["study"] or "", job["id"], job["state"], entry["progress"]]
        )
    return Result({"trainings": found}, table(["Id", "Name", "Study", "Job", "State", "Progress"], rows))


def _curve_table(heading: str, points: Sequence[Mapping[str, Any]], figures: Sequence[str]) -> str:
    rows = []
    for point in points:
        values = [_number(point.get(name)) for name in figures]
        rows.append([point["step"], *values])
    return table([heading, *figures], rows, empty="")


@training.command()
@id_argument
@click.option("--log", is_flag=True, help="Also print the end of its engine's output.")
@action()
def show(number: int, log: bool) -> Result:
    """Show one's curves and warnings."""
    from training.trainings import presenting, starting

    found = presenting.describe(starting.find(number))
    job = found["job"]
    parts = [
        f"{found['name']} is {job['state']}. {job['error'] or job['delay']}".strip(),
        found["facts"].get("estimate", {}).get("summary", "") if job["state"] == "running" else "",
        _curve_table("Step", found["steps"], ["reward", "accuracy", "format", "length", "entropy", "useful"]),
        _curve_table("Held out at", found["tests"], ["accuracy", "balanced", "auc", "unparsed"]),
        *found["score_warnings"],
        *found["caveats"],
        *found["warnings"],
    ]
    if log:
        parts.append(found["log"])
    return Result(found, "\n\n".join(part for part in parts if part))


@training.command()
@id_argument
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@action()
def download(number: int, out: Path) -> Result:
    """Save the files for verl as a zip."""
    from training.trainings import starting
    from training.verl import cluster

    with cluster.download(starting.find(number)) as packed, out.open("wb") as file:
        shutil.copyfileobj(packed, file)
    return Result({"path": out}, f"Saved {out}. Unpack it where verl is installed, and run `sh run.sh`.")


def _gain(gain: "GainJson | None") -> str:
    if gain is None:
        return "–"
    return f"{gain['value']:+.3f} ({gain['low']:+.3f} to {gain['high']:+.3f})"


def _matrix(found: "StudyJson") -> Result:
    """A line for each task that was tested, and a column for each task that was trained on."""
    trainings = found["rows"]
    header = ["Gain on"] + [f"from {trained['task']}" for trained in trainings]
    rows = []
    for column in found["columns"]:
        gains = [_gain(trained["gains"].get(column["task"])) for trained in trainings]
        rows.append([column["task"], *gains])
    notes = [
        f"From {trained['task']}: {note}"
        for trained in trainings
        for note in (trained["job"]["error"], trained["job"]["delay"], *trained["score_warnings"])
        if note
    ]
    return Result(found, "\n".join([table(header, rows, empty="No training has finished yet."), *notes]))


@training.command()
@config_options
@click.option("--task", "chosen", multiple=True, help="One to train on. [object, attribute, spatial, maze]")
@action()
def study(path: Path, changes: Sequence[str], background: bool, chosen: Sequence[str]) -> Result:
    """Train on each task by itself, and test every result on all tasks."""
    from training import transfer_studies
    from viver import jobs

    started = transfer_studies.start(_config(path, changes), chosen, background=background)
    queued = [each.job for each in started.trainings.order_by("id")]
    if background:
        message = f"Queued study {started.pk}. Follow it with `viver training matrix {started.pk}`."
        return Result({"study": started.pk, "jobs": [job.pk for job in queued]}, message)
    for job in queued[1:]:  # A worker would otherwise take them while the first runs here.
        jobs.stop(job, job.State.PAUSED)
    for place, job in enumerate(queued):
        follow(jobs.resume(job, background=False))
        if failure := job_failure(job):
            if waiting := ", ".join(str(later.pk) for later in queued[place + 1 :]):
                failure += f" These jobs wait too: {waiting}."
            raise ViverError(failure)
    return _matrix(transfer_studies.describe(started))


@training.command()
@id_argument
@action()
def matrix(number: int) -> Result:
    """Show a study's gains, with their 95% intervals."""
    from training import transfer_studies

    return _matrix(transfer_studies.describe(transfer_studies.find(number)))


commands = [train, improve, training]
