"""Number formats and links, available in every template."""

from typing import Any

from django import template
from django.conf import settings
from django.shortcuts import resolve_url
from django.utils.html import format_html, format_html_join

from viver.jobs import control
from viver.models import Job
from viver.web import menus, offers, site_path

register = template.Library()

NONE = "–"


@register.filter
def score(value: float | None) -> str:
    """An accuracy as the paper prints it: 0.653."""
    return f"{value:.3f}" if isinstance(value, int | float) else NONE


@register.filter
def percent(value: float | None, decimals: int = 0) -> str:
    return f"{value:.{decimals}%}" if isinstance(value, int | float) else NONE


@register.filter
def with_code(words: str) -> str:
    """A message with its `commands` set as code."""
    marked = []
    for position, part in enumerate(str(words).split("`")):
        is_code = position % 2 == 1
        marked.append(format_html("<code>{}</code>", part) if is_code and part else part)
    return format_html_join("", "{}", ([part] for part in marked))


@register.filter
def delay(job: Job | None) -> str:
    return control.delay(job) if job else ""


@register.simple_tag
def csrf_cookie_name() -> str:
    return settings.CSRF_COOKIE_NAME


@register.inclusion_tag("viver/_menus.html", takes_context=True)
def site_menus(context: template.Context) -> dict[str, Any]:
    return {"menus": menus.menus(menus.of_site(context.get("user")), context["request"].path)}


@register.inclusion_tag("viver/_next_step.html", takes_context=True)
def next_step(context: template.Context) -> dict[str, Any]:
    request = context["request"]
    return {"progress": offers.followed(request), "path": request.get_full_path()}


@register.simple_tag(takes_context=True)
def nav_link(context: template.Context, to: str, label: str, section: str = "") -> str:
    """A link to an address or a route's name. It is marked on that page, and below it or `section`."""
    url = resolve_url(to)
    above = site_path.added(f"/{section}") if section else url
    path = context["request"].path
    current = path == url or path.startswith(f"{above}/")
    return format_html('<a href="{}" aria-current="{}">{}</a>', url, "page" if current else "false", label)
