"""The web server and the worker, as children of `viver serve`."""

import gc
import os
import shutil
import signal
import sys
import threading
from collections.abc import Callable
from importlib import import_module
from typing import Any

import django
from gunicorn.app.base import BaseApplication

from viver.home import Home
from viver.web import turns


class WebServer(BaseApplication):
    def __init__(self, descriptor: str) -> None:
        self.descriptor = descriptor
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self.descriptor}",
            "workers": int(os.environ.get("VIVER_WEB_PROCESSES") or min(os.cpu_count() or 1, 4)),
            "threads": turns.THREADS,
            # Clients reuse a connection for 5 s. Closing it sooner now and then resets their request.
            "keepalive": 15,
            "preload_app": True,
            "graceful_timeout": 3,
            "loglevel": "warning",
            "control_socket_disable": True,
        }
        for name, value in options.items():
            if name in self.cfg.settings:
                self.cfg.set(name, value)

    def load(self) -> Callable[..., Any]:
        # Before Prometheus's client is imported: each web process keeps its counts in a file here.
        counts = Home.current().path / "run" / "metrics"
        shutil.rmtree(counts, ignore_errors=True)
        counts.mkdir()
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(counts)
        from viver.wsgi import application

        import_module("viver.web.root_urls")  # every view loads once, before the fork
        gc.freeze()
        gc.set_threshold(20_000)  # most of a request's objects are gone before any collection
        return turns.taking_turns(application)


def _stop_with_parent() -> None:
    os.read(0, 1)  # returns when `serve` closes the pipe, or dies
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    if sys.argv[1] == "web":
        WebServer(sys.argv[2]).run()
    else:
        django.setup()
        from viver.jobs import control, worker

        worker.serve(control.QUEUES)
