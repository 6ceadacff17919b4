"""What a model does: what its back end allows, and what its id suggests when nobody has said."""

import re
from collections.abc import Collection
from typing import Literal

from viver.errors import ViverError

Ability = Literal["chat", "generate", "edit", "inpaint", "segment"]

WORDS: dict[Ability, str] = {
    "chat": "answer questions",
    "generate": "generate images",
    "edit": "edit by instruction",
    "inpaint": "inpaint",
    "segment": "segment",
}
PAINTING: frozenset[Ability] = frozenset({"generate", "edit", "inpaint"})
# One model has abilities out of one of its back end's groups.
GROUPS: dict[str, tuple[frozenset[Ability], ...]] = {
    "openai": (frozenset({"chat"}), PAINTING),
    "transformers": (frozenset({"chat"}), frozenset({"segment"})),
    "vllm": (frozenset({"chat"}),),
    "diffusers": (PAINTING,),
}


def guess(backend: str, model: str) -> frozenset[Ability]:
    """A server's names say nothing, so every model of the openai back end chats until told otherwise."""
    name = model.rstrip("/").rpartition("/")[2].lower()
    if backend == "transformers" and re.search(r"(?<![a-z])sam[-_]?2(?![\db])", name):
        return frozenset({"segment"})
    if backend != "diffusers":
        return frozenset({"chat"})
    if re.search(r"fill|inpaint", name):
        return frozenset({"inpaint"})
    if "kontext" in name:
        return PAINTING
    return frozenset({"edit", "inpaint"} if "edit" in name else {"generate", "inpaint"})


def check(backend: str, abilities: Collection[Ability]) -> None:
    if not any(group >= set(abilities) for group in GROUPS[backend]):
        choices = " or ".join(f'"{",".join(in_order(group))}"' for group in GROUPS[backend])
        raise ViverError(
            f'A model of the {backend} back end cannot do "{",".join(in_order(abilities))}". '
            f"Choose from {choices}."
        )


def in_order(abilities: Collection[Ability]) -> list[Ability]:
    return [ability for ability in WORDS if ability in abilities]
