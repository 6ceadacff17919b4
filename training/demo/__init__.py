"""The demo's trainings: the curves of two real runs, from `perf.train_objects`."""

import json
from pathlib import Path

from training.config import Config
from training.jobs import Train
from training.models import Point, Training
from viver.ops import demo_setup

RECORDED = "These curves were recorded from a real run on a CPU. Its weights and samples are not in the demo."
CONTROL = "It is a control, whose labels were shuffled."


def populate() -> None:
    for run in json.loads(Path(__file__).with_name("curves.json").read_text(encoding="utf-8")):
        config = Config.of(run["settings"])
        job = demo_setup.recorded_job(Train, {}, f"Train {config.name}")
        words = f"{CONTROL} {RECORDED}" if config.shuffle_labels else RECORDED
        training = Training.objects.create(job=job, settings=config.model_dump(), facts={"recorded": words})
        for kind in "step", "test":
            for figures in run[f"{kind}s"]:
                Point.objects.create(training=training, kind=kind, step=figures.pop("step"), figures=figures)
        job.total = config.steps
        demo_setup.finish(job, training.get_absolute_url(), {"model": None, "training": training.pk})
