from annotation.cli import team  # noqa: F401  (adds its commands to `dataset`)
from annotation.cli.datasets import dataset
from annotation.cli.queues import queue
from annotation.cli.samples import sample

commands = [dataset, sample, queue]
