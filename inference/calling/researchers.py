"""What holds for a researcher who calls a model, inside a job or outside one."""

from inference.calling import costs
from inference.models import Model
from inference.spec import Spec
from viver.errors import NotAllowed
from viver.jobs import researcher_limits
from viver.models import User


def without_address(error: str, spec: Spec) -> str:
    """How a model is reached is for admins."""
    if address := spec.base_url.partition("?")[0]:
        error = error.replace(address, "[the model's server]")
    if spec.api_key_env:
        error = error.replace(spec.api_key_env, "[the key's variable]")
    return error


def error_for(user: User, spec: Spec, error: str) -> str:
    return error if user.is_admin else without_address(error, spec)


def lacks_prices(researcher: User, name: str, spec: Spec) -> str:
    """Why the model cannot be used under their spending cap, or ""."""
    if researcher.spending_cap is None or costs.assumed(spec) is not None:
        return ""
    return (
        f'The model "{name}" has no prices, so it cannot be used under the spending '
        f"cap of {researcher}. Ask an admin to set its prices, and then start again."
    )


def require_funds(user: User, model: Model) -> None:
    """For a call outside a job. A job's runner asks the same before each item."""
    if user.is_admin or costs.is_free(model.spec):
        return
    if reason := lacks_prices(user, model.name, model.spec) or researcher_limits.cap_reached(user):
        raise NotAllowed(reason)
