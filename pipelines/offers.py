"""The home page's offer to repair an image."""

from datetime import datetime

from django.urls import reverse

from inference.offers import model_step
from pipelines.models import Refinement
from viver.models import User
from viver.web.offers import Offer, Step


def _repairing(user: User, since: datetime) -> list[Step]:
    latest = Refinement.objects.filter(trial=None, job__created_by=user, job__created_at__gte=since).first()
    return [
        model_step(user),
        model_step(user, "edit"),
        Step(
            "Bring the image",
            "Drop an image or a folder, and say what it should show. The verifier says what is wrong, "
            "and the editor mends that, until the verifier passes it.",
            {"Repair my images": f"{reverse('refinements')}?repair"},
            is_done=latest is not None,
        ),
        Step(
            "See the result",
            "Every step is kept with its verdict. You can choose another, or overrule the verifier.",
            {"Open the result": latest.get_absolute_url()} if latest else {},
        ),
    ]


OFFERS = [
    Offer(
        "repair",
        "Repair an image",
        "Verify and edit until it shows what you asked.",
        _repairing,
        is_for_admins=True,
    )
]
