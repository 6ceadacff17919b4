"""Finding generators: Viver's own, and those that other packages list under `viver.generators`."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from annotation import tasks
from annotation.tasks import Task
from pipelines.generators.interface import Generator
from viver.errors import NotFound, ViverError, did_you_mean

GROUP = "viver.generators"
_OWN = {
    "object": "objects:Objects",
    "abstract-patterns": "patterns:Patterns",
    "spatial": "spatial:Spatial",
    "dynamic-physics": "physics:Physics",
    "bounding-box": "bounding_box:BoundingBox",
    "pointing": "pointing:Pointing",
    "counting": "counting:Counting",
    "maze": "maze:Maze",
    "frozenlake": "frozenlake:FrozenLake",
    "robotics": "robotics:Robotics",
    "gui": "gui:Gui",
    "charts": "charts:Charts",
    "latex": "latex:Latex",
    "shapes": "shapes:Shapes",
}


@cache
def _points() -> dict[str, EntryPoint]:
    own = {name: EntryPoint(name, f"pipelines.generators.{place}", GROUP) for name, place in _OWN.items()}
    return own | {point.name: point for point in entry_points(group=GROUP) if point.name not in own}


def names() -> list[str]:
    return list(_points())


@cache
def find(name: str) -> Generator:
    if name not in _points():
        hint = did_you_mean(name.lower(), names()) or f" The generators are: {', '.join(names())}."
        if name in tasks.TASKS:
            raise NotFound(f'No program makes samples of the task "{name}".{hint}')
        raise NotFound(f"There is no generator called {name[:60]!r}.{hint}")
    try:
        generator: Generator = _points()[name].load()()
        task_of(generator)
    except Exception as error:  # another package's fault must not take the others down
        raise ViverError(f'The generator "{name}" cannot be loaded: {error}') from error
    return generator


def task_of(generator: Generator) -> Task:
    """The task as the generator defines it. It needs no database, which processes that draw lack."""
    if isinstance(generator.task, str):
        try:
            return tasks.find(generator.task)
        except ViverError as error:
            raise ViverError(f"{error} For any other task, set `task = Task.own(...)`.") from None
    return tasks.TASKS.get(generator.task.slug) or Task.own(**generator.task.describe())
