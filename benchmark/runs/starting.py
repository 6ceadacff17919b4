"""Starting the job that evaluates a model, or that completes or judges a run."""

from django.db import transaction

from benchmark.models import Release, Run
from benchmark.runs import experiments, managing, reading, replies, thresholds
from benchmark.runs.evaluate_job import Evaluate
from benchmark.runs.experiments import Experiment
from benchmark.scoring import metrics
from benchmark.scoring.judge import identity
from inference import registry
from inference.calling import costs
from inference.spec import Spec
from viver import jobs
from viver.errors import ViverError
from viver.models import Job, User
from viver.web import site_path


@transaction.atomic
def evaluate(
    release: Release,
    model: str,
    *,
    judge: str = "",
    parser: str = "standard",
    fresh: bool = False,
    budget: float | None = None,
    experiment: Experiment | None = None,
    by: User | None = None,
    background: bool = True,
) -> Run:
    """Record a run and its job. An unfinished run that was asked for alike is continued, unless `fresh`.

    The job pauses once it has spent `budget` dollars, on the model and the judge together.
    """
    wanted = planned(release, model, parser=parser, experiment=experiment or Experiment(), by=by)
    # With the release locked, a double click starts only one run.
    Release.objects.select_for_update(no_key=True).get(pk=release.pk)
    run = None if fresh else _unfinished_run(wanted, by)
    if run is None:
        run = wanted
    elif background and _is_running_as_asked(run, judge, budget):
        return run
    elif run.job:
        jobs.stop(run.job, Job.State.CANCELLED)  # the new job plans only what this one left undone
        managing.lock_idle(run)
    run.settings = wanted.settings
    return _start(run, judge=judge, budget=budget, by=by, background=background)


def planned(release: Release, model: str, *, parser: str, experiment: Experiment, by: User | None) -> Run:
    """The run that `evaluate` would start, unsaved."""
    registered = registry.find_chat(model, by=by)
    spec = experiment.applied_to(registered.spec)
    experiments.check_prompts(release, spec)
    run = Run(release=release, name=registered.name, repeats=experiment.repeats, created_by=by)
    run.parser = replies.checked_parser(parser, spec.reply_style)
    run.template = experiment.wording_name(spec)
    if experiment.limit is not None:
        run.trial = experiments.trial_positions(release, experiment.limit)
    if experiment.threshold_from is not None:
        source = reading.find(experiment.threshold_from, by=by)
        if spec.score == "none":
            raise ViverError(f'A threshold needs scores. Give "{registered}" a kind of score first.')
        spec = spec.changed(threshold=thresholds.fitted(source, release, spec))
        run.fitted_on = source.release.name
    run.settings = spec.model_dump()
    return run


def _unfinished_run(wanted: Run, by: User | None) -> Run | None:
    """The model's latest unfinished run with the same samples, and the settings that decide its replies."""
    alike = wanted.release.runs.filter(name=wanted.name, origin=Run.Origin.MEASURED, parser=wanted.parser)
    if by and not by.is_admin:
        alike = alike.filter(created_by=by)
    for run in alike.filter(repeats=wanted.repeats).exclude(job__state=Job.State.SUCCEEDED):
        if run.trial == wanted.trial and identity(run.spec) == identity(wanted.spec):
            has_only_failures = run.complete and run.overall is not None and run.overall.value is None
            return None if has_only_failures else run
    return None


def _is_running_as_asked(run: Run, judge: str, budget: float | None) -> bool:
    if run.job is None or not run.job.is_active:
        return False
    return judge in ("", run.judge) and budget in (None, run.job.budget)


@transaction.atomic
def complete(
    run: Run,
    *,
    judge: str = "",
    budget: float | None = None,
    by: User | None = None,
    background: bool = True,
) -> Run:
    """Start a job for what the run lacks: replies that failed, and the decisions of its or a new judge."""
    managing.lock_idle(run)
    if run.origin != Run.Origin.MEASURED and not (judge or run.judge):
        raise ViverError("These replies were made elsewhere, so there is no model to ask. Name a judge.")
    managing.take_up_addresses(run)
    return _start(run, judge=judge, budget=budget, by=by, background=background)


def _start(run: Run, *, judge: str, budget: float | None, by: User | None, background: bool) -> Run:
    if judge:
        _set_judge(run, judge, by)
    asked: list[Spec] = []
    if run.origin == Run.Origin.MEASURED and not run.complete:
        _check_allowed(run.name, by)
        if budget is not None:
            run.settings = _with_prices(run.name, run.spec).model_dump()
        asked.append(run.spec)
    if judge_spec := run.judge_spec:
        _check_allowed(run.judge, by)
        if budget is not None:
            run.judge_settings = _with_prices(run.judge, judge_spec).model_dump()
        asked.append(judge_spec)
    run.save()
    verb = "Judge" if run.complete else "Evaluate"
    run.job = jobs.create(
        Evaluate,
        {"run": run.pk},
        title=f"{verb} {run.name} on {run.release}",
        by=by,
        queue="gpu" if any(spec.is_local for spec in asked) else "cpu",
        # `reverse` would load every view, which holds a command up by half a second.
        link=site_path.added(f"/runs/{run.pk}"),
        budget=budget,
        background=background,
    )
    run.save(update_fields=["job"])
    return run


def _check_allowed(model: str, by: User | None) -> None:
    """A run keeps its models' settings, so it could still ask one that a researcher may no longer use."""
    if by and not by.is_admin:
        registry.find(model, by=by)


def _set_judge(run: Run, name: str, by: User | None) -> None:
    """Give the run this judge. The decisions of a different one no longer count."""
    registered = registry.find_chat(name, by=by)
    if run.judge_spec and identity(run.judge_spec) != identity(registered.spec):
        run.replies.exclude(judgement=None).update(judgement=None)
        run.outcomes.filter(metric=metrics.MODEL_BASED.slug).delete()
        if run.score:
            run.score["model_based"] = None
    run.judge = registered.name
    run.judge_settings = registered.spec.model_dump()


def _with_prices(name: str, spec: Spec) -> Spec:
    """The run's settings of a model, with the prices that a budget needs.

    A run keeps the settings that it began with, so it takes up prices that were registered later.
    """
    if costs.assumed(spec) is None:
        registered = registry.chat_models().filter(name=name).first()
        if registered and registered.spec.endpoint == spec.endpoint:
            spec = spec.changed(**registered.spec.model_dump(include={"input_price", "output_price"}))
    costs.require_prices(name, spec)
    return spec
