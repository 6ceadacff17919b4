"""How often a ranking's 95% interval holds people's pass rate, and how many labels the verifier saves.

    python -m perf.ranking FOLDER [--draws 2000]

FOLDER has `items.csv` (item, generator, prompt, tifa) and `ratings.csv` (item, rating): TIFA's scores
(Yushi-Hu/tifa) and the ratings of Davidsonian Scene Graph (j-min/DSG). A majority of 4s and 5s passes.
"""

import argparse
import csv
import sys
from collections import defaultdict
from collections.abc import Callable
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmark.rankings import estimates
from benchmark.rankings.estimates import Images

LEAST_COVERAGE = 0.93
Verifier = Callable[[np.ndarray, np.random.Generator], np.ndarray]
VERIFIERS: dict[str, Verifier] = {
    "TIFA": lambda scores, chance: scores,
    "useless": lambda scores, chance: chance.random(len(scores)),
    "inverted": lambda scores, chance: 1 - scores,
}


def read(folder: Path) -> dict[str, Images]:
    """Each image model's images, all labelled, in the order of their prompts."""
    passes = defaultdict(list)
    for row in csv.DictReader((folder / "ratings.csv").read_text().splitlines()):
        passes[row["item"]].append(int(row["rating"]) >= 4)
    groups = defaultdict(list)
    for row in csv.DictReader((folder / "items.csv").read_text().splitlines()):
        prompt_id = row["item"].removesuffix(row["generator"])
        groups[row["generator"]].append((prompt_id, float(row["tifa"]), np.mean(passes[row["item"]]) > 0.5))
    found = {}
    for name, rows in groups.items():
        _, scores, labels = zip(*sorted(rows), strict=True)
        found[name] = Images(np.array(scores), np.array(labels, float), np.arange(len(rows)))
    return found


def measure(
    groups: dict[str, Images], verifier: Verifier, labels: int, draws: int, *, new_prompts: bool
) -> bool:
    """Print one row. With `new_prompts`, each draw also resamples the prompts, as a second study would."""
    chance = np.random.default_rng(0)
    size = len(next(iter(groups.values())).labels)
    truths = {name: images.labels.mean() for name, images in groups.items()}
    covered = defaultdict(list)
    errors = defaultdict(list)
    pairs_covered = []
    for _ in range(draws):
        order = chance.choice(size, size, replace=new_prompts)
        drawn = {}
        for name, images in groups.items():
            known = np.where(np.arange(size) < labels, images.labels[order], np.nan)
            drawn[name] = Images(verifier(images.scores[order], chance), known, images.prompts)
            value, low, high = estimates.pass_rate(drawn[name])
            covered[name].append(low <= truths[name] <= high)
            errors[name].append((value - truths[name], np.nanmean(known) - truths[name]))
        a, b = list(combinations(groups, 2))[chance.integers(len(groups) * (len(groups) - 1) // 2)]
        difference = estimates.compare(drawn[a], drawn[b]).difference
        pairs_covered.append(difference.low <= truths[a] - truths[b] <= difference.high)
    coverages = [np.mean(hits) for hits in covered.values()]
    squares = [np.mean(np.square(each), axis=0) for each in errors.values()]
    ratios = [ours / alone for ours, alone in squares]
    ratio = float(np.mean(ratios))
    # The labels that alone would be as precise. A draw from these very images gains from their finite number.
    finite = 0 if new_prompts else 1 / size
    worth = 1 / (ratio * (1 / labels - finite) + finite)
    print(
        f"| {min(coverages):.3f} to {max(coverages):.3f} | {np.mean(pairs_covered):.3f} "
        f"| {min(ratios):.2f} to {max(ratios):.2f} | {worth - labels:.0f} |"
    )
    return bool(min(coverages) >= LEAST_COVERAGE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=2000)
    given = parser.parse_args()
    groups = read(given.folder)
    print(
        "| Prompts | Verifier | Labels | Coverage | Of differences | Squared error ÷ labels' | Labels saved |"
    )
    passed = []
    for new_prompts in (False, True):
        for name, verifier in VERIFIERS.items():
            for labels in (40, 80):
                print(f"| {'Resampled' if new_prompts else 'The same'} | {name} | {labels} ", end="")
                passed.append(measure(groups, verifier, labels, given.draws, new_prompts=new_prompts))
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
