from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers

from viver import accounts
from viver.errors import ViverError

Handler = Callable[[HttpRequest], HttpResponse]

# No inline script or style runs, so text from users and models stays text even if it were not escaped.
CONTENT_POLICY = "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; frame-ancestors 'none'"


def refuse(request: HttpRequest, message: str, status: int) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": message}, status=status)
    return render(request, "viver/error.html", {"message": message, "status": status}, status=status)


class Guard:
    """Refuses what no view should meet, shows rules' errors, and sets the safety headers."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self._refusal(request) or self.get_response(request)
        response.setdefault("Content-Security-Policy", CONTENT_POLICY)
        if not response.has_header("Cache-Control"):
            add_never_cache_headers(response)  # the Back button must not show answers to the next person
        return response

    def _refusal(self, request: HttpRequest) -> HttpResponse | None:
        if "%00" in request.get_full_path():
            return refuse(request, "The address contains a NUL character.", 400)
        length, limit = request.META.get("CONTENT_LENGTH", ""), settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if request.content_type == "application/json" and length.isdecimal() and int(length) > limit:
            return refuse(request, f"A JSON body may have at most {limit:,} bytes.", 413)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return refuse(request, str(error), error.status) if isinstance(error, ViverError) else None


def bearer_tokens(get_response: Handler) -> Handler:
    """Lets a token stand in for a browser session on every route, images and pages included."""

    def middleware(request: HttpRequest) -> HttpResponse:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            user = accounts.user_for_token(secret.strip())
            if user is None:
                response = refuse(request, "This token is unknown or was revoked.", 401)
                response["WWW-Authenticate"] = "Bearer"
                return response
            request.user = user
            # Another site cannot make a browser send this header, so there is no request to forge.
            request.__dict__.update(token_user=user, _dont_enforce_csrf_checks=True)
        return get_response(request)

    return middleware
