"""Whether each registered model could be asked now. No model is called, so it costs nothing."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import httpx2

from inference.backends.server import key_variable
from inference.models import Model
from inference.spec import Spec
from viver.jobs import control
from viver.models import Worker
from viver.ops.doctor_report import Finding

WAIT_SECONDS = 3
SERVERS_AT_ONCE = 16


def _lacking(spec: Spec) -> tuple[str, str] | None:
    """What this process lacks to ask the model, and the fix."""
    if not spec.is_local:
        variable = key_variable(spec)
        if variable and not os.environ.get(variable, "").strip():
            return f"{variable} is not set", f"Put the key in {variable} there, and restart it."
        return None
    if not (find_spec("torch") and find_spec(spec.backend)):
        extra = "vllm" if spec.backend == "vllm" else "local"
        return f"{spec.backend} is not installed", f"In Viver's source folder there: pip install '.[{extra}]'"
    if Path(spec.model).is_absolute() and not Path(spec.model).exists():
        return f"{spec.model} is missing", "Copy the folder to the same path there."
    return None


def worker_facts() -> dict[str, Any]:
    return {"lacks": {model.name: _lacking(model.spec) for model in Model.objects.all()}}


def _connection_error(spec: Spec) -> str:
    """Why the model's server does not answer, if it does not. No key is sent, so a refusal is an answer."""
    if not spec.base_url:
        return ""
    address = spec.base_url.partition("?")[0].rstrip("/")
    try:
        httpx2.get(f"{address}/models", timeout=WAIT_SECONDS)
    except httpx2.RequestError as error:
        return str(error).rstrip(".") or type(error).__name__
    return ""


def _lacks_by_place(model: Model, workers: list[Worker]) -> dict[str, tuple[str, str]]:
    """What each worker of the model's queue lacks. If there is no such worker, what this process lacks."""
    places = {}
    for worker in workers:
        if model.spec.queue in worker.queues:
            places[f"on {worker.name}"] = worker.facts.get("lacks", {}).get(model.name)
    if not places:
        places["here"] = _lacking(model.spec)
    return {place: lack for place, lack in places.items() if lack}


def cannot_run(models: Iterable[Model]) -> dict[str, str]:
    """By name, why a model lacks something wherever it would be asked, with the fix. It calls no server."""
    workers = list(control.live_workers())
    reasons = {}
    for model in models:
        lacks = _lacks_by_place(model, workers)
        places = sum(model.spec.queue in worker.queues for worker in workers)
        if len(lacks) >= max(places, 1):
            what, fix = next(iter(lacks.values()))
            reasons[model.name] = f"{what} where jobs run. {fix}"
    return reasons


def findings() -> Iterator[Finding]:
    models = list(Model.objects.all())
    workers = list(control.live_workers())
    with ThreadPoolExecutor(SERVERS_AT_ONCE) as pool:
        errors = list(pool.map(_connection_error, [model.spec for model in models]))
    for model, error in zip(models, errors, strict=True):
        spec = model.spec
        lacks = _lacks_by_place(model, workers)
        for place, (what, fix) in lacks.items():
            yield Finding("models", "problem", f"{model}: {what} {place}.", fix)
        if error:
            fix = f"Start its server, or correct it with `viver model set {model} --base-url URL`."
            yield Finding("models", "problem", f"{model}: {spec.base_url} does not answer: {error}.", fix)
        elif not lacks:
            yield Finding("models", "ok", f"{model} has what it needs. `viver model check {model}` tries it.")
    if not models:
        yield Finding("models", "ok", "None is registered.")
