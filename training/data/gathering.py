"""From releases to the samples of a run."""

import threading
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from annotation.samples import bulk_import
from annotation.tasks import Task, TaskJson, catalogue
from annotation.tasks.definition import CAPTION_TASKS
from benchmark import releases
from benchmark.models import Entry, Release
from inference.verifier import Claim
from pipelines import generators
from pipelines.generation.pair_maker import digest
from training.config import Config
from training.data import examples, follow_ups, generating, overlaps
from training.data.examples import Example
from viver.errors import ViverError
from viver.images import image_store
from viver.models import Image

SAMPLES_MEASURED = 200
GENERATED_SIZE = (640, 480)  # assumed for pairs that are not drawn yet


class TrainingData(NamedTuple):
    train: list[Example]
    held: list[Example]
    facts: dict[str, Any]


def known_tasks(config: Config) -> dict[str, Task]:
    """The tasks that `mix` may name. A release or a generator may have one that the lab has not added."""
    known = catalogue.everything()
    for name in config.releases:
        known |= releases.find(name).tasks
    for order in config.generate:
        brought = generators.task_of(generators.find(order.generator))
        known.setdefault(brought.slug, brought)
    return known


def _own_tasks(sources: Sequence[Release], train: Sequence[Example]) -> list[TaskJson]:
    """The definitions of the lab's own tasks that are trained on. Releases may word one differently."""
    slugs = {example.task for example in train}
    used = dict.fromkeys(task for release in sources for task in release.tasks.values() if task.slug in slugs)
    return [task.describe() for task in used if not task.is_built_in]


def _in_thousandths(box: Sequence[float], image: Image) -> list[float]:
    sides = (image.width, image.height, image.width, image.height)
    return [1000 * coordinate / side for coordinate, side in zip(box, sides, strict=True)]


def _pair_name(release: Release, entry: Entry) -> str:
    """One name for a pair in every release that was made from its dataset, merged or not."""
    if release.dataset_id or entry.source is None:
        return f"{release.dataset_id or release.name}:{entry.pair}"
    pair = entry.source.sample.pair
    return f"{pair.dataset_id}:{pair.key}"


def _read(config: Config, release: Release) -> Iterator[tuple[Example, Example | None]]:
    """Each sample's example, and the second one that a follow-up's reward makes of it."""
    in_order = release.entries.order_by("position")
    if release.dataset_id is None:
        in_order = in_order.select_related("source__sample__pair")
    for entries in bulk_import.chunks(in_order.iterator(bulk_import.CHUNK)):
        first_images = Image.objects.defer("fingerprint").in_bulk({entry.images[0] for entry in entries})
        for entry in entries:
            key = f"{release.name}/{entry.position}"
            boxes = [_in_thousandths(box, first_images[entry.images[0]]) for box in entry.regions]
            pair = _pair_name(release, entry) if entry.pair else key
            images = image_store.Files(entry.images)
            claim = Claim(entry.question, images, entry.prompt, is_caption=entry.task in CAPTION_TASKS)
            text = examples.wording(config, claim)
            example = Example(key, pair, entry.task, entry.prompt, text, entry.images, entry.answer, boxes)
            yield example, follow_ups.second_example(config, entry, example)


def _distinct(config: Config, sources: Sequence[Release]) -> tuple[list[Example], list[Example]]:
    """The examples and the second ones. Of those with the same text and images, the last is kept."""
    found = {}
    for release in sources:
        for example, second in _read(config, release):
            found[(example.text, *example.images)] = (example, second)
    return [example for example, _ in found.values()], [second for _, second in found.values() if second]


def select(
    config: Config, sources: Sequence[Release], tests: Sequence[Release], *, test_all_tasks: bool
) -> tuple[list[Example], list[Example], list[Example]]:
    """The examples to train on, their second ones, and those to test on. The same releases give the same."""
    train, seconds = _distinct(config, sources)
    if missing := set(config.mix) - {example.task for example in train}:
        raise ViverError(f"The releases have no sample of: {', '.join(sorted(missing))}.")

    def in_mix(found: list[Example]) -> list[Example]:
        return [example for example in found if example.task in config.mix or not config.mix]

    if tests:
        held, _ = _distinct(config, tests)
    else:
        train, held = examples.split(train if test_all_tasks else in_mix(train), config.held_out)
    train = in_mix(train)
    keys = {example.key for example in train}
    return train, [second for second in seconds if second.key in keys], held


def gather(
    config: Config, *, test_all_tasks: bool = False, stop: threading.Event | None = None
) -> TrainingData:
    """Setting `stop` ends the generating of pairs."""
    sources = [releases.find(name) for name in config.releases]
    sources += [generating.release_of(order, stop) for order in config.generate]
    tests = [releases.find(name) for name in config.test_on]
    train, seconds, held = select(config, sources, tests, test_all_tasks=test_all_tasks)
    shared = overlaps.check(config, train, sources, tests)
    if config.shuffle_labels:
        train = examples.with_shuffled_labels(train, config.seed)
        seconds = examples.with_shuffled_targets(seconds, config.seed)
    train = [follow_ups.with_goal(config, example) for example in train] + seconds
    follow_ups.require_some(config, train)
    hashes = [digest(example.text, example.images, example.answer, example.regions) for example in train]
    facts: dict[str, Any] = {
        "releases": {release.name: release.sha256 for release in sources},
        "test_releases": {release.name: release.sha256 for release in tests},
        "sha256": digest(sorted(hashes)),
        "train": len(train),
        "held_out": len(held),
        "overlap": shared,
    }
    if own_tasks := _own_tasks(sources, train):
        facts["own_tasks"] = own_tasks
    return TrainingData(train, held, facts)


def usual_images(config: Config) -> list[tuple[int, int]]:
    """The image sizes of the sample that has the median number of pixels, among a few of each release."""
    samples = []
    for name in config.releases:
        rows = list(releases.find(name).entries.values_list("images", flat=True)[:SAMPLES_MEASURED])
        images = Image.objects.defer("fingerprint").in_bulk({image for row in rows for image in row})
        samples += [[(images[image].width, images[image].height) for image in row] for row in rows]
    if not samples:
        return [GENERATED_SIZE]
    samples.sort(key=lambda sizes: sum(width * height for width, height in sizes))
    return samples[len(samples) // 2]
