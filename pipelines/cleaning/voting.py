"""When sampled verdicts have settled a sample's fate."""

from collections.abc import Sequence


def outcome(right: Sequence[bool], *, votes: int, needed: int) -> bool | None:
    """Whether `needed` of all the `votes` will be right, or None while the rest could still decide it."""
    if sum(right) >= needed:
        return True
    return False if len(right) - sum(right) > votes - needed else None
