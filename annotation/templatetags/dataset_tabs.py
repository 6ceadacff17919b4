"""A dataset's pages, in the groups that its tabs show."""

from typing import Any

from django import template
from django.urls import reverse

from annotation.access import Access
from annotation.models import Role
from viver.web.menus import Page, menus

register = template.Library()


@register.inclusion_tag("viver/_menus.html", takes_context=True)
def dataset_tabs(context: template.Context) -> dict[str, Any]:
    return {"menus": menus(_groups(context["access"]), context["request"].path), "names_page": True}


def _groups(access: Access) -> dict[str, list[Page]]:
    dataset = access.dataset
    runs_it = access.is_admin
    is_site_admin = access.user is not None and access.user.is_admin

    def url(name: str) -> str:
        return reverse(name, args=[dataset.slug])

    return {
        "Dashboard": [Page("Dashboard", url("dataset"), has_subpages=False)],
        "Samples": [
            Page("All samples", url("samples")),
            Page("Sources", url("sources"), access.may_author),
            Page("Your drafts", url("drafts"), not access.may_author and Role.REVIEWER in access.roles),
            Page("Synthetic batches", url("batches"), is_site_admin, ["batches"]),
        ],
        "Quality": [
            Page("Guidelines", url("guidelines")),
            Page("Cleaning", url("cleaning"), runs_it),
            Page("Shortcuts", url("dataset-shortcuts"), runs_it),
        ],
        "Results": [
            Page("Releases", f"{reverse('releases')}?dataset={dataset.slug}", runs_it),
            Page("Rankings", url("rankings"), runs_it, ["rankings"]),
            Page("Reward", url("reward"), runs_it and dataset.reward_steps.exists()),
            Page("Export", url("dataset-export"), runs_it),
        ],
        "Manage": [Page("Team", url("team"), runs_it), Page("Settings", url("dataset-settings"), runs_it)],
    }
