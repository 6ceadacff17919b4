from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from annotation import access, guidelines, queues
from annotation.decisions import CHECKS
from annotation.views import dataset_page
from viver.pages import viewer


def work(request: HttpRequest, slug: str, stage: str) -> HttpResponse:
    """The working screen. Its script leases and answers through the API."""
    entered = access.enter(viewer(request), slug)
    member = entered.require_member()
    queues.require_role(member, stage)
    setup = {
        "stage": stage,
        "queue": reverse("api-queue", args=[slug, stage]),
        "member": member.pk,
        "renewSeconds": min(60, entered.dataset.lease_minutes * 20),
        "samples": reverse("samples", args=[slug]),
        "tasks": guidelines.describe(entered),
    }
    return dataset_page(request, entered, "work", stage=stage, setup=setup, checks=CHECKS)
