"""What a researcher's jobs may do: call the allowed models, until the spending cap is reached.

A job is checked here when it is created, when it is resumed, and before each item is started.
"""

from viver.errors import NotAllowed
from viver.jobs.kinds import JobKind
from viver.models import User


def default_payer(by: User | None) -> User | None:
    """The person who starts a job, if they are a researcher."""
    return by if by and by.is_only_researcher else None


def refusal(kind: JobKind) -> str:
    """Why the job may not go on, or "" if it may."""
    if kind.job.payer_id is None:
        return ""
    # The row is read afresh, because other jobs spend too, and an admin may change it at any time.
    payer = User.objects.select_related("spending").get(pk=kind.job.payer_id)
    if payer.is_admin:
        return ""
    if not (payer.is_researcher and payer.is_active):
        return f"This job is for {payer}, who is no longer a researcher. An admin can give the role back."
    if reason := kind.refusal_for(payer):
        return reason
    reason = cap_reached(payer)
    return reason if reason and kind.costs_money() else ""


def cap_reached(payer: User) -> str:
    if payer.spending_cap is not None and payer.spent >= payer.spending_cap:
        return (
            f"{payer} has spent ${payer.spent:,.2f} of a spending cap of ${payer.spending_cap:,.2f}. "
            "An admin can raise it under People."
        )
    return ""


def require_met(kind: JobKind) -> None:
    if reason := refusal(kind):
        raise NotAllowed(reason)
