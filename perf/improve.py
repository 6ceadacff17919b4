"""Whether `examples/improve.toml` makes SmolVLM-256M better at finding objects in rendered scenes.

    python -m perf.improve

It needs the `train` extra.
"""

import json
import time
from pathlib import Path

from perf.harness import new_home
from perf.train import viver
from training.presets import PRESETS

CONFIG = Path(__file__).parent.parent / "examples" / "improve.toml"
PAIRS_BY_RELEASE = {"test": 100, "dev": 50, "pool": 200}


def make_releases() -> None:
    for seed, (name, pairs) in enumerate(PAIRS_BY_RELEASE.items(), start=1):
        viver(
            "generate", "object", "--difficulty=easy", f"--seed={seed}", f"--pairs={pairs}", "--dataset", name
        )
        viver("release", "create", name, "--dataset", name)


def register_model() -> None:
    preset = PRESETS["cpu-yes-no"]
    weights = ["--backend", "transformers", "--model", preset["base"]]
    processor = ["--option", f"processor={json.dumps(preset['processor'])}"]
    wording = ["--reply-style", "yes-no", "--template", "plain", "--score", "logprobs"]
    viver("model", "add", "smolvlm", *weights, *processor, *wording)


def main() -> None:
    with new_home():
        make_releases()
        register_model()
        started = time.monotonic()
        outcome = viver("improve", CONFIG)
        print(f"It took {(time.monotonic() - started) / 60:.0f} minutes.")
        print(json.dumps(outcome, indent=2))
        for label, run in zip(("before", "after"), outcome["test_runs"], strict=True):
            print(f"AUC {label}: {viver('run', 'show', run)['score']['auc']:.3f}")


if __name__ == "__main__":
    main()
