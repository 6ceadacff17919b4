"""The client itself. docs/guides/python.md is its guide."""

import json
import os
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self
from urllib.parse import quote

from viver.client import functions
from viver.client import images as pictures
from viver.client.connection import ClientError, Connection
from viver.client.images import AnyImage
from viver.client.results import Job, Refinement, Reply, Rows, Sample, Score, Verdict, Vote

# One request for rewards stays within the server's limits.
MOST_REWARD_ITEMS = 256
MOST_REWARD_BYTES = 64 * 2**20


def _path(*parts: object) -> str:
    return "".join(f"/{quote(str(part), safe='')}" for part in parts)


class Client:
    """`url` and `token` default to VIVER_URL and VIVER_TOKEN. Every failure is a `ClientError`.

    A busy or restarting server is tried again for `patience` seconds. `progress` shows progress bars.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        patience: float = 120,
        progress: bool = True,
    ) -> None:
        token = token or os.environ.get("VIVER_TOKEN")
        if not token:
            raise ClientError("Give a token, or set VIVER_TOKEN. Your account page makes one.")
        url = url or os.environ.get("VIVER_URL") or "http://127.0.0.1:8000"
        self._connection = Connection(url, token, patience=patience)
        self.progress = progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._connection.close()

    # Any route, and jobs

    def request(self, method: str, path: str, /, **body: Any) -> Any:
        """Call a route under /api/v1. For GET, `body` is the query."""
        if method.upper() == "GET":
            return self._connection.call("GET", path, params=body or None)
        return self._connection.call(method.upper(), path, json=body)

    def start(self, path: str, /, **body: Any) -> Job:
        """Call a route that starts a job, such as `/generators/maze/jobs`."""
        return self.job(self.request("POST", path, **body)["job"])

    def job(self, job_id: int) -> Job:
        return Job(job_id, self._connection)

    def _result(self, job_id: int) -> dict[str, Any]:
        return self.job(job_id).wait(progress=self.progress)

    # Data

    def add_samples(
        self, dataset: str, samples: Iterable[Mapping[str, Any]], *, policy: str | None = None
    ) -> dict[str, Any]:
        """Add all of them or none. Each has `task`, `prompt` and `images`, and any other column of an import.

        A missing dataset is made with `policy`: by default consensus if a sample has no answer, and else
        solo, under which the samples are accepted at once.
        """
        with tempfile.TemporaryFile() as archive:
            rows = pictures.pack(samples, archive)
            if not rows:
                raise ClientError("There are no samples to add.")
            is_labelled = all(row.get("answer") is not None for row in rows)
            settings = self._dataset(dataset, policy or ("solo" if is_labelled else "consensus"))
            stage = {"stage": "evaluation"} if settings["policy"] == "solo" else {}
            files = {"file": ("samples.zip", archive)}
            started = self._connection.call(
                "POST", _path("datasets", dataset, "import"), data=stage, files=files
            )
        return self._result(started["job"])

    def _dataset(self, slug: str, policy: str) -> Any:
        try:
            return self.request("GET", _path("datasets", slug))
        except ClientError as error:
            if error.status != 404:
                raise
        return self.request("POST", "/datasets", slug=slug, policy=policy)

    def freeze(self, name: str, *datasets: str, **filters: Any) -> dict[str, Any]:
        """Make a release of the datasets' accepted samples."""
        return dict(self.request("POST", "/releases", name=name, datasets=datasets, **filters))

    def release(self, name: str) -> Rows[Sample]:
        """A release's samples. Whoever reads them can no longer vote on them."""
        rows = self._connection.listed(_path("releases", name, "samples"), "samples")
        return Rows(Sample.of(row, image_urls=row["images"], connection=self._connection) for row in rows)

    def votes(self, dataset: str) -> Rows[Vote]:
        """The votes that count. Whoever reads them can no longer vote on their samples."""
        path = _path("datasets", dataset, "votes", "export")
        lines = self._connection.send("GET", path, params={"format": "jsonl"}).content.splitlines()
        return Rows(Vote.of(json.loads(line)) for line in lines)

    def replies(self, run: int | Score) -> Rows[Reply]:
        rows = self._connection.listed(
            _path("runs", run.run if isinstance(run, Score) else run, "replies"), "replies"
        )
        return Rows(Reply.of(row["sample"] | row, raw=row) for row in rows)

    # Verifiers

    def evaluate(
        self,
        release: str,
        verifier: str | functions.Verifier,
        *,
        name: str = "",
        new: bool = False,
        **options: Any,
    ) -> Score:
        """Score a registered model, or a function of a `Sample`, on a release.

        The same call again continues an unfinished run, unless `new`. `options` are those of a model's run,
        such as `limit` or `template`.
        """
        path = _path("releases", release)
        if isinstance(verifier, str):
            run = self.request("POST", f"{path}/runs", model=verifier, new=new, **options)
            return Score.of_run(self._result(run["job"]))
        if options:
            raise TypeError(f"{', '.join(options)} applies only to a registered model.")
        name = name or getattr(verifier, "__name__", type(verifier).__name__)
        samples = self.release(release)
        return functions.evaluate(
            self._connection, path, samples, verifier, name=name, fresh=new, progress=self.progress
        )

    def _upload(self, image: AnyImage) -> str:
        return str(
            self._connection.call("POST", "/images", files={"file": ("image", pictures.file_of(image))})["id"]
        )

    def verify(
        self,
        model: str,
        prompt: str,
        images: AnyImage | Sequence[AnyImage],
        *,
        checklist: Sequence[str] = (),
        initial: AnyImage | None = None,
        reference: AnyImage | None = None,
    ) -> Verdict:
        """One verdict with its explanation. With `initial`, the prompt is an edit to that image."""
        reply = self.request(
            "POST",
            "/verify",
            model=model,
            prompt=prompt,
            images=[self._upload(image) for image in pictures.as_list(images)],
            checklist=list(checklist),
            initial_image=None if initial is None else self._upload(initial),
            reference_image=None if reference is None else self._upload(reference),
        )
        return Verdict.of(reply if "answer" in reply else self._result(reply["job"]))

    def reward(
        self,
        model: str,
        prompts: str | Sequence[str],
        images: Sequence[AnyImage | Sequence[AnyImage]],
        *,
        initial: Sequence[AnyImage] | None = None,
        on_failure: float | None = None,
        step: int | None = None,
        keep: float = 0,
        dataset: str = "",
    ) -> list[float | None]:
        """A reward for each image. One whose verdict failed gets `on_failure`, with a warning.

        One prompt stands for all. With `keep`, that share is kept in `dataset` for people, under `step`.
        """
        prompts = [prompts for _ in images] if isinstance(prompts, str) else prompts
        if len(prompts) != len(images) or (initial is not None and len(initial) != len(images)):
            raise ValueError(
                f"There are {len(images)} images. Give as many prompts, and initial images if any."
            )
        options = {
            "model": model,
            "step": step if step is None else int(step),
            "keep": keep,
            "dataset": dataset,
        }
        rewards = []
        for items in _reward_requests(prompts, images, initial):
            reply = self.request("POST", "/reward", items=items, **options)
            if warning := reply["basis"]["warning"]:
                warnings.warn(f"{warning} {next(filter(None, reply['problems']), '')}", stacklevel=2)
            if "note" in reply:
                warnings.warn(reply["note"], stacklevel=2)
            rewards += [on_failure if reward is None else reward for reward in reply["rewards"]]
        return rewards

    def refine(
        self, prompt: str, *, verifier: str, image: AnyImage | None = None, **options: Any
    ) -> Refinement:
        """Edit `image`, or a `generator`'s, until the verifier passes it. `options` are `viver refine`'s."""
        if image is not None:
            options["image"] = self._upload(image)
        started = self.request("POST", "/refine", prompt=prompt, verifier=verifier, **options)
        return Refinement.of(self._result(started["job"]), connection=self._connection)

    def rank(
        self,
        dataset: str,
        *,
        by: str,
        model: str = "",
        scores: Mapping[str, float] | None = None,
        **options: Any,
    ) -> dict[str, Any]:
        """Rank a dataset's image models, as `viver rank` does, by a `model` or by `scores` for each id."""
        path = _path("datasets", dataset, "rankings")
        if scores is None:
            started = self.request("POST", path, by=by, model=model, **options)
            self._result(started["job"])
            return dict(self.request("GET", _path("rankings", started["id"])))
        if model:
            raise TypeError("Give a model or scores, not both.")
        rows = json.dumps([{"id": key, "score": float(score)} for key, score in scores.items()])
        files = {"scores": ("scores.json", rows.encode())}
        return dict(self._connection.call("POST", f"{path}/upload", data={"by": by, **options}, files=files))


def _reward_requests(
    prompts: Sequence[str],
    images: Sequence[AnyImage | Sequence[AnyImage]],
    initial: Sequence[AnyImage] | None,
) -> Iterator[list[dict[str, Any]]]:
    items: list[dict[str, Any]] = []
    size = 0
    for place, (prompt, shown) in enumerate(zip(prompts, images, strict=True)):
        encoded = [pictures.in_base64(image) for image in pictures.as_list(shown)]
        before = None if initial is None else pictures.in_base64(initial[place])
        item_size = sum(map(len, encoded)) + len(before or "")
        if items and (len(items) == MOST_REWARD_ITEMS or size + item_size > MOST_REWARD_BYTES):
            yield items
            items = []
            size = 0
        items.append({"prompt": prompt, "images": encoded, "initial_image": before})
        size += item_size
    if items:
        yield items
