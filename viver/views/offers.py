"""The pages that lead through one of the home page's offers."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from viver.errors import NotFound
from viver.web import offers
from viver.web.pages import researchers_only, viewer


@researchers_only
@require_GET
def offer_page(request: HttpRequest, offer: str) -> HttpResponse:
    """From now on, every page has a bar with the offer's next step."""
    fresh = next((each for each in offers.open_to(viewer(request)) if each.offer.slug == offer), None)
    if fresh is None or not fresh.steps:
        raise NotFound("There is no such guide for you. The home page has the others.")
    progress = offers.followed(request)
    if progress is None or progress.offer != fresh.offer or "again" in request.GET:
        progress = fresh
    response = render(request, "viver/offer.html", {"progress": progress})
    response.set_cookie(
        offers.COOKIE,
        progress.cookie,
        offers.COOKIE_SECONDS,
        path=settings.SESSION_COOKIE_PATH,
        httponly=True,
    )
    return response


@require_GET
def leave(request: HttpRequest) -> HttpResponse:
    response = redirect("home")
    response.delete_cookie(offers.COOKIE, path=settings.SESSION_COOKIE_PATH)
    return response
