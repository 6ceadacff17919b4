"""What each probe may look at."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from benchmark.shortcuts.cases import MEASURES, Case, Look

Features = dict[str, float]


def wording(case: Case) -> str:
    return case.question or case.prompt


def of_text(case: Case) -> Features:
    words = wording(case)
    return {
        "number of characters": len(words),
        "number of words": len(words.split()),
        "number of lines": words.count("\n") + 1,
        "number of digits": sum(map(str.isdigit, words)),
        "number of capitals": sum(map(str.isupper, words)),
        "number of commas": words.count(","),
        "number of double spaces": words.count("  "),
        "opening capital": words[:1].isupper(),
        "closing full stop": words.endswith("."),
    }


def of_images(case: Case, looks: Mapping[str, Look]) -> Features:
    """The range over a sample's images would show an edited or a missing object among its frames."""
    numbers = np.array([looks[image].numbers for image in case.images])
    ranges = (f"range of {name} over a sample's images" for name in MEASURES)
    means = dict(zip(MEASURES, numbers.mean(axis=0), strict=True))
    return {"number of images": len(numbers), **means, **dict(zip(ranges, np.ptp(numbers, 0), strict=True))}


def of_order(cases: Sequence[Case]) -> list[Features]:
    pairs, tasks, found = Counter[str | None](), Counter[str](), list[Features]()
    for position, case in enumerate(cases):
        place = {"position": position, "place in its pair": pairs[case.pair] + 1 if case.pair else 0}
        found.append(place | {"odd position": position % 2, "odd position in its task": tasks[case.task] % 2})
        pairs[case.pair] += 1
        tasks[case.task] += 1
    return found


def groups(cases: Sequence[Case]) -> list[int]:
    """Twins stay in one fold. If no pair is named, they share their images, or a prompt that no third has."""
    prompts, numbers = Counter(case.prompt for case in cases), dict[object, int]()
    names = (c.pair or (("prompt", c.prompt) if prompts[c.prompt] == 2 else tuple(c.images)) for c in cases)
    return [numbers.setdefault(name, len(numbers)) for name in names]
