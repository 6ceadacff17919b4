"""Speed, memory and shortcuts of `viver generate`.

    python -m perf.generate [--pairs 500] [--difficulty medium] [--tasks maze ...] [--memory 1000 10000]

Each time is one whole command, start-up included, on a new home with its servers running.
Memory is the peak of the command and its drawing processes together.
"""

import argparse
import json
import subprocess
import time
from contextlib import suppress
from typing import Any

import psutil

from benchmark.shortcuts.probes import PROBES
from perf.harness import VIVER, new_home
from pipelines import generators


def run(*arguments: object) -> tuple[Any, float, float]:
    """The command's result, its seconds and its megabytes."""
    started = time.perf_counter()
    peak = 0
    command = [VIVER, *map(str, arguments), "--json"]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        while True:
            with suppress(psutil.Error):
                peak = max(peak, sum(part.memory_info().rss for part in (process, *process.children())))
            with suppress(subprocess.TimeoutExpired):
                printed = process.communicate(timeout=0.2)[0]
                return json.loads(printed), time.perf_counter() - started, peak / 2**20


def main(tasks: list[str], pairs: int, difficulty: str, memory: list[int]) -> None:
    with new_home():
        print(f"{'':<18}{'pairs/s':>8}{'repeats':>8}", *(f"{name:>7}" for name in PROBES))
        for task in tasks:
            made, seconds, _ = run(
                "generate", task, "--pairs", pairs, "--difficulty", difficulty, "--dataset", task
            )
            (row,) = run("shortcuts", task)[0]["tasks"]
            scores = (f"{row['probes'][name]['score']:7.1%}" for name in PROBES)
            print(
                f"{task:<18}{pairs / seconds:8.1f}{made['repeats'] + row['repeats']:8}", *scores, flush=True
            )
        for count in memory:
            _, seconds, megabytes = run("generate", "maze", "--pairs", count, "--dataset", f"maze-{count}")
            print(f"{count:,} maze pairs: {count / seconds:.1f} a second, {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=500)
    parser.add_argument("--difficulty", default="medium")
    parser.add_argument("--tasks", nargs="*", default=generators.names())
    parser.add_argument("--memory", type=int, nargs="*", default=[1_000, 10_000])
    main(**vars(parser.parse_args()))
