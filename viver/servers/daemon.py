"""A server process that outlives the command that started it."""

import signal
import subprocess
import threading
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path

import psutil

from viver.errors import ViverError
from viver.home import Home

START_SECONDS = 120  # crash recovery replays the log before Postgres answers
RETRY_SECONDS = 5  # a killed Postgres's children hold its shared memory for a moment


class Daemon(ABC):
    name: str

    def __init__(self, home: Home) -> None:
        self.home = home
        self.folder = home.path / self.name
        self.log = home.path / "logs" / f"{self.name}.log"
        self.pid_file = home.path / "run" / f"{self.name}.pid"

    @abstractmethod
    def prepare(self) -> list[str | Path]:
        """Make `folder` ready for a start, and give the command that starts the server."""

    @abstractmethod
    def answers(self) -> bool: ...

    def process(self) -> psutil.Process | None:
        # A process id alone proves nothing after a reboot, or in a copy of a running home.
        with suppress(OSError, ValueError, psutil.Error):
            process = psutil.Process(int(self.pid_file.read_text()))
            if process.name().startswith(self.name) and Path(process.cwd()) == self.folder.resolve():
                return process
        return None

    def start(self) -> None:
        began = time.monotonic()
        child = self._spawn()
        while not self.answers():
            waited = time.monotonic() - began
            died = child.returncode is not None
            if waited > (RETRY_SECONDS if died else START_SECONDS):
                tail = "\n".join(self.log.read_text(errors="replace").splitlines()[-4:])
                raise ViverError(f"{self.name} did not start. The end of {self.log}:\n{tail}")
            time.sleep(0.5 if died else 0.01)
            if died:
                child = self._spawn()

    def _spawn(self) -> subprocess.Popen[bytes]:
        command = self.prepare()
        with self.log.open("ab") as log:
            # Its own session, so that Ctrl-C in one command spares a server that others use.
            child = subprocess.Popen(
                command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                start_new_session=True,
            )  # fmt: skip
        self.pid_file.write_text(str(child.pid))
        threading.Thread(target=child.wait, daemon=True).start()
        return child

    def stop(self) -> None:
        if process := self.process():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGINT)
                # Not `process.wait()`: where nothing reaps orphans, that waits on a zombie for ever.
                while process.status() != psutil.STATUS_ZOMBIE:
                    time.sleep(0.01)
        self.pid_file.unlink(missing_ok=True)
