"""The job. Each of its items is one stage, and most stages run an ordinary job of their own."""

import threading
from collections.abc import Iterable, Sequence
from typing import Any, cast

from django.db import transaction

from annotation import datasets
from benchmark import releases, runs
from benchmark.models import Release, Run
from benchmark.runs.experiments import Experiment
from inference import registry
from inference.models import Model
from training.config import Generate
from training.data import generating, overlaps
from training.improving import choosing, outcome, pools
from training.improving.outcome import ImprovementJson
from training.improving.recipe import Recipe
from training.models import Training
from viver import jobs
from viver.errors import JobFailure, TryLater, ViverError
from viver.jobs import Item, JobKind
from viver.jobs.runner import Runner
from viver.models import Job

FIRST_SEED = 10**9  # of generated pairs: far from the seeds that people choose for benchmarks


def stages(rounds: int) -> list[Item]:
    found = [("check", 0), ("score", 0)]
    for number in range(1, rounds + 1):
        found += [("choose", number), ("train", number), ("score", number)]
    found += [("test", 0), ("test", rounds)]
    return [Item(f"{stage} {number}", {"stage": stage, "round": number}) for stage, number in found]


class Improve(JobKind):
    name = "improve"

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.recipe = Recipe(**job.params["recipe"])
        self.stages = stages(self.recipe.rounds)
        self.closed = threading.Event()
        self.at_work = threading.Lock()

    def plan(self) -> Iterable[Item]:
        return self.stages[:1]

    def work(self, item: Item) -> ImprovementJson:
        so_far = cast(ImprovementJson, self.result_so_far()) or outcome.empty()
        do = {
            "check": self._check,
            "score": self._score,
            "choose": self._choose,
            "train": self._train,
            "test": self._test,
        }
        with self.at_work:
            if self.closed.is_set():
                raise TryLater("The improvement was stopped.")
            try:
                do[item.payload["stage"]](so_far, item.payload["round"])
            except ViverError as error:
                raise JobFailure(str(error)) from error
        return so_far

    def commit(self, finished: Sequence[tuple[Item, ImprovementJson]]) -> None:
        [(item, so_far)] = finished
        done = [stage.key for stage in self.stages].index(item.key) + 1
        self.add_items(self.stages[done : done + 1])
        self.report_progress(done, total=len(self.stages))
        self.report_result(dict(so_far))

    def close(self) -> None:
        """Wait for the stage in hand to stop, or it could pause a job that the next runner has resumed."""
        self.closed.set()
        with self.at_work:
            pass

    def _run(self, inner: Job) -> dict[str, Any]:
        """Work on another job here, and give its result."""
        if not inner.is_active:
            jobs.resume(inner, background=False)
        Runner(inner, foreground=True, stop=self.closed).run()
        if self.closed.is_set():
            jobs.stop(inner, Job.State.PAUSED)  # or a worker would take it up
        if inner.state == Job.State.PAUSED and not inner.error:  # by this runner, or by one that is leaving
            raise TryLater(f'Job {inner.pk}, "{inner.title}", was paused.')
        if inner.state != Job.State.SUCCEEDED:
            raise ViverError(f'Job {inner.pk}, "{inner.title}", is {inner.state}. {inner.error}'.strip())
        return dict(inner.result)

    def _evaluate(self, release: Release, model: str, experiment: Experiment | None = None) -> Run:
        run = runs.evaluate(release, model, experiment=experiment, by=self.job.created_by, background=False)
        assert run.job
        self._run(run.job)
        return runs.find(run.pk)

    def _working_name(self, what: str) -> str:
        return f"improve-{self.job.pk}-{what}"

    def _model_after(self, so_far: ImprovementJson, number: int) -> str:
        return so_far["rounds"][number - 1]["model"] if number else self.recipe.model

    def _sources(self) -> list[Release]:
        own = [self._working_name("datasets")] if self.recipe.datasets else []
        return [releases.find(name) for name in (*self.recipe.releases, *own)]

    def _check(self, so_far: ImprovementJson, number: int) -> None:
        dev, test = (overlaps.cases_of(releases.find(name)) for name in (self.recipe.dev, self.recipe.test))
        if shared := overlaps.shared_keys(test, dev, {}):
            raise ViverError(
                f"{len(shared):,} samples of `test` share an image with `dev`, which guides the training. "
                "Split the two by image."
            )
        name = self._working_name("datasets")
        if self.recipe.datasets and not Release.objects.filter(name=name).exists():
            with transaction.atomic():
                releases.freeze(name, *map(datasets.find, self.recipe.datasets))
                Release.objects.filter(name=name).update(archived=True)

    def _score(self, so_far: ImprovementJson, number: int) -> None:
        run = self._evaluate(releases.find(self.recipe.dev), self._model_after(so_far, number))
        so_far["dev_runs"].append(run.pk)
        if number:
            so_far["rounds"][-1] |= {"dev": run.score["overall"], "dev_run": run.pk}
        else:
            so_far["dev_before"] = run.score["overall"]

    def _choose(self, so_far: ImprovementJson, number: int) -> None:
        recipe = self.recipe
        sources = self._sources()
        makers = pools.generators_by_task(recipe.difficulty) if recipe.generate else {}
        available = {
            task for source in sources for task in source.entries.values_list("task", flat=True).distinct()
        }
        available |= makers.keys()
        accuracies = {
            task: each["accuracy"] for task, each in runs.find(so_far["dev_runs"][-1]).score["tasks"].items()
        }
        tasks = choosing.weak_tasks(accuracies, available, recipe.weak_tasks)
        if not tasks and number == 1:
            raise ViverError(
                "There is no data for any task that the model misses in `dev`. Give `releases` or `datasets`."
            )
        tasks = tasks or so_far["rounds"][-1]["tasks"]
        name = self._working_name(f"round-{number}")
        chosen = Release.objects.filter(name=name).first()
        if chosen is None:
            for task in sorted(makers.keys() & tasks):
                order = Generate(
                    generator=makers[task],
                    pairs=max(2, recipe.generate),
                    difficulty=recipe.difficulty,
                    seed=FIRST_SEED + number,
                )
                sources.append(generating.release_of(order, self.closed))
            kept_out = [releases.find(recipe.dev), releases.find(recipe.test)]
            candidates = pools.candidates(f"{name}-candidates", sources, tasks, kept_out, recipe.candidates)
            sampling = Experiment(repeats=recipe.tries, temperature=1)
            tried = self._evaluate(candidates, self._model_after(so_far, number - 1), sampling)
            with transaction.atomic():
                chosen = pools.chosen(name, tried, recipe.samples)
                runs.delete(tried)  # A release that has a run is guarded as a benchmark.
        mixed = chosen.entries.filter(meta__share_right__gt=0, meta__share_right__lt=1).count()
        so_far["rounds"].append(
            {"tasks": tasks, "release": name, "samples": chosen.size, "sometimes_right": mixed}
        )

    def _train(self, so_far: ImprovementJson, number: int) -> None:
        from training.trainings import starting  # It imports the module of jobs, which imports this one.

        this_round = so_far["rounds"][-1]
        training = Training.objects.filter(
            settings__releases=[this_round["release"]], settings__name=self.recipe.name_of(number)
        ).first()
        if training is None:
            start = registry.find_chat(self._model_after(so_far, number - 1)).spec
            config = self.recipe.config(number, start, releases=[this_round["release"]])
            if config.allow_overlap is not True:
                own = [source.name for source in self._sources() if not source.public]
                config = config.model_copy(update={"allow_overlap": [*config.exempt_releases, *own]})
            training = starting.start(config, by=self.job.created_by, background=False)
        this_round["training"] = training.pk
        this_round["model"] = self._run(training.job)["model"]

    def _test(self, so_far: ImprovementJson, number: int) -> None:
        """First of the model that it began with, and then of the round that did best on `dev`."""
        test = releases.find(self.recipe.test)
        if not number:
            so_far["test_runs"].append(self._evaluate(test, self.recipe.model).pk)
            return
        best = max(so_far["rounds"], key=lambda each: each["dev"])
        name = self._register(best["model"])
        after = self._evaluate(test, name)
        so_far["model"] = name
        outcome.add_test(so_far, runs.find(so_far["test_runs"][0]), after)
        so_far["test_runs"].append(after.pk)

    def _register(self, best: str) -> str:
        """The result's name. It is the round's own if another model has taken the wanted one meanwhile."""
        settings = registry.find(best).settings
        taken = Model.objects.filter(name__iexact=self.recipe.name).first()
        if taken is None:
            registry.add(self.recipe.name, settings)
        return best if taken and taken.settings["model"] != settings["model"] else self.recipe.name
