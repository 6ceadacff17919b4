"""The folder through which a job and its engine talk. It is all that a resumed run needs."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from training.config import Config
from training.data.examples import Example


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.images = path / "images"
        self.checkpoints = path / "checkpoints"
        self.model = path / "model"
        self.events = path / "events.jsonl"
        self.log = path / "log.txt"
        self.plan = path / "plan.json"

    def write_plan(
        self, config: Config, train: Iterable[Example], held: Iterable[Example], cache: Path
    ) -> None:
        plan = {"config": config.model_dump(), "train": list(train), "held": list(held), "cache": str(cache)}
        self.plan.with_suffix(".part").write_text(json.dumps(plan))
        self.plan.with_suffix(".part").replace(self.plan)

    def read_plan(self) -> tuple[Config, list[Example], list[Example], Path]:
        plan = json.loads(self.plan.read_text())
        train = [Example(*row) for row in plan["train"]]
        held = [Example(*row) for row in plan["held"]]
        return Config.stored(plan["config"]), train, held, Path(plan["cache"])

    def image(self, digest: str) -> Path:
        return self.images / f"{digest}.png"  # or a JPEG: its readers go by the contents

    def write_event(self, kind: str, **facts: Any) -> None:
        line = json.dumps({"kind": kind, **facts})
        with self.events.open("a") as file:
            file.write(f"\n{line}\n")  # The first newline ends any half line that a kill has left.

    def told(self, offset: int) -> tuple[list[dict[str, Any]], int]:
        """The whole events after the byte `offset`, and the offset at which to read next."""
        events = []
        with self.events.open("a+b") as file:
            file.seek(offset)
            for line in file:
                if not line.endswith(b"\n"):  # The engine is still writing it.
                    break
                offset += len(line)
                try:
                    events.append(json.loads(line))
                except ValueError:
                    continue
        return events, offset

    def mark_whole(self, checkpoint: str) -> None:
        """Older checkpoints are deleted only now, so a kill in the middle of a save loses nothing."""
        (self.checkpoints / checkpoint / "whole").touch()
        for other in self.checkpoints.glob("checkpoint-*"):
            if other.name != checkpoint:
                shutil.rmtree(other)

    def checkpoint(self) -> Path | None:
        """The latest checkpoint that was saved in full."""
        whole = (mark.parent for mark in self.checkpoints.glob("checkpoint-*/whole"))
        return max(whole, key=lambda path: int(path.name.partition("-")[2]), default=None)
