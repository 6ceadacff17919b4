import io
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
from django.core.management import call_command
from django.urls import resolve
from drf_spectacular.generators import SchemaGenerator

from tests.support import routes
from tests.support.people import client_for
from viver.jobs import kinds
from viver.main import viver


def api_routes():
    return {routes.template(route) for route in routes.patterns() if route.startswith("/api/")}


def test_the_openapi_schema_is_valid_and_has_every_route(admin):
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=io.StringIO())
    described = client_for(admin).get("/api/v1/schema").json()["paths"]
    assert set(described) == api_routes()


def test_two_requests_for_the_schema_take_turns(rf, monkeypatch):
    """drf-spectacular raises an error if two threads load its extensions at once."""
    parse = SchemaGenerator.parse
    parsing = threading.Lock()

    def parse_alone(*args):
        assert parsing.acquire(blocking=False)
        time.sleep(0.1)
        paths = parse(*args)
        parsing.release()
        return paths

    monkeypatch.setattr(SchemaGenerator, "parse", parse_alone)
    view = resolve("/api/v1/schema").func
    with ThreadPoolExecutor(2) as threads:
        replies = threads.map(view, [rf.get("/api/v1/schema") for _ in range(2)])
    assert [reply.status_code for reply in replies] == [200, 200]


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run", stdout=io.StringIO())


def test_a_new_process_can_resume_every_kind_of_job():
    """Without the pages, which import them all."""
    code = "import django, viver; django.setup(); viver.discover('jobs'); print(*viver.jobs.kinds._KINDS)"
    found = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert routes.patterns()
    own = {name for name, kind in kinds._KINDS.items() if not kind.__module__.startswith("tests.")}
    assert set(found.split()) == own


def commands(group, words=""):
    for name, command in group.commands.items():
        yield from commands(command, f"{name} ") if isinstance(command, click.Group) else [words + name]


def test_the_reference_names_every_command_and_route():
    page = (Path(__file__).parent.parent / "docs/reference/commands-and-routes.md").read_text(
        encoding="utf-8"
    )
    named = set(re.findall(r"`(.+?)`", page.replace("…", "/datasets/{slug}")))
    assert set(commands(viver)) - named == set()
    assert {route.removeprefix("/api/v1") for route in api_routes()} - named == {"/schema"}
