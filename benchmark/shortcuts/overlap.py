"""Samples of one dataset that another has too, though resized, re-encoded or reworded."""

import heapq
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmark.shortcuts.cases import MEASURES, THUMBNAIL_SIDE, Case, Look
from viver.images import likeness

KINDS = {"same": "The same sample", "near": "Nearly the same", "image": "Its images, with another prompt"}
MAX_LISTED = 200
# These two keep thousands of similar screenshots from costing more than photographs do.
MAX_PER_BUCKET = 100
MAX_COMPARED = 8
MIN_EDGE_CORRELATION = 0.97
MAX_COLOUR_DIFFERENCE = 6  # in a channel's mean, of 255
MIN_SHARED_WORDS = 0.6
_MEAN_COLOUR = slice(MEASURES.index("mean red"), MEASURES.index("mean blue") + 1)

Images = tuple[str, ...]  # the digests of one sample's images


class _Match(NamedTuple):
    kind: str  # one of `KINDS`
    other: Case


def find(ours: Sequence[Case], theirs: Sequence[Case], looks: Mapping[str, Look]) -> dict[str, Any]:
    """How many of ours have a match of each kind among theirs, and the first such `samples`."""
    index = _Index(theirs, looks)
    counts = dict.fromkeys(KINDS, 0)
    listed: list[dict[str, str]] = []
    for case in ours:
        if match := index.closest(case):
            counts[match.kind] += 1
            if len(listed) < MAX_LISTED:
                listed.append({"id": case.key, "other": match.other.key, "kind": match.kind})
    return {**counts, "samples": listed}


def matched(ours: Sequence[Case], theirs: Sequence[Case], looks: Mapping[str, Look]) -> set[str]:
    """The keys of all of ours that have a match of any kind."""
    index = _Index(theirs, looks)
    return {case.key for case in ours if index.closest(case)}


class _Index:
    """Samples that can be looked up by their images, or by the fingerprint of their last image."""

    def __init__(self, cases: Sequence[Case], looks: Mapping[str, Look]) -> None:
        self.looks = looks
        self.by_content = {(case.prompt, *case.images): case for case in cases}
        self.by_images: dict[Images, list[Case]] = defaultdict(list)
        for case in cases:
            self.by_images[tuple(case.images)].append(case)
        self.buckets: dict[int, list[Images]] = defaultdict(list)
        for images in self.by_images:
            for part in self._fingerprint(images):
                self.buckets[part].append(images)

    def closest(self, case: Case) -> _Match | None:
        if same := self.by_content.get((case.prompt, *case.images)):
            return _Match("same", same)
        candidates = []
        for images in [tuple(case.images), *self._images_like(case.images)]:
            candidates += self.by_images.get(images, [])[:MAX_PER_BUCKET]
        if not candidates:
            return None
        best = max(candidates, key=lambda other: _shared_words(case, other))
        kind = "near" if _shared_words(case, best) >= MIN_SHARED_WORDS else "image"
        return _Match(kind, best)

    def _images_like(self, ours: Sequence[str]) -> list[Images]:
        """The nearest first."""
        fingerprint = self._fingerprint(ours)
        candidates: set[Images] = set()
        for part in likeness.probes(fingerprint):
            candidates.update(self.buckets.get(part, [])[:MAX_PER_BUCKET])
        distances = [
            (likeness.distance(fingerprint, self._fingerprint(images)), images) for images in candidates
        ]
        return [
            images
            for distance, images in heapq.nsmallest(MAX_COMPARED, distances)
            if distance <= likeness.NEAR and self._are_alike(ours, images)
        ]

    def _fingerprint(self, images: Sequence[str]) -> Sequence[int]:
        return self.looks[images[-1]].fingerprint

    def _are_alike(self, ours: Sequence[str], theirs: Sequence[str]) -> bool:
        if len(ours) != len(theirs):
            return False
        return all(
            _look_alike(self.looks[one], self.looks[other]) for one, other in zip(ours, theirs, strict=True)
        )


def _look_alike(one: Look, other: Look) -> bool:
    """Any two mazes of one size have nearly the same fingerprint, so colours and edges must agree too."""
    colour_difference = np.abs(np.subtract(one.numbers[_MEAN_COLOUR], other.numbers[_MEAN_COLOUR])).max()
    if colour_difference > MAX_COLOUR_DIFFERENCE:
        return False
    return bool(_edges(one) @ _edges(other) >= MIN_EDGE_CORRELATION)


def _edges(look: Look) -> NDArray[np.float64]:
    """The differences between the thumbnail's neighbouring pixels, as a vector of length 1."""
    grey = np.frombuffer(look.thumbnail, np.uint8).reshape(THUMBNAIL_SIDE, THUMBNAIL_SIDE).astype(float)
    # The constant at the end keeps a blank picture's vector from being all zeros.
    steps = np.concatenate([np.diff(grey, axis=0).ravel(), np.diff(grey, axis=1).ravel(), [10]])
    return steps / np.linalg.norm(steps)


def _shared_words(one: Case, other: Case) -> float:
    """The share of the two prompts' words that are in both."""
    ours = _words(one.prompt)
    theirs = _words(other.prompt)
    if one.prompt == other.prompt:  # including two samples that have none
        return 1
    return len(ours & theirs) / max(1, len(ours | theirs))


def _words(prompt: str) -> set[str]:
    return set(re.findall(r"\w+", prompt.casefold()))
