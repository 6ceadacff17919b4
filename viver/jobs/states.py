"""The changes to a job that its kind, its runner and people can all make."""

from django.db import transaction
from django.db.models import F
from django.db.models.functions import Now

from viver.models import Job, Spending


def stop(job: Job, state: Job.State, *, error: str = "") -> None:
    """Take an active job away from the workers. What it has committed stays."""
    active = Job.objects.filter(pk=job.pk, state__in=Job.ACTIVE)
    active.update(state=state, error=error, held_until=None, finished_at=Now())
    job.refresh_from_db()


def spend(job: Job, dollars: float) -> None:
    """Count money against the job's budget, and against its payer's cap."""
    if not dollars:
        return
    with transaction.atomic():
        Job.objects.filter(pk=job.pk).update(spent=F("spent") + dollars)
        if job.payer_id is not None:
            charge(job.payer_id, dollars)
    job.spent += dollars


def charge(payer_id: int, dollars: float) -> None:
    """Count money against a researcher's cap."""
    if dollars:
        Spending.objects.get_or_create(user_id=payer_id)
        Spending.objects.filter(user=payer_id).update(dollars=F("dollars") + dollars)
