"""Everything that one viewer's dashboard holds, for the page, the API and the command."""

from dataclasses import asdict
from typing import Any

from annotation import blockers, figures
from annotation.access import Access


def describe(access: Access) -> dict[str, Any]:
    dataset, samples = access.dataset, access.samples()
    stuck = blockers.find(dataset, blind=access.is_blind) if access.oversees else []
    return {
        **figures.by_task(samples),
        "attention": figures.needing_attention(samples),
        "blockers": [asdict(blocker) for blocker in stuck],
        "people": figures.by_person(dataset, samples) if access.is_admin else [],
        "simulated": figures.has_simulated_votes(dataset),
    }
