"""Viver's speed for the people who use it, beside Label Studio's.

    python -m perf.speed [votes keys crowd pages files start rewards growth] [--folder DIR]

It needs the `dev` extra and Chromium, and installs Label Studio in an environment of its own.
With `--folder`, that environment and the made-up datasets are kept for the next run.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

from perf import files
from perf.speed import crowd, keys, pages, rewards, start, votes
from perf.speed.lab import Lab


def transfer(lab: Lab) -> None:
    for samples in (3594, 36000):
        files.run(samples, (64, 48))
    files.run(3594, (640, 480))


PARTS: dict[str, Callable[[Lab], None]] = {
    "votes": votes.run,
    "keys": keys.run,
    "crowd": crowd.run,
    "pages": pages.run,
    "files": transfer,
    "start": start.run,
    "rewards": rewards.run,
    "growth": rewards.run_long,
}

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("parts", nargs="*", default=[*PARTS])
parser.add_argument("--folder", type=Path)
options = parser.parse_args()
if unknown := set(options.parts) - set(PARTS):
    parser.error(f"no such part: {', '.join(unknown)}")
with tempfile.TemporaryDirectory() as scratch, Lab((options.folder or Path(scratch)).absolute()) as lab:
    for part in options.parts:
        print(f"\n== {part}", flush=True)
        PARTS[part](lab)
