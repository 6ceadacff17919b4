"""The base of every job that calls models."""

from collections.abc import Iterable
from typing import Any

from inference import registry
from inference.calling import costs, researchers, roles
from inference.calling.caller import Callers
from inference.models import Model
from inference.spec import Spec
from viver.figures import Basis
from viver.jobs import JobKind
from viver.jobs.lanes import SLOTS, Lane
from viver.models import Job, User

MOST_INTERACTIVE_JOBS = 32  # of one model on one worker, as each polls the database


class ModelJob(JobKind):
    """Call models through `self.callers`, and each call counts against the budget and the payer's cap."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.callers = Callers()

    @classmethod
    def lane(cls, job: Job) -> Lane:
        """Jobs take turns only with those that ask the same servers, so a slow model holds up no other."""
        specs = cls.specs_of(job)
        if not specs or any(spec.is_local for spec in specs):
            return super().lane(job)
        name = str(sorted({spec.endpoint for spec in specs}))
        if cls.interactive:
            return Lane(f"{name}, interactive", min(MOST_INTERACTIVE_JOBS, *(spec.threads for spec in specs)))
        return Lane(name, SLOTS["cpu"])

    @classmethod
    def specs_of(cls, job: Job) -> list[Spec]:
        """The models of a job that has not been loaded. Override it unless its params hold them."""
        if "specs" in job.params:
            return list(roles.specs(job.params).values())
        return [Spec.of(job.params["spec"])] if job.params.get("spec") else []

    @classmethod
    def params_to_resume(cls, job: Job) -> dict[str, Any]:
        """A model whose address or key has been corrected is reached in the new way."""
        if "names" not in job.params:
            return super().params_to_resume(job)
        specs = {
            role: registry.as_reached_now(job.params["names"][role], spec).model_dump()
            for role, spec in roles.specs(job.params).items()
        }
        return {**job.params, "specs": specs}

    @classmethod
    def may_be_resumed_by(cls, person: User) -> bool:
        return person.may_research

    def failure(self, result: dict[str, Any]) -> str:
        """A job that achieved nothing has failed. The `basis` in its result says what it achieved."""
        failure = super().failure(result)
        if not failure and "basis" in result and Basis.from_json(result["basis"]).is_all_lacking:
            return f"Nothing came of it. {result['basis']['warning']} Try the model on its page."
        return failure

    def pace_by(self, spec: Spec) -> None:
        """Keep as many items in flight as this model takes, over all workers."""
        self.threads = spec.threads
        self.batch_size = spec.batch_size
        self.limit = spec.limit

    def pace_by_roles(self) -> None:
        """Like `pace_by`, for a job whose params come from `roles`. The most concurrent model sets the pace.

        All workers share the servers, but each has local models of its own.
        """
        self.threads = roles.threads(self.job)
        self.limit = None if self.job.queue == "gpu" else self.threads

    def take_cost(self) -> float:
        return self.callers.take_cost()

    def specs_called(self) -> list[Spec]:
        """The models that it will call. Override it unless `__init__` gets a caller for exactly those."""
        return self.callers.specs()

    def models_open_to(self, researcher: User) -> Iterable[Model]:
        return registry.usable(researcher)

    def costs_money(self) -> bool:
        return not all(costs.is_free(spec) for spec in self.specs_called())

    def refusal_for(self, researcher: User) -> str:
        allowed = {model.spec.endpoint for model in self.models_open_to(researcher)}
        for spec in self.specs_called():
            if spec.endpoint not in allowed:
                return (
                    f'{researcher} may not use the model "{_name_of(spec)}", or its address has changed. '
                    "Ask an admin to allow it, or start again with another."
                )
            if researcher.spending_cap is not None and costs.assumed(spec) is None:
                return researchers.lacks_prices(researcher, _name_of(spec), spec)
        return ""

    def error_for_researcher(self, error: str) -> str:
        for spec in self.specs_called():
            error = researchers.without_address(error, spec)
        return error


def _name_of(spec: Spec) -> str:
    """The name under which the model is registered, or its id if it no longer is."""
    for model in Model.objects.all():
        if model.spec.endpoint == spec.endpoint:
            return model.name
    return registry.id_without_path(spec)
