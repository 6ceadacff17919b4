"""The step that several of the home page's offers share. This app has no offer of its own."""

from django.urls import reverse

from inference import doctor, registry
from inference.abilities import Ability
from viver.models import User
from viver.web.offers import Offer, Step

OFFERS: list[Offer] = []
KINDS: dict[Ability, tuple[str, str]] = {
    "chat": (
        "verifier",
        "Any model that reads images will do: one behind an API, or small weights on this machine.",
    ),
    "edit": (
        "image editor",
        "It redraws an image as told. It may be behind an API, or be local diffusers weights.",
    ),
}


def model_step(user: User, ability: Ability = "chat") -> Step:
    noun, words = KINDS[ability]
    models = list(registry.able(ability, by=user))
    stuck = doctor.cannot_run(models)
    missing = ""
    if not models:
        missing = f"No {noun} is registered yet." if user.is_admin else f"Ask an admin to allow you a {noun}."
    elif len(stuck) == len(models):
        missing = f"No {noun} can run in this install yet."
        if user.is_admin:
            missing += f" For {models[0]}, {stuck[models[0].name]}"
    links = {}
    if user.is_admin:
        links["Register a model"] = reverse("models") + ("?editor" if ability == "edit" else "")
    if user.is_admin and ability == "chat" and not models:
        links["Try a small local one"] = f"{reverse('models')}?example"
    return Step(f"Choose your {noun}", words, links, is_done=not missing, missing=missing)
