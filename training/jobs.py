"""The jobs of this app. A training has one item, and its progress counts steps."""

import threading
from collections.abc import Iterable, Sequence
from pathlib import Path

from inference import registry
from inference.models import Model
from training.config import Config
from training.data import gathering
from training.improving.job import Improve  # noqa: F401
from training.models import Training
from training.trainings import held_out_scores, local_process, model_card, needs
from training.trainings.local_process import LocalEngine
from training.trainings.recording import Recorder
from training.verl.cluster import VerlEngine
from viver.errors import JobFailure, ViverError
from viver.jobs import Item, JobKind
from viver.models import Job


class Train(JobKind):
    name = "train"
    max_attempts = 2

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.engine: LocalEngine | VerlEngine | None = None
        self.closed = threading.Event()

    def plan(self) -> Iterable[Item]:
        return [Item("train", {})]

    def work(self, item: Item) -> Path | None:
        """The trained model's folder, or None if the job only wrote files for verl."""
        training = Training.objects.get(job=self.job)
        recorder = Recorder(training, self.report_progress)

        def gather() -> gathering.TrainingData:
            recorder.event("phase", phase="Preparing the data")
            data = gathering.gather(
                training.config, test_all_tasks=training.study_id is not None, stop=self.closed
            )
            training.data = data.facts
            training.save(update_fields=["data"])
            return data

        if training.config.engine == "trl":
            self.engine = LocalEngine(training, gather, recorder, self.closed)
        else:
            self.engine = VerlEngine(training, gather, recorder, self.closed, self.state)
        try:
            folder = self.engine.run()
            if folder:
                (folder / "README.md").write_text(model_card.write(training), encoding="utf-8")
        except ViverError as error:
            raise JobFailure(str(error)) from error
        return folder

    def commit(self, finished: Sequence[tuple[Item, Path | None]]) -> None:
        [(_, folder)] = finished
        training = Training.objects.get(job=self.job)
        tests = training.curve("test")
        basis = held_out_scores.basis_of(tests[-1]) if tests else None
        if folder:
            self.report_progress(training.config.steps)
        else:
            self.report_progress(1, total=1)  # no step was trained
        self.report_result(
            {
                "model": _register(training, folder) if folder else None,
                "before": tests[0]["accuracy"] if tests else None,
                "after": tests[-1]["accuracy"] if tests else None,
                "basis": basis.as_json() if basis else None,
                "training": training.pk,
            }
        )

    def close(self) -> None:
        self.closed.set()
        if self.engine:
            self.engine.close()


class Estimate(JobKind):
    """What a training would need, worked out where its devices are. It loads no weights."""

    name = "estimate-training"
    max_attempts = 1

    def plan(self) -> Iterable[Item]:
        return [Item("estimate", {})]

    def work(self, item: Item) -> needs.NeedsJson:
        try:
            return local_process.estimate(Config.stored(self.job.params["settings"]))
        except ViverError as error:
            raise JobFailure(str(error)) from error

    def commit(self, finished: Sequence[tuple[Item, needs.NeedsJson]]) -> None:
        self.report_result(dict(finished[0][1]))


def _register(training: Training, folder: Path) -> str:
    """The new model's name. It ends in the training's number if the name was taken during the run."""
    name = training.config.name
    if Model.objects.filter(name__iexact=name).exists():
        name = f"{name}-{training.pk}"
    registry.add(name, training.config.spec(str(folder)).model_dump())
    return name
