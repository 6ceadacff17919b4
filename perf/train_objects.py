"""Whether DAPO teaches more than a bias: `examples/train-objects.toml` against two baselines.

    python -m perf.train_objects [--seeds 0 1 2]

One baseline is trained on shuffled labels. The other is the untrained model, with the wording and the
threshold that do best on the test samples themselves, which flatters it. It needs the `train` extra.
"""

import argparse
import json
from pathlib import Path
from statistics import fmean

from perf.harness import new_home
from perf.train import train, viver
from training.presets import PRESETS

CONFIG = Path(__file__).parent.parent / "examples" / "train-objects.toml"
TEST_PAIRS = 100
WORDINGS = [
    'Does this image show "{prompt}"? Answer yes or no.',
    "Is there {prompt} in this image? Answer yes or no.",
    "{question} Answer yes or no.",
]


def at_best_threshold(rows: list[tuple[float, bool]]) -> float:
    return max(fmean((score >= threshold) == answer for score, answer in rows) for threshold, _ in rows)


def make_release(name: str, seed: int, pairs: int) -> None:
    viver("generate", "object", "--difficulty=easy", f"--seed={seed}", f"--pairs={pairs}", "--dataset", name)
    viver("release", "create", name, "--dataset", name)


def register_untrained(name: str, *flags: str) -> None:
    preset = PRESETS["cpu-yes-no"]
    settings = ["--backend", "transformers", "--model", preset["base"], "--score", "logprobs"]
    processor = f"processor={json.dumps(preset['processor'])}"
    viver("model", "add", name, *settings, "--option", processor, *flags)


def untrained(scratch: Path) -> None:
    register_untrained("base")
    for wording in WORDINGS:
        (scratch / "wording.txt").write_text(wording)
        score = viver("evaluate", "test", "--model", "base", "--template", scratch / "wording.txt")
        viver("run", "export", score["run"], scratch / "replies.json")
        rows = [(row["score"], row["answer"]) for row in json.loads((scratch / "replies.json").read_text())]
        figures = f"{score['overall']:.3f}, fitted {at_best_threshold(rows):.3f}, AUC {score['auc']:.3f}"
        print(f"Untrained: {figures}  {wording}", flush=True)


def main(seeds: list[int]) -> None:
    with new_home() as scratch:
        make_release("test", seed=1, pairs=TEST_PAIRS)
        for label, control in ("DAPO", False), ("Shuffled labels", True):
            lasts = [train(seed, control, CONFIG, test_on='["test"]')["tests"][-1] for seed in seeds]
            for name in "accuracy", "auc":
                scores = [last[name] for last in lasts]
                print(f"{label}, {name}:", *(f"{each:.3f}" for each in scores), f"mean {fmean(scores):.3f}")
        untrained(scratch)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    main(**vars(parser.parse_args()))
