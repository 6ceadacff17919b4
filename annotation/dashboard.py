"""Everything that one viewer's dashboard holds, for the page, the API and the command."""

from dataclasses import asdict
from typing import Any

from annotation import blockers, figures
from annotation.access import Access


def describe(access: Access) -> dict[str, Any]:
    return {**overview(access), "people": people(access) if access.is_admin else []}


def people(access: Access) -> list[dict[str, Any]]:
    """This reads every vote, so the page asks for it once the rest is shown."""
    return figures.by_person(access.dataset, access.require_admin().samples())


def overview(access: Access) -> dict[str, Any]:
    dataset, samples = access.dataset, access.samples()
    stuck = blockers.find(dataset, blind=access.is_blind) if access.oversees else []
    return {
        **figures.by_task(dataset, samples),
        "blockers": [asdict(blocker) for blocker in stuck],
        "simulated": figures.has_simulated_votes(dataset),
    }
