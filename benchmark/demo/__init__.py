"""The demo's release and leaderboard. The replies are real models', from `perf.record_demo`."""

from pathlib import Path

from annotation import datasets
from annotation.demo import SLUG
from benchmark import releases
from benchmark.models import Run
from benchmark.runs import reply_exchange
from benchmark.scoring import reply_file
from inference import providers
from viver.ops import demo_setup

RELEASE = "demo-v1"
RECORDED_ON = "857210d807efd9873d225484e8dc07b2c3bbc11e164fd63db13968b08bef7225"  # the release's SHA-256
FOLDER = Path(__file__).parent
MODELS = {
    name: providers.SMALL_VERIFIER | {"model": f"HuggingFaceTB/{name}"}
    for name in ("SmolVLM-256M-Instruct", "SmolVLM-500M-Instruct")
}


def populate() -> None:
    admin = demo_setup.person("admin")
    release = releases.freeze(RELEASE, datasets.find(SLUG), by=admin, public=True, whole_pairs=True)
    for path in sorted(FOLDER.glob("*.json")):
        with path.open("rb") as file:
            lines = reply_file.read(file, path.name)
        settings = MODELS[path.stem]
        reply_exchange.upload(
            release, lines, name=path.stem, settings=settings, origin=Run.Origin.RECORDED, by=admin
        )
