"""This app's kinds of job, and the worker's side of rewards. Importing one registers it."""

from pipelines.cleaning.job import Clean
from pipelines.generation.job import Generate
from pipelines.generation.missed import GenerateMissed
from pipelines.rewards import relay
from pipelines.scaling.episodes.job import Play
from pipelines.scaling.refine.job import Refine
from pipelines.scaling.refine.repairs import Repair
from pipelines.scaling.suites.job import RunSuite
from pipelines.synthetic.job import Synthesize

__all__ = [
    "Clean",
    "Generate",
    "GenerateMissed",
    "Play",
    "Refine",
    "Repair",
    "RunSuite",
    "Synthesize",
    "relay",
]
