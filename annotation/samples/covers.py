"""The few pictures that stand for a dataset on the home page. They come with no prompt or answer."""

from uuid import UUID

from annotation.access import Access
from annotation.models import Stage

MOST = 6
CANDIDATES = 24  # as many samples may share an image


def of_dataset(access: Access) -> dict[UUID, str]:
    """The first image of each, by revision. Samples' ids are random, so the choice tells no answer."""
    # Someone who will vote on one half of a pair must not have seen the other.
    if not access.oversees or (access.is_blind and not access.dataset.consensus):
        return {}
    samples = access.dataset.samples.exclude(stage=Stage.REMOVED).order_by("pk")
    if access.is_blind:
        samples = samples.filter(pair__key=None)
    rows = samples.values_list("revision", "revision__images")[:CANDIDATES]
    by_image = {images[0]: revision for revision, images in rows}
    return {revision: image for image, revision in list(by_image.items())[:MOST]}
