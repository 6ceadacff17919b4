"""Keeps a late reply from signing someone out."""

from django.conf import settings
from django.contrib.sessions.middleware import SessionMiddleware
from django.http import HttpRequest, HttpResponse


class Sessions(SessionMiddleware):
    """Only a request that changes its session may change the cookie.

    Django also deletes a cookie whose session has ended. But signing in or changing a password ends the old
    session, and a picture that is still loading with it would then delete the cookie of the new one.
    """

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response = super().process_response(request, response)
        if not request.session.modified:
            response.cookies.pop(settings.SESSION_COOKIE_NAME, None)
        return response
