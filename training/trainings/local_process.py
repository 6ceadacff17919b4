"""Running the engine as a child process, whose end frees the device."""

import fcntl
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from inference.backends import local
from training.config import Config
from training.data import gathering
from training.data.gathering import TrainingData
from training.models import Training
from training.trainings import needs
from training.trainings.engine_folder import Folder
from training.trainings.recording import LOG_TAIL, Recorder
from viver.errors import JobFailure, TryLater
from viver.home import Home
from viver.images import image_store

PACKAGES = ("torch", "torchvision", "transformers", "trl", "peft")
POLL_SECONDS = 0.5
# Without these, glibc hands each large tensor back to the kernel, which costs a fifth of a CPU step.
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(2**30), "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1)}


def command(folder: Folder, config: Config) -> list[str]:
    launcher = []
    if config.processes > 1 or config.shard:
        launcher = ["-m", "torch.distributed.run", "--standalone", f"--nproc-per-node={config.processes}"]
    return [sys.executable, *launcher, "-m", "training.engine", str(folder.path)]


def estimate(config: Config) -> needs.NeedsJson:
    local.require(PACKAGES, "train", "Training")
    from training.engine import sizing

    return needs.estimate(config, sizing.shape_of(config, gathering.usual_images(config)), sizing.devices())


def _folder_of(training: Training, trainings: Path) -> Folder:
    """Version 0.2 named a folder by the training's number. One with another plan in it is not its own."""
    if not training.folder:
        numbered = Folder(trainings / str(training.pk))
        if training.data and numbered.plan.exists() and numbered.read_plan()[0] == training.config:
            return numbered
        training.choose_folder()
    return Folder(trainings / training.folder)


class LocalEngine:
    def __init__(
        self,
        training: Training,
        gather: Callable[[], TrainingData],
        recorder: Recorder,
        closed: threading.Event,
    ) -> None:
        self.training = training
        self.gather = gather
        self.recorder = recorder
        self.home = Home.current().path
        self.folder = _folder_of(training, self.home / "training")
        self.closed = closed  # the job's, which may be set before there is an engine
        self.child: subprocess.Popen[bytes] | None = None

    def run(self) -> Path:
        """Gives the model's folder."""
        local.require(PACKAGES, "train", "Training")
        self.folder.images.mkdir(parents=True, exist_ok=True)
        with (self.folder.path / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # the child holds it too, so two engines never share the folder
            if not self.folder.plan.exists():
                self._prepare()
            events, offset = self.folder.told(0)
            for event in events:
                self.recorder.event(**event)
            if not any(event["kind"] == "done" for event in events):
                self._follow(self._start_child(lock.fileno()), offset)
            shutil.rmtree(self.folder.images, ignore_errors=True)
            shutil.rmtree(self.folder.checkpoints, ignore_errors=True)
        return self.folder.model

    def _prepare(self) -> None:
        config = self.training.config
        needed = estimate(config)
        self.recorder.event("facts", estimate=needed)
        if needed["refusal"]:
            raise JobFailure(needed["refusal"])
        train, held, _ = self.gather()
        for digest in {image for example in (*train, *held) for image in example.images}:
            self.folder.image(digest).write_bytes(image_store.plain_file(digest))
        planned = config.model_copy(update={"vllm_memory": needed["vllm_memory"]})
        self.folder.write_plan(planned, train, held, self.home / "cache" / "vision")

    def _start_child(self, lock: int) -> subprocess.Popen[bytes]:
        if self.closed.is_set():
            raise TryLater("The training was stopped.")
        local.unload()
        with self.folder.log.open("ab") as log:
            self.child = subprocess.Popen(
                command(self.folder, self.training.config),
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                cwd=self.folder.path,
                env=ALLOCATOR | dict(os.environ) | {"PYTHONUNBUFFERED": "1"},
                pass_fds=[lock],
                start_new_session=True,
            )
        return self.child

    def _follow(self, child: subprocess.Popen[bytes], offset: int) -> None:
        """Record the child's events and log until it ends, and raise an error if it failed."""
        error = ""
        status = None
        try:
            while status is None and not self.closed.wait(POLL_SECONDS):
                status = child.poll()
                events, offset = self.folder.told(offset)
                for event in events:
                    error = event.get("error", error)
                    self.recorder.event(**event)
                self.recorder.log(self._output())
        finally:
            self._end_child()
        if error:
            raise JobFailure(error)
        if status == -signal.SIGKILL or status is None:
            advice = self.training.config.memory_advice()
            raise TryLater(f"The engine was killed, as happens when memory runs out. {advice}")
        if status:
            raise JobFailure(
                f"The engine stopped with status {status}. Its log ends: {self._output()[-600:]}"
            )

    def _output(self) -> str:
        with self.folder.log.open("rb") as log:
            log.seek(max(0, self.folder.log.stat().st_size - LOG_TAIL))
            return log.read().decode(errors="replace")

    def _end_child(self) -> None:
        child = self.child
        if child and child.stdin:
            # Closing the pipe also ends the processes that a launcher put in groups of their own.
            child.stdin.close()
            with suppress(ProcessLookupError):
                if child.poll() is None:
                    os.killpg(child.pid, signal.SIGKILL)
            child.wait()

    def close(self) -> None:
        self._end_child()
