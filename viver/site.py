"""The root of the URL map: every app's `urls`, and the pages for errors."""

from django.http import HttpRequest, HttpResponse

from viver import discover
from viver.middleware import refuse

urlpatterns = [pattern for module in discover("urls") for pattern in module.urlpatterns]


def handler404(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refuse(request, "There is nothing at this address.", 404)
