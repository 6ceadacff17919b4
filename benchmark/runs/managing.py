"""Rescoring, hiding and deleting a run. Nothing here asks a model."""

from django.db import transaction

from benchmark.models import Run
from benchmark.runs import judging, replies, results, thresholds
from inference import registry
from viver import activity_log
from viver.errors import Conflict, ViverError


def lock_idle(run: Run) -> None:
    """Lock the run and read it afresh. Refuses a run that a job is working on."""
    run.refresh_from_db(from_queryset=Run.objects.select_for_update(no_key=True))
    if run.is_active:
        raise Conflict(f"Job {run.job_id} is still working on this run. Wait for it, or cancel it.")


def take_up_addresses(run: Run) -> None:
    """What the run still lacks is to be asked where its model and judge are now. It is not saved."""
    if run.origin == Run.Origin.MEASURED and not run.complete:
        run.settings = registry.as_reached_now(run.name, run.spec).model_dump()
    if run.judge_spec and run.awaits_judge:
        run.judge_settings = registry.as_reached_now(run.judge, run.judge_spec).model_dump()


@transaction.atomic
def rescore(run: Run, *, parser: str = "") -> Run:
    """Read the stored replies again.

    The judge's cached decisions apply. A case that has none leaves the model-based score incomplete.
    """
    lock_idle(run)
    run.parser = replies.checked_parser(parser or run.parser, run.settings["reply_style"])
    run.save(update_fields=["parser"])
    replies.read_again(run)
    judging.apply_cached_decisions(run)
    results.note_contamination(run)
    results.update(run)
    activity_log.record("run.rescore", run.caption)
    return run


@transaction.atomic
def set_threshold(run: Run, source: Run | None) -> Run:
    """Rescore with the threshold that is best for `source`, or with none, so that the model's words count."""
    lock_idle(run)
    threshold = None
    if source:
        if not run.replies.exclude(score=None).exists():
            raise ViverError(f"Run {run.pk} has no scores for a threshold to divide.")
        spec = run.spec if run.origin == Run.Origin.MEASURED else None
        threshold = thresholds.fitted(source, run.release, spec)
    run.settings["threshold"] = threshold
    run.fitted_on = source.release.name if source else ""
    run.save(update_fields=["settings", "fitted_on"])
    return rescore(run)


def publish(run: Run, published: bool = True) -> Run:
    """Show the run on its release's leaderboard, or hide it from all who do not manage the release."""
    run.published = published
    run.save(update_fields=["published"])
    activity_log.record("run.publish" if published else "run.hide", run.caption)
    return run


@transaction.atomic
def delete(run: Run) -> None:
    """Remove the run and its replies. The judge's decisions stay cached."""
    lock_idle(run)
    activity_log.record("run.delete", run.caption)
    run.delete()
