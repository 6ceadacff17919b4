"""Number formats and links, available in every template."""

from django import template
from django.utils.html import format_html, format_html_join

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
    parts = str(words).split("`")
    pairs = zip(parts[::2], [*parts[1::2], ""], strict=False)
    return format_html_join(
        "", "{}{}", ((text, code and format_html("<code>{}</code>", code)) for text, code in pairs)
    )


@register.simple_tag(takes_context=True)
def nav_link(context: template.Context, url: str, label: str, section: str = "") -> str:
    """A link that is marked while the page is at `url`, or below `section` (by default `url`)."""
    path = context["request"].path
    current = path == url or path.startswith(f"{section or url}/")
    return format_html('<a href="{}" aria-current="{}">{}</a>', url, "page" if current else "false", label)
