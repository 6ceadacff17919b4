"""A training whose engine is verl: its files as a download, or a job on a Ray cluster."""

import shlex
import shutil
import tempfile
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

from django.core.files import File
from django.core.files.storage import default_storage

from training.data.gathering import TrainingData
from training.models import Training
from training.trainings.recording import Recorder
from training.verl import ray
from viver import activity_log
from viver.errors import TryLater, ViverError
from viver.images import image_store
from viver.models import Job

POLL_SECONDS = 3.0
MAX_UNREACHABLE_SECONDS = 600


def download(training: Training) -> IO[bytes]:
    """Open the zip with the training's files for verl. It holds samples, so the activity log records this."""
    name = _archive(training)
    if not default_storage.exists(name):
        raise ViverError(
            f'Training {training.pk} has no files to download. They are made by engine = "verl" without ray.'
        )
    activity_log.record("training.export", f"training {training.pk}", str(training))
    return default_storage.open(name)


def left_running(training: Training) -> list[str]:
    """A warning if the training has stopped, and nothing shows that Ray's job has."""
    facts = training.facts
    if "ray_state" not in facts or training.job.is_active:
        return []
    name = facts["ray_job"]
    if facts["ray_state"] in ray.ENDED or facts.get("ray_stopped") == name:
        return []
    return [
        "Ray's job may still be running, because no worker could stop it. Resume this training to follow it, "
        f"or run: ray job stop --address {training.config.ray} {name}"
    ]


def _archive(training: Training) -> str:
    return f"training/{training.pk}.zip"


class VerlEngine:
    def __init__(
        self,
        training: Training,
        gather: Callable[[], TrainingData],
        recorder: Recorder,
        closed: threading.Event,
        job_state: Callable[[], Job.State],
    ) -> None:
        self.training = training
        self.config = training.config
        self.gather = gather
        self.recorder = recorder
        self.job_state = job_state
        self.ray = ray.Ray(self.config.ray)
        self.closed = closed

    def _new_name(self) -> str:
        return f"viver-{self.training.pk}-{uuid.uuid4().hex[:8]}"

    def run(self) -> Path | None:
        """Gives the model's folder, if a cluster trained one."""
        if not self.config.ray:
            self._pack()
            return None
        if "folder" not in self.training.facts:
            folder = Path(self.config.shared_folder, self._new_name())
            self._write(folder)
            self.recorder.event("facts", folder=str(folder))
        folder = Path(self.training.facts["folder"])
        state = self._follow(self._submit_or_join(folder))
        if state != "SUCCEEDED":
            raise ViverError(f"Ray's job has {state.lower()}. Its log ends: {self.training.log[-600:]}")
        model = folder / f"checkpoints/global_step_{self.config.steps}/actor/huggingface"
        if not (model / "config.json").exists():
            raise ViverError(f"Ray's job succeeded, but this worker sees no model in {model}.")
        return model

    def _write(self, folder: Path) -> None:
        from training.verl import export  # pyarrow is slow to load

        train, held, _ = self.gather()
        export.write(folder, self.config, train, held, image_store.plain_file)

    def _pack(self) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            self._write(Path(scratch, "files"))
            zip_path = Path(shutil.make_archive(f"{scratch}/all", "zip", f"{scratch}/files"))
            with zip_path.open("rb") as packed:
                default_storage.delete(_archive(self.training))
                default_storage.save(_archive(self.training), File(packed))

    def _submit_or_join(self, folder: Path) -> str:
        """The name of Ray's job. One that still runs is joined; a new one starts at verl's checkpoint."""
        if self.closed.is_set():
            raise TryLater("The training was stopped.")
        name: str = self.training.facts.get("ray_job", "")
        if not name or self.ray.state(name) in (None, "FAILED", "STOPPED"):
            name = self._new_name()
            self.recorder.event("facts", ray_job=name, ray_state="PENDING")
            self.ray.submit(name, shlex.join(["sh", str(folder / "run.sh")]))
        return name

    def _follow(self, name: str) -> str:
        """Record the figures and log of Ray's job until it ends, and give its last state."""
        read_up_to = 0
        answered_at = time.monotonic()
        while True:
            try:
                state = self.ray.state(name) or "FAILED"
                log = self.ray.log(name)
            except TryLater:
                if time.monotonic() - answered_at > MAX_UNREACHABLE_SECONDS:
                    raise
            else:
                answered_at = time.monotonic()
                end_of_whole_lines = log.rfind("\n") + 1
                for event in ray.events(log[read_up_to:end_of_whole_lines]):
                    self.recorder.event(**event)
                read_up_to = end_of_whole_lines
                self.recorder.event("phase", phase=f"On Ray: {state.lower()}", ray_state=state)
                self.recorder.log(log)
                if state in ray.ENDED:
                    return state
            if self.closed.wait(POLL_SECONDS):
                raise TryLater("The worker stopped.")

    def close(self) -> None:
        """Ray's job is stopped only if ours was cancelled. If the worker just stops, the cluster works on."""
        name = self.training.facts.get("ray_job")
        if name and self.job_state() == Job.State.CANCELLED:
            with suppress(TryLater, ViverError):  # `left_running` then says so
                self.ray.stop(name)
                self.recorder.event("facts", ray_stopped=name)
