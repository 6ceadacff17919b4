"""Whether DAPO teaches a real model: `examples/train-cpu.toml` against a control with shuffled labels.

    python -m perf.train [--seeds 0 1 2] [--at-once 1] [--curves docs/pictures/training.png]

It needs the `train` extra. The score is that of the last step, whatever came before.
"""

import argparse
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure

from perf.harness import VIVER, new_home

CONFIG = Path(__file__).parent.parent / "examples" / "train-cpu.toml"


def viver(*arguments: object) -> Any:
    return json.loads(
        subprocess.run([VIVER, *map(str, arguments), "--json"], stdout=subprocess.PIPE, check=True).stdout
    )


def train(seed: int, control: bool, config: Path = CONFIG, **settings: object) -> Any:
    changes = {
        "name": f"{'control' if control else 'dapo'}-{seed}",
        "seed": seed,
        "shuffle_labels": json.dumps(control),
        **settings,
    }
    number = viver("train", config, *(f"--set={name}={value}" for name, value in changes.items()))["training"]
    found = viver("training", "show", number)
    print(
        json.dumps({name: found[name] for name in ("name", "facts", "tests", "steps", "warnings")}),
        flush=True,
    )
    return found


def draw(runs: list[Any], path: str) -> None:
    figure = Figure(figsize=(10, 3), layout="constrained")
    titles = {
        "accuracy": "Rollouts that match their label",
        "said_true": "Rollouts that say true",
        "useful": "Useful groups",
    }
    for axes, (name, title) in zip(figure.subplots(1, 3), titles.items(), strict=True):
        for run in runs:
            kind = run["name"].partition("-")[0]
            steps = run["steps"]
            style = {"color": "#3d4fd6", "ls": "-"} if kind == "dapo" else {"color": "#8a90a0", "ls": "--"}
            axes.plot([s["step"] for s in steps], [s[name] for s in steps], lw=1.2, label=kind, **style)
        axes.set(title=title, xlabel="Step", ylim=(-0.03, 1.03), xticks=range(0, len(steps) + 1, 5))
    figure.legend(axes.lines[:1] + axes.lines[-1:], ["DAPO", "Shuffled labels"], loc="outside right center")
    figure.savefig(path, dpi=100)


def main(seeds: list[int], at_once: int, curves: str | None) -> None:
    with new_home(), ThreadPoolExecutor(at_once) as pool:
        runs = list(pool.map(train, seeds * 2, [False] * len(seeds) + [True] * len(seeds)))
    real = runs[: len(seeds)]
    controls = runs[len(seeds) :]
    for label, chosen, place in (
        ("Warmed-up start", real, 0),
        ("DAPO", real, -1),
        ("Shuffled labels", controls, -1),
    ):
        for name in "balanced", "auc":
            scores = [run["tests"][place][name] for run in chosen]
            print(
                f"{label:<16}{name:<9}", *(f"{score:.3f}" for score in scores), f" mean {fmean(scores):.3f}"
            )
    if curves:
        draw(runs, curves)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--at-once", type=int, default=1)
    parser.add_argument("--curves")
    main(**vars(parser.parse_args()))
