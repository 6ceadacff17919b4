"""Templates: other words in which a model is asked about a sample. A template is filled in, never run."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from inference.verdicts import prompts
from viver import toml
from viver.errors import ViverError, did_you_mean

PLAIN = "plain"  # the template that is built in
MAX_CHARACTERS = 20_000
PLACEHOLDERS = ("prompt", "question", "content")
FILE_KEYS = ("template", "system_prompt", "reply_style")

# Jinja's spelling is read too, because the OmniVerifier authors' templates say {{ content | trim }}.
_PLACEHOLDER = re.compile(r"\{\{ *(\w{1,30}) *(?:\| *trim *)?\}\}|\{(\w{1,30})\}")
_ASKS_FOR_JSON = re.compile(r"""json|["']answer["']""", re.I)


def placeholders(template: str) -> set[str]:
    return {found[1] or found[2] for found in _PLACEHOLDER.finditer(template)}


def check(template: str) -> None:
    """Other words in braces stay as they are, as in JSON or LaTeX, unless they look like a misspelling."""
    if template in ("", PLAIN):
        return
    used = placeholders(template)
    for name in sorted(used.difference(PLACEHOLDERS)):
        if hint := did_you_mean(name.lower(), PLACEHOLDERS):
            raise ViverError(f"The template has {{{name}}}, which is no placeholder.{hint}")
    if used.isdisjoint(PLACEHOLDERS):
        raise ViverError(
            "The template would ask the same about every sample. Put {prompt}, {question} or {content} in it."
        )


def filled_in(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that braces in a prompt are not taken for placeholders."""
    return _PLACEHOLDER.sub(lambda found: values.get(found[1] or found[2], found[0]), template)


def plainly(caption: str, images: int) -> str:
    """The wording that suits small models."""
    subject = "Do these images" if images > 1 else "Does this image"
    return f'{subject} show "{caption}"? {prompts.YES_NO_FORMAT}'


def with_reply_style(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings that bring a template also get the reply style that it asks for, unless they name one."""
    template = settings.get("template")
    if not isinstance(template, str) or not template or "reply_style" in settings:
        return dict(settings)
    if "content" in placeholders(template):  # the model's usual instructions are part of that
        return dict(settings)
    return {**settings, "reply_style": "json" if _ASKS_FOR_JSON.search(template) else "yes-no"}


def read(written: str, name: str) -> dict[str, Any]:
    """The settings in a template file. A TOML file has `FILE_KEYS`, and any other is the template."""
    settings = toml.loads(written, name) if name.lower().endswith(".toml") else {"template": written}
    if "system" in settings:
        settings.setdefault("system_prompt", settings.pop("system"))
    for key, value in settings.items():
        if key not in FILE_KEYS:
            hint = did_you_mean(key, FILE_KEYS) or f" The keys are: {', '.join(FILE_KEYS)}."
            raise ViverError(f'{name} has the key "{key}".{hint}')
        if not isinstance(value, str):
            raise ViverError(f'{name}: "{key}" must be text, in quotes.')
    if not any(settings.values()):
        raise ViverError(f"{name} is empty.")
    return {key: value.strip() for key, value in settings.items()}


def from_options(template: str | None, system_prompt: str | None) -> dict[str, Any]:
    """The settings that a command's two options stand for. Each names a file, or is the word none."""
    settings: dict[str, Any] = {}
    if template in (PLAIN, "none"):
        settings["template"] = PLAIN if template == PLAIN else ""
    elif template is not None:
        settings = read(toml.read_text(Path(template)), Path(template).name)
    if system_prompt is not None:
        settings["system_prompt"] = (
            "" if system_prompt == "none" else toml.read_text(Path(system_prompt)).strip()
        )
    return settings
