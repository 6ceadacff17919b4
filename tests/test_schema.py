import io

from django.core.management import call_command

from tests.support import routes
from tests.support.people import client_for


def test_the_openapi_schema_is_valid_and_has_every_route(admin):
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=io.StringIO())
    described = client_for(admin).get("/api/v1/schema").json()["paths"]
    served = {
        routes.PARAMETER.sub(r"{\1}", route) for route in routes.patterns() if route.startswith("/api/")
    }
    assert set(described) == served


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run", stdout=io.StringIO())
