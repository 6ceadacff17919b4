"""The few pictures that stand for a dataset on the home page. They come with no prompt or answer."""

from uuid import UUID

from django.db.models import QuerySet

from annotation.access import Access
from annotation.models import Sample, Stage
from viver.errors import NotFound

MOST = 6
CANDIDATES = 24  # as many samples may share an image


def _showable(access: Access) -> QuerySet[Sample]:
    samples = access.dataset.samples.exclude(stage=Stage.REMOVED)
    if not access.oversees:
        return samples.none()
    # Someone who will vote on one half of a pair must not have seen the other.
    return samples.filter(pair__key=None) if access.is_blind else samples


def of_dataset(access: Access) -> list[UUID]:
    """Revisions with different first images. Samples' ids are random, so the choice tells no answer."""
    rows = _showable(access).order_by("pk").values_list("revision", "revision__images")[:CANDIDATES]
    by_image = {images[0]: revision for revision, images in rows}
    return list(by_image.values())[:MOST]


def image_of(access: Access, revision_id: UUID) -> str:
    if (
        images := _showable(access)
        .filter(revision=revision_id)
        .values_list("revision__images", flat=True)
        .first()
    ):
        return str(images[0])
    raise NotFound("There is no such picture.")
