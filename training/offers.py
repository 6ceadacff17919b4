"""The home page's offer to train a verifier."""

from datetime import datetime

from django.urls import reverse

from training import doctor
from training.models import Training
from viver.models import User
from viver.web.offers import Offer, Step


def _training(user: User, since: datetime) -> list[Step]:
    latest = Training.objects.filter(job__created_by=user, job__created_at__gte=since).defer("log").first()
    cannot_train = doctor.cannot_train()
    return [
        Step(
            "Install the trainer",
            "Training needs torch and TRL. The example runs on a CPU. A verifier worth using needs a GPU.",
            {},
            is_done=not cannot_train,
            missing=cannot_train,
        ),
        Step(
            "Start a training",
            "The model is rewarded for each right verdict on your releases, or on generated pairs.",
            {
                "Fill in an example": f"{reverse('trainings')}?example",
                "Use my own data": reverse("trainings"),
            },
            is_done=latest is not None,
        ),
        Step(
            "Watch it learn",
            "Its page shows the curves, and the score on samples that it never saw. "
            "The result is registered as a model.",
            {"Open the training": latest.get_absolute_url()} if latest else {},
        ),
    ]


OFFERS = [
    Offer(
        "train",
        "Train a verifier",
        "Teach a vision model on samples with answers.",
        _training,
        is_for_admins=True,
    )
]
