"""This app's commands."""

from pipelines.cleaning.cli import clean, unclean
from pipelines.generation.cli import generate, generator
from pipelines.rewards.cli import reward
from pipelines.scaling.episodes.cli import world
from pipelines.scaling.refine.cli import refine, refinement
from pipelines.scaling.suites.cli import suite
from pipelines.synthetic.cli import batch, synthesize

commands = [generate, generator, synthesize, clean, unclean, batch, refine, refinement, suite, world, reward]
