"""The demo's one model. It runs once the extra `local` is installed, and until then each page says so."""

from inference import providers, registry


def populate() -> None:
    registry.add(providers.SMALL_VERIFIER_NAME, providers.SMALL_VERIFIER)
