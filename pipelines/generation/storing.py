"""Adding generated pairs to a dataset."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum
from typing import Any

from annotation.models import Dataset, Pair, Role, Sample, Stage
from annotation.queues import eligibility
from annotation.samples import authoring, stages
from annotation.samples.content import Content
from annotation.samples.meta import Meta
from annotation.tasks import catalogue
from annotation.team import groups
from pipelines import generators
from pipelines.generation.pair_maker import Recipe, digest
from pipelines.generation.process_pool import EncodedPair, ImageFacts
from viver import __version__, text
from viver.errors import Conflict
from viver.images import image_store
from viver.models import Image, User

# Two provenance steps that agree in these fields describe the same attempt.
_IDENTITY = ("generator", "seed", "difficulty", "variant", "number")


class StoreOutcome(Enum):
    """The values are keys of the tally in a job's items."""

    ADDED = "generated"
    ALREADY_THERE = "unchanged"  # the same recipe has added it before
    REPEAT = "repeats"  # another pair has one of its halves


def key(content: Content) -> str:
    """Made from what a model is shown, so neither a key nor the order of keys tells an answer."""
    return f"{content.task}-{digest(content.prompt, content.images)[:16]}"


def _provenance_step(recipe: Recipe, pair: EncodedPair) -> dict[str, Any]:
    step: dict[str, Any] = {
        "method": "generate",
        "generator": recipe.generator,
        "version": __version__,
        "seed": recipe.seed,
        "difficulty": recipe.difficulty,
        "variant": pair.attempt.variant,
        "number": pair.attempt.number,
    }
    if pair.attempt.source:
        step["source"] = text.cleaned(pair.attempt.source.where)
    if pair.facts:
        step["facts"] = pair.facts
    if pair.miss:
        step["missed_by"] = pair.miss["model"]
        step["verdicts"] = pair.miss["verdicts"]
    return step


def _meta(step: dict[str, Any]) -> Meta:
    """The fields that a run can be sliced by."""
    return {field: step[field] for field in ("difficulty", "variant", "missed_by") if field in step}


def _stored_steps(dataset: Dataset, drawn: Sequence[EncodedPair]) -> dict[str, dict[str, Any]]:
    """By key, the first provenance step of each half that the dataset already has."""
    keys = [key(half) for pair in drawn for half in pair.halves]
    stored = dataset.samples.filter(key__in=keys).filter(revisions__number=1)
    return {name: step or {} for name, step in stored.values_list("key", "revisions__provenance__0")}


def already_there(dataset: Dataset, drawn: Sequence[EncodedPair]) -> set[int]:
    """The numbers of the attempts of which the dataset has a half."""
    known = _stored_steps(dataset, drawn)
    return {pair.attempt.number for pair in drawn if any(key(half) in known for half in pair.halves)}


def _is_same_attempt(step: dict[str, Any], other: dict[str, Any]) -> bool:
    return all(other.get(field) == step[field] for field in _IDENTITY)


def in_labs_wording(recipe: Recipe, drawn: Sequence[EncodedPair], by: User | None) -> Sequence[EncodedPair]:
    """Add the task that the generator brings. If the lab has it, the pairs take the lab's question."""
    brought = generators.task_of(generators.find(recipe.generator))
    if brought.is_built_in or not drawn:
        return drawn
    task = catalogue.adopt(brought, by=by)
    if task == brought:
        return drawn
    reworded = []
    for pair in drawn:
        true, false = pair.halves
        if task.needs_prompt and not (true.prompt and false.prompt):
            raise Conflict(
                f'The task "{task.slug}" needs a prompt here, and the generator "{recipe.generator}" '
                "gives none. Change the task, and resume the job."
            )
        reworded.append(replace(pair, halves=(true.changed(task=task), false.changed(task=task))))
    return reworded


def store(
    dataset: Dataset, recipe: Recipe, drawn: Sequence[EncodedPair], *, stage: str, by: User | None
) -> list[StoreOutcome]:
    """Call it in a transaction. The pairs' images must have been written."""
    authoring.lock_keys(dataset)
    drawn = in_labs_wording(recipe, drawn, by)
    known = _stored_steps(dataset, drawn)
    outcomes = []
    new_pairs: list[Pair] = []
    new_halves: list[list[Sample]] = []
    images: dict[str, ImageFacts] = {}
    for encoded in drawn:
        step = _provenance_step(recipe, encoded)
        contents = {key(half): half for half in encoded.halves}
        keys = sorted(contents)
        if earlier := [known[name] for name in keys if name in known]:
            is_same = len(earlier) == 2 and all(_is_same_attempt(step, other) for other in earlier)
            outcomes.append(StoreOutcome.ALREADY_THERE if is_same else StoreOutcome.REPEAT)
            continue
        pair = Pair(dataset=dataset, key=f"{recipe.generator[:100]}-{digest(*keys)[:16]}")
        halves = [
            authoring.new_sample(
                pair,
                number,
                contents[name],
                key=name,
                stage=stage,
                by=by,
                provenance=[step],
                meta=_meta(step),
            )
            for number, name in enumerate(keys)
        ]
        new_pairs.append(pair)
        new_halves.append(halves)
        known |= dict.fromkeys(keys, step)
        images |= encoded.images
        outcomes.append(StoreOutcome.ADDED)
    image_store.register(Image(digest=name, **image._asdict()) for name, image in sorted(images.items()))
    authoring.save_new(new_pairs, [half for halves in new_halves for half in halves], by=by)
    if stages.first_open_stage(dataset, stage) == Stage.EVALUATION and dataset.votes:
        groups.assign_samples(dataset, new_halves)
    return outcomes


def voter_shortage(dataset: Dataset, stage: str) -> str:
    """A warning if pairs that start at `stage` would wait for votes that a consensus team cannot give."""
    if not dataset.consensus or stage == Stage.ACCEPTED:
        return ""
    evaluators = eligibility.active(dataset, Role.EVALUATOR).count()
    needed = 2 * dataset.votes
    if evaluators >= needed:
        return ""
    return (
        f"Nobody votes on both halves of a pair, so these pairs need {needed} evaluators, and the dataset "
        f"has {evaluators}. Add evaluators or lower the votes. Generated pairs can also start as accepted."
    )
