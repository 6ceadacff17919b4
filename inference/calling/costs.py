"""What a call to a model costs. Estimates, budgets and reported costs all come from here."""

from inference.spec import Spec
from viver.errors import ViverError

# Tokens in and out, for an image of about a megapixel.
USUAL_QUESTION_TOKENS = (1_200, 200)
USUAL_PICTURE_TOKENS = (1_200, 4_200)


def assumed(spec: Spec) -> float | None:
    """Dollars for a usual call. Local models are free, and a server with no prices is unknown."""
    if spec.is_local:
        return 0.0
    tokens = USUAL_PICTURE_TOKENS if spec.can_paint else USUAL_QUESTION_TOKENS
    return spec.cost(*tokens)


def of_call(spec: Spec, input_tokens: int | None, output_tokens: int | None, calls: int = 1) -> float | None:
    """Dollars, or None if the model has no prices. The tokens may be those of several `calls`.

    A server that counts no tokens is taken to have used the usual number, so a budget still works.
    """
    if spec.input_price is None or spec.output_price is None:
        return None
    counted = spec.cost(input_tokens, output_tokens)
    return calls * (assumed(spec) or 0.0) if counted is None else counted


def paid(spec: Spec, input_tokens: int | None, output_tokens: int | None, calls: int = 1) -> float:
    """What a call adds to a bill. An unknown cost adds nothing."""
    return of_call(spec, input_tokens, output_tokens, calls) or 0.0


def is_free(spec: Spec) -> bool:
    """Whether its calls are known to cost nothing."""
    return assumed(spec) is not None and not spec.input_price and not spec.output_price


def require_prices(name: str, spec: Spec) -> None:
    """A budget could not be kept without them."""
    if assumed(spec) is None:
        raise ViverError(
            f'A budget needs the prices of "{name}". Give them with '
            f"`viver model set {name} --input-price X --output-price Y`; 0 will do for your own server."
        )


def in_words(calls: int, cost: float | None) -> str:
    if cost is None:
        return f"{calls:,} calls, at a cost that is unknown without prices"
    return f"{calls:,} calls and ${cost:,.2f}"
