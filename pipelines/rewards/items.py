"""What a reward is asked for: a prompt with its images, which come inline as base64."""

import binascii
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from inference import verifier
from inference.spec import Spec
from inference.verdicts import checklists, verifications
from inference.verifier import Claim
from viver.errors import ViverError
from viver.images import pixels

MAX_ITEMS = 256  # in one request
MAX_BYTES = 128 * 2**20  # of its body


class Item(NamedTuple):
    prompt: str
    files: list[bytes]  # the initial images, those to judge, and the reference
    checklist: list[str]
    initial: int = 0  # how many of the files an edit began from
    has_reference: bool = False

    def claim(self, spec: Spec) -> Claim:
        if not self.initial:
            return verifier.about_prompt(spec, self.prompt, self.files, self.checklist)
        initial, *others = verifier.EDIT_LABELS
        labels = [initial for _ in range(self.initial)] + others[: 1 + self.has_reference]
        # The question needs only one initial image to speak of.
        claim = verifier.about_edit(spec, self.prompt, self.files[self.initial - 1 :], self.checklist)
        return replace(claim, images=self.files, labels=labels)


def check_count(count: int) -> None:
    if not 1 <= count <= MAX_ITEMS:
        raise ViverError(f"A request has 1 to {MAX_ITEMS} items, and this one has {count:,}.")


def read(
    number: int,
    prompt: str,
    images: Sequence[str],
    *,
    initial: Sequence[str] = (),
    reference: str | None = None,
    checklist: Sequence[str] = (),
) -> Item:
    """A checked item. `number` is its place in the request, from 1."""
    encoded = [*initial, *images] if reference is None else [*initial, *images, reference]
    try:
        if initial or reference is not None:
            verifications.images_of_edit(images, next(iter(initial), None), reference)
        verifications.check_input(prompt, len(encoded))
        files = [pixels.plain_file(_decoded(image)) for image in encoded]
        return Item(prompt.strip(), files, checklists.checked(checklist), len(initial), reference is not None)
    except ViverError as error:
        raise ViverError(f"Item {number}: {error}") from None


def _decoded(image: str) -> bytes:
    """It may be a data URL."""
    start = image.find(",", 0, 100) + 1 if image.startswith("data:") else 0
    try:
        return binascii.a2b_base64(image[start:])
    except ValueError:
        raise ViverError("an image is not base64, or is cut short.") from None
