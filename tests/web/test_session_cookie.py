"""Which replies take the session's cookie away."""

from django.conf import settings
from django.test import Client


def signed_in(user):
    """With a session, where `client_for` has a token."""
    client = Client()
    client.force_login(user)
    return client


def test_a_late_reply_to_an_ended_session_leaves_the_cookie_of_the_next_one(admin):
    client = signed_in(admin)
    client.session.flush()

    reply = client.get("/")

    assert reply["Location"] == "/login?next=/"
    assert settings.SESSION_COOKIE_NAME not in reply.cookies


def test_signing_out_deletes_the_cookie(admin):
    reply = signed_in(admin).post("/logout")
    assert reply.cookies[settings.SESSION_COOKIE_NAME]["max-age"] == 0
