"""Whether `examples/improve.toml` makes SmolVLM-256M better at finding objects in rendered scenes.

    python -m perf.improve

It needs the `train` extra.
"""

import json
import time
from pathlib import Path

from perf.harness import new_home
from perf.train import viver
from perf.train_objects import TEST_PAIRS, make_release, register_untrained

CONFIG = Path(__file__).parent.parent / "examples" / "improve.toml"
PAIRS_BY_RELEASE = {"test": TEST_PAIRS, "dev": 50, "pool": 200}


def main() -> None:
    with new_home():
        for seed, (name, pairs) in enumerate(PAIRS_BY_RELEASE.items(), start=1):
            make_release(name, seed, pairs)
        register_untrained("smolvlm", "--reply-style", "yes-no", "--template", "plain")
        started = time.monotonic()
        outcome = viver("improve", CONFIG)
        print(f"It took {(time.monotonic() - started) / 60:.0f} minutes.")
        print(json.dumps(outcome, indent=2))
        for label, run in zip(("before", "after"), outcome["test_runs"], strict=True):
            print(f"AUC {label}: {viver('run', 'show', run)['score']['auc']:.3f}")


if __name__ == "__main__":
    main()
