"""What every page shares."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponseBase

from viver.errors import NotAllowed, ViverError
from viver.models import User

View = Callable[..., HttpResponseBase]


def viewer(request: HttpRequest) -> User:
    """The signed-in person. Every view needs one unless it is marked `login_not_required`."""
    return cast(User, request.user)


def require_admin(user: User) -> None:
    if not user.is_admin:
        raise NotAllowed("Only an admin can do this.")


def admin_only(view: View) -> View:
    @functools.wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        require_admin(viewer(request))
        return view(request, **arguments)

    return guarded


@contextmanager
def errors_on(form: BaseForm) -> Iterator[None]:
    """Show a rule's error on the form, which keeps what the person typed."""
    try:
        yield
    except ViverError as error:
        form.add_error(None, str(error))


@contextmanager
def errors_as_messages(request: HttpRequest) -> Iterator[None]:
    """Show a rule's error above the next page, for buttons that have no form to return to."""
    try:
        yield
    except ViverError as error:
        messages.error(request, str(error))
