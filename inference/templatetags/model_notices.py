"""Saying, before a button is pressed, which models cannot run in this install."""

from typing import Any

from django import template

from inference import doctor, registry
from inference.models import Model

register = template.Library()


@register.inclusion_tag("inference/_cannot_run.html", takes_context=True)
def models_that_cannot_run(context: template.Context, only: Model | None = None) -> dict[str, Any]:
    user = context["user"]
    return {"user": user, "reasons": doctor.cannot_run([only] if only else registry.usable(user))}
