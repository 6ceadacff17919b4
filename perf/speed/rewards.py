"""Rewards through `POST /reward` and through `viver reward serve`, while people vote.

The images are PNGs of 512², as trainers send them, and the model is a test server. The CPU time is that of
all of Viver's processes and of Postgres. The callers and the test server are left out of it.
"""

import base64
import io
import json
import os
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import httpx2
import psutil
from PIL import Image

from perf.evaluate import test_server
from perf.files import camera_jpegs
from perf.harness import VIVER, cpu_seconds
from perf.speed.lab import Lab, Site, p95
from perf.speed.votes import Voter
from tests.support.chat_server import MODEL

DATABASE = "small"
CONCURRENCY = 32
LATENCY = 1.0
CALLERS = 8  # as a trainer has one for each GPU
BATCH = 16
TIMED = 1280
LONG_RUN = 20_000
VOTE_PACE = 0.2


@dataclass
class Way:
    name: str
    pid: int
    client: httpx2.Client
    path: str
    body: bytes

    def ask(self, _: object) -> None:
        reply = self.client.post(self.path, content=self.body, headers={"Content-Type": "application/json"})
        rewards = reply.raise_for_status().json()["rewards"]
        assert len(rewards) == BATCH and None not in rewards

    def score(self, images: int) -> None:
        with ThreadPoolExecutor(CALLERS) as pool:
            list(pool.map(self.ask, range(images // BATCH)))


def _pictures() -> list[str]:
    encoded = []
    for jpeg in camera_jpegs(BATCH, (512, 512)):
        file = io.BytesIO()
        Image.open(io.BytesIO(jpeg)).save(file, "PNG")
        encoded.append(base64.b64encode(file.getvalue()).decode())
    return encoded


def _environment(lab: Lab) -> dict[str, str]:
    return os.environ | {"VIVER_HOME": str(lab.folder / DATABASE), "DATABASE_URL": lab.url(DATABASE)}


@contextmanager
def _both_ways(lab: Lab, site: Site, model: str, latency: float) -> Iterator[list[Way]]:
    environment = _environment(lab)
    pictures = _pictures()
    prompts = [f"A photograph of thing {number}." for number in range(BATCH)]
    items = [{"prompt": prompt, "images": [image]} for prompt, image in zip(prompts, pictures, strict=True)]
    with test_server(latency) as url:
        settings = ["--backend", "openai", "--model", MODEL, "--base-url", url]
        add_model = [VIVER, "model", "add", model, *settings, "--concurrency", str(CONCURRENCY)]
        subprocess.check_output(add_model, env=environment)
        add_user = [VIVER, "user", "add", f"trainer-{model}", "--admin", "--json"]
        token = json.loads(subprocess.check_output(add_user, env=environment))["users"][0]["token"]
        serve = [VIVER, "reward", "serve", "--model", model, "--port", "0", "--json"]
        with subprocess.Popen(serve, env=environment, stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                served = json.loads(server.stdout.readline())["url"]
                signed_in = {"Authorization": f"Bearer {token}"}
                yield [
                    Way(
                        "POST /reward",
                        site.pid,
                        httpx2.Client(base_url=site.url, headers=signed_in, timeout=300, trust_env=False),
                        "/api/v1/reward",
                        json.dumps({"model": model, "items": items}).encode(),
                    ),
                    Way(
                        "reward serve",
                        server.pid,
                        httpx2.Client(base_url=served, timeout=300, trust_env=False),
                        "/compute",
                        json.dumps({"prompt": prompts, "image": pictures}).encode(),
                    ),
                ]
            finally:
                server.terminate()


def _vote_times(voters: list[Voter], work: Callable[[], None]) -> list[float]:
    """The milliseconds of each vote that is cast while `work` runs."""
    done = threading.Event()
    times = []

    def vote() -> None:
        for voter in cycle(voters):
            if done.wait(VOTE_PACE):
                return
            started = time.perf_counter()
            voter.vote()
            times.append(1000 * (time.perf_counter() - started))

    with ThreadPoolExecutor(1) as pool:
        voting = pool.submit(vote)
        try:
            work()
        finally:
            done.set()
        voting.result()
    return times


def _time(lab: Lab, way: Way, voters: list[Voter]) -> None:
    """The votes come in a second round, so that their CPU time is not counted as the rewards'."""
    ideal = TIMED / CONCURRENCY * LATENCY
    way.score(CALLERS * BATCH)
    cpu = cpu_seconds(way.pid) + lab.postgres_seconds()
    started = time.monotonic()
    way.score(TIMED)
    seconds = time.monotonic() - started
    cpu = cpu_seconds(way.pid) + lab.postgres_seconds() - cpu
    started = time.monotonic()
    times = _vote_times(voters, lambda: way.score(TIMED))
    with_votes = time.monotonic() - started
    print(f"{way.name}: {seconds / ideal:.3f} times the ideal {ideal:.0f} s.")
    print(f"  {1000 * cpu / TIMED:.1f} ms of CPU an image.")
    print(f"  With {len(times)} votes: {with_votes / ideal:.3f} times. A vote's p95 is {p95(times):.0f} ms.")


def _memory(pid: int) -> int:
    top = psutil.Process(pid)
    return sum(process.memory_full_info().pss for process in (top, *top.children(recursive=True)))


def _disk(lab: Lab) -> int:
    files = (path for path in Path(lab.folder, DATABASE).rglob("*") if path.is_file())
    return sum(path.stat().st_size for path in files) + int(lab.sql("SELECT pg_database_size(%s)", DATABASE))


def _watch_growth(lab: Lab, way: Way) -> None:
    way.score(LONG_RUN // 10)
    disk = _disk(lab)
    memory = [_memory(way.pid)]
    for _ in range(5):
        way.score(LONG_RUN // 5)
        memory.append(_memory(way.pid))
    megabytes = ", ".join(f"{size / 1e6:.0f}" for size in memory)
    print(f"{way.name}, over {LONG_RUN:,}: the disk grew by {_disk(lab) - disk:,} bytes.")
    print(f"  Memory at the start and after each fifth: {megabytes} MB.")


def run(lab: Lab) -> None:
    with lab.site(DATABASE) as site:
        voters = [Voter(site.client(f"A{number}")) for number in range(5)]
        with _both_ways(lab, site, "slow", LATENCY) as ways:
            for way in ways:
                _time(lab, way, voters)


def run_long(lab: Lab) -> None:
    with lab.site(DATABASE) as site, _both_ways(lab, site, "quick", 0) as ways:
        for way in ways:
            _watch_growth(lab, way)
