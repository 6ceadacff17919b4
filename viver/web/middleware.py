"""What every request passes through: timing, safety headers and API tokens."""

import logging
import time
from collections.abc import Callable
from typing import Any, TypeVar

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.cache import add_never_cache_headers
from django.utils.crypto import constant_time_compare

from viver import accounts, activity_log
from viver.errors import ViverError
from viver.ops import prometheus
from viver.web import site_path
from viver.web.pages import client_address, with_labels

Handler = Callable[[HttpRequest], HttpResponse]
V = TypeVar("V", bound=Callable[..., Any])

# No inline script or style runs, so text from users and models stays text even if it were not escaped.
CONTENT_POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; object-src 'none'; base-uri 'none'; "
    "frame-ancestors 'none'"
)
METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}
STALE_PAGE = (
    "This form is out of date, or came from another site. Reload the page and try again. "
    "If that fails, an admin should check VIVER_URL."
)

log = logging.getLogger("viver.request")


def wants_json(request: HttpRequest) -> bool:
    return site_path.is_api(request) or request.headers.get("Accept") == "application/json"


def refuse(request: HttpRequest, message: str, status: int, *, plain: bool = False) -> HttpResponse:
    if wants_json(request):
        return JsonResponse({"detail": message}, status=status)
    if plain or status >= 500:  # an ordinary page would ask the database who is looking
        return HttpResponse(render_to_string("500.html", {"message": message}), status=status)
    return render(request, "viver/error.html", {"message": message, "status": status}, status=status)


def observed(get_response: Handler) -> Handler:
    """Times and logs each request, by its route: the address itself may hold a secret."""

    def middleware(request: HttpRequest) -> HttpResponse:
        # With an https address, a request counts as secure unless its proxy says that it was not.
        # A proxy that sends no such header would otherwise be redirected for ever.
        if settings.SECURE_SSL_REDIRECT:
            request.META.setdefault("HTTP_X_FORWARDED_PROTO", "https")
        start = time.perf_counter()
        with activity_log.acting_as(
            lambda: (request.user.get_username() or "a visitor", client_address(request))
        ):
            response = get_response(request)
        seconds = time.perf_counter() - start
        status = response.status_code
        route = site_path.removed(f"/{request.resolver_match.route}") if request.resolver_match else "other"
        method = request.method if request.method in METHODS else "other"
        prometheus.REQUESTS.labels(method, route, status).observe(seconds)
        if log.isEnabledFor(logging.INFO):
            user = getattr(request, "token_user", None) or getattr(request, "_cached_user", None)
            facts = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
            facts |= {"user": user and user.get_username(), "address": client_address(request)}
            log.info("%s %s %s", method, route, status, extra=facts)
        return response

    return middleware


def json_limit(most_bytes: int) -> Callable[[V], V]:
    """Let a view take a larger JSON body than others do."""

    def decorate(view: V) -> V:
        view.__dict__["json_limit"] = most_bytes
        return view

    return decorate


class Guard:
    """Refuses what no view should meet, shows rules' errors, and sets the safety headers."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self._refusal(request) or self.get_response(request)
        if isinstance(response, HttpResponseNotAllowed):
            response = _wrong_method(request, response["Allow"])
        response.setdefault("Content-Security-Policy", CONTENT_POLICY)
        if not response.has_header("Cache-Control"):
            add_never_cache_headers(response)  # the Back button must not show answers to the next person
        return response

    def _refusal(self, request: HttpRequest) -> HttpResponse | None:
        if "%00" in request.get_full_path():
            return refuse(request, "The address contains a NUL character.", 400)
        return None

    def process_view(self, request: HttpRequest, view: object, *arguments: object) -> HttpResponse | None:
        length = request.META.get("CONTENT_LENGTH", "")
        limit = getattr(view, "json_limit", settings.DATA_UPLOAD_MAX_MEMORY_SIZE)
        if request.content_type == "application/json" and length.isdecimal() and int(length) > limit:
            return refuse(request, f"A JSON body may have at most {limit:,} bytes.", 413)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, ViverError):
            return None
        return refuse(request, str(error) if wants_json(request) else with_labels(error), error.status)


def _wrong_method(request: HttpRequest, allowed: str) -> HttpResponse:
    """Django's own reply is a blank page."""
    message = "This address cannot be opened like that. Go back, and use the button or link on the page."
    response = refuse(request, message, 405)
    response["Allow"] = allowed
    return response


def _bearer(request: HttpRequest) -> str | None:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def is_scraper(request: HttpRequest) -> bool:
    """Prometheus has a token of its own, which opens nothing else."""
    token = settings.METRICS_TOKEN
    is_metrics = site_path.removed(request.path) == "/metrics"
    return bool(token) and is_metrics and constant_time_compare(_bearer(request) or "", token)


def bearer_tokens(get_response: Handler) -> Handler:
    """Lets a token stand in for a browser session on every route, images and pages included."""

    def middleware(request: HttpRequest) -> HttpResponse:
        secret = _bearer(request)
        if secret is not None and not is_scraper(request):
            user = accounts.user_for_token(secret)
            if user is None:
                message = "This token is unknown or was revoked. Make another on your account page."
                response = refuse(request, message, 401)
                response["WWW-Authenticate"] = "Bearer"
                return response
            request.user = user
            # Another site cannot make a browser send this header, so there is no request to forge.
            request.__dict__.update(token_user=user, _dont_enforce_csrf_checks=True)
        return get_response(request)

    return middleware
