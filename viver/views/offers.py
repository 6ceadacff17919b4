"""The pages that lead through one of the home page's offers."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_GET

from viver.errors import NotFound
from viver.web import offers
from viver.web.pages import researchers_only


@researchers_only
@require_GET
def offer_page(request: HttpRequest, offer: str) -> HttpResponse:
    """From now on, every page has a bar with the offer's next step."""
    progress = offers.resumed(request, offer)
    if progress is None:
        raise NotFound("There is no such guide for you. The home page has the others.")
    if "HX-Request" in request.headers:
        return render(request, "viver/_next_step.html", {"progress": progress})
    if "again" in request.GET:
        progress.began = timezone.now()
    response: HttpResponse
    if progress.offer.page:
        response = redirect(progress.offer.page)
    elif "again" in request.GET:
        response = redirect(progress.offer.url)  # or a reload would start again too
    else:
        response = render(request, "viver/offer.html", {"progress": progress})
    cookies = {offers.COOKIE: offer, progress.offer.cookie: str(progress.began.timestamp())}
    for name, value in cookies.items():
        response.set_cookie(
            name, value, offers.COOKIE_SECONDS, path=settings.SESSION_COOKIE_PATH, httponly=True
        )
    return response


@require_GET
def leave(request: HttpRequest) -> HttpResponse:
    response = redirect("home")
    response.delete_cookie(offers.COOKIE, path=settings.SESSION_COOKIE_PATH)
    return response
