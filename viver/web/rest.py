"""What every API route shares: who is calling, and one shape for errors, `{"detail": text}`."""

from typing import IO, Any, cast

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from pydantic_core import from_json
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import NotAuthenticated, ParseError, UnsupportedMediaType
from rest_framework.parsers import BaseParser
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response

from viver.errors import Busy, ViverError
from viver.models import User
from viver.web import (
    reply_types,  # noqa: F401  (importing it registers its extension of the schema)
    signed_out,
)
from viver.web.middleware import STALE_PAGE


class BearerAuthentication(BaseAuthentication):
    """Hands DRF the person that `middleware.bearer_tokens` found."""

    def authenticate(self, request: Request) -> tuple[User, None] | None:
        user = getattr(request._request, "token_user", None)
        return (user, None) if user else None

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class IsAdmin(BasePermission):
    message = "Only an admin can do this."

    def has_permission(self, request: Request, view: object) -> bool:
        return bool(request.user.is_superuser)


class IsResearcher(BasePermission):
    """Admits admins too. The route must still check that what a researcher names is theirs."""

    message = "Only an admin or a researcher can do this."

    def has_permission(self, request: Request, view: object) -> bool:
        return request.user.is_authenticated and caller(request).may_research


class LargeJSONParser(BaseParser):
    """For a view with a `json_limit` of its own. DRF's parser keeps to the usual one."""

    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        try:
            return from_json(stream.read(), allow_inf_nan=False, cache_strings="keys")
        except ValueError as error:
            raise ParseError(str(error)) from None


def caller(request: Request) -> User:
    return cast(User, request.user)


def handle_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Busy):
        return Response({"detail": str(error)}, error.status, headers={"Retry-After": str(error.seconds)})
    if isinstance(error, ViverError):
        return Response({"detail": str(error)}, status=error.status)
    if isinstance(error, RecursionError):
        return Response({"detail": "The JSON body is nested too deeply."}, status=400)
    from rest_framework.views import exception_handler  # that module imports this one as it loads

    response = exception_handler(error, context)
    if response is not None and (words := _plain_words(error, context["request"])):
        response.data = {"detail": words}
    return response


def _plain_words(error: Exception, request: Request) -> str | None:
    """For those of DRF's own refusals that do not say what to do."""
    if isinstance(error, NotAuthenticated):
        return signed_out.advice(request._request)
    if isinstance(error, ParseError):
        return f"The body cannot be read: {error}. Correct it, and send it again."
    if isinstance(error, UnsupportedMediaType):
        accepted = " or ".join(str(parser.media_type) for parser in request.parsers or ())
        return f"Send the body with the Content-Type {accepted}."
    if str(error).startswith("CSRF Failed"):
        return STALE_PAGE
    return None
