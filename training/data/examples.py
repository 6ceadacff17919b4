"""Samples as a trainer takes them: split into two sets, and drawn in proportion by task."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from inference import verifier
from inference.verdicts import prompts
from training.config import Config
from training.rewards import Goal
from viver.errors import ViverError


class Example(NamedTuple):
    key: str
    pair: str  # its own key, if it has no twin
    task: str
    claim: str
    text: str  # all that the model is sent
    images: list[str]
    answer: bool
    regions: list[list[float]]  # from 0 to 1000 across the first image
    goal: Goal = "verdict"
    score: float = 0.0  # the share of its checks that hold, for that goal


def wording(config: Config, claim: verifier.Claim) -> str:
    """What evaluation sends a trained verifier. A region can only be rewarded if it is asked for."""
    spec = config.spec(config.base)
    if config.region_reward or config.reward == "joint":
        box = prompts.repair_format(spec.box_scale)
        claim = replace(claim, question=f"{prompts.without_format(claim.question)}\n\n{box}")
    return verifier.words_for(spec, claim)


def families(examples: Sequence[Example]) -> list[list[Example]]:
    """Samples that are joined, however indirectly, by a pair or an image."""
    parents: dict[str, str] = {}  # a union-find over images and pairs

    def root(name: str) -> str:
        parents.setdefault(name, name)
        while parents[name] != name:
            grandparent = parents[parents[name]]
            parents[name] = grandparent  # This shortens later searches.
            name = grandparent
        return name

    for example in examples:
        for image in example.images:
            parents[root(image)] = root(f"pair {example.pair}")
    found = defaultdict(list)
    for example in examples:
        found[root(f"pair {example.pair}")].append(example)
    return list(found.values())


def split(examples: Sequence[Example], held_out: int) -> tuple[list[Example], list[Example]]:
    """The training set, and a held-out set that has each task in proportion. No seed changes them.

    Samples that share a pair or an image go to the same side, whatever their tasks.
    """
    sizes = Counter(example.task for example in examples)
    wanted = {task: size * min(held_out / len(examples), 0.5) for task, size in sizes.items()}
    taken = Counter[str]()
    groups = families(sorted(examples))
    Random(0).shuffle(groups)
    train: list[Example] = []
    held: list[Example] = []
    for group in groups:
        task = group[0].task
        wants_more = taken[task] + 1e-9 < wanted[task]
        counts = Counter(example.task for example in group)
        stays_within_half = all(taken[each] + counts[each] <= (sizes[each] + 1) / 2 for each in counts)
        if wants_more and stays_within_half:
            held.extend(group)
            taken.update(counts)
        else:
            train.extend(group)
    if not held or not train:
        raise ViverError(
            "No sample can be held out: there are too few, or all share a pair or an image. Add more."
        )
    return train, held


def with_shuffled_labels(examples: Sequence[Example], seed: int) -> list[Example]:
    answers = Random(seed).sample([example.answer for example in examples], len(examples))
    return [example._replace(answer=answer) for example, answer in zip(examples, answers, strict=True)]


def with_shuffled_targets(examples: Sequence[Example], seed: int) -> list[Example]:
    """For examples whose goal is a box or a score."""
    others = Random(seed).sample(examples, len(examples))
    return [
        example._replace(regions=other.regions, score=other.score)
        for example, other in zip(examples, others, strict=True)
    ]


class ExampleSampler:
    """Draws examples so that each task has its weight in `mix`, or else its share of the examples.

    The halves of a pair come together, so that neither answer is favoured within a step.
    """

    def __init__(self, examples: Sequence[Example], mix: Mapping[str, float]) -> None:
        self.pairs: dict[str, dict[str, list[Example]]] = defaultdict(lambda: defaultdict(list))
        for example in examples:
            self.pairs[example.task][example.pair].append(example)
        if missing := [task for task in mix if task not in self.pairs]:
            raise ViverError(
                f"`mix` names {missing[0]}, and no such sample is left to train on. Leave it out."
            )
        self.weights = dict(mix or Counter(example.task for example in examples))

    def stream(self, seed: object) -> Iterator[Example]:
        """Examples without end. No sample of a task comes twice before all have come once."""
        rng = Random(str(seed))
        drawn = dict.fromkeys(self.weights, 0.0)
        unused: dict[str, list[list[Example]]] = {task: [] for task in self.weights}
        while True:
            # The task that is furthest behind its weight goes next. Chance breaks near ties.
            task = min(drawn, key=lambda task: (drawn[task] + rng.random()) / self.weights[task])
            if not unused[task]:
                pairs = list(self.pairs[task].values())
                unused[task] = rng.sample(pairs, len(pairs))
            pair = unused[task].pop()
            drawn[task] += len(pair)
            yield from pair
