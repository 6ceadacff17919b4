from rest_framework.test import APIClient

from viver import accounts


def client_for(user):
    """A client that calls the API, and opens pages, with the person's token."""
    client = APIClient()
    client.default_format = "json"
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {accounts.add_token(user)[1]}")
    return client
