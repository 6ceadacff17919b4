"""Every route, with every method, as every role. `access.txt` says who is let in."""

import os
from collections import defaultdict
from copy import copy
from itertools import product
from pathlib import Path

import pytest
from django.db import transaction
from django.test import Client

from tests.support import routes
from tests.support.teams import Team
from tests.support.world import add_neighbour, build

TABLE = Path(__file__).with_name("access.txt")
MEMBERS = ("author", "reviewer", "evaluator", "rechecker", "auditor")
ROLES = ("visitor", "outsider", *MEMBERS, "neighbour", "owner", "admin")
METHODS = ("get", "post", "put", "patch", "delete")
HEADING = """\
# Who gets past the door of each route, in the world of tests/support/world.py. The evaluator holds the
# assignments. The owner is the researcher who has the dataset, the release, the run, the task, two jobs and
# the use of a model, and the admin has the rest. Neither has a role in the dataset. An outsider has every
# role in another dataset, and the neighbour is a researcher who owns only other things.
# Nobody gets into what this world lacks: the demo, single sign-on, a suite, a cleaning, an estimate
# and an improvement.
# `REWRITE=1 pytest tests/security/test_roles.py` renews this file: read the diff.
"""


def signed_in(user, **options):
    client = Client(**options)
    if user:
        client.force_login(user)
    return client


def ask(client, method, address, kind="application/json"):
    """The reply to an empty body. The request leaves nothing behind, even if it signs the person out."""
    cookies = copy(client.cookies)
    with transaction.atomic():
        reply = getattr(client, method)(address, {}, content_type=kind)
        transaction.set_rollback(True)
    client.cookies = cookies
    assert reply.status_code < 500, (method, address)
    return reply


def is_let_in(reply):
    return reply.status_code not in (401, 403, 404, 405) and "/login?" not in reply.get("Location", "")


def methods_of(pattern):
    return METHODS if pattern.startswith("/api/") else METHODS[:2]


def values_for(pattern, values):
    """One value for each parameter, but all of those that are of different kinds, such as the jobs."""
    chosen = {name: choices[:1] for name, choices in values.items()}
    chosen |= {name: values[name] for name in ("stage", "number", "job_id")}
    if "/models/" in pattern:
        chosen["name"] = ["m"]
    elif "token_id" in pattern:
        chosen["name"] = ["admin"]
    elif "/releases/" not in pattern:
        chosen["name"] = ["a0"]
    return chosen


@pytest.mark.slow
def test_each_role_gets_only_what_the_table_says(admin):
    team, eve, values = build(admin)
    people = {"visitor": None, "evaluator": eve.user, "owner": team.dataset.owner, "admin": admin}
    people["outsider"] = Team(slug="other").join("olga", *MEMBERS).user
    people["neighbour"] = add_neighbour()
    people |= {role: team.join(role, role).user for role in MEMBERS if role not in people}
    clients = {role: signed_in(people[role]) for role in ROLES}
    lines = []
    for pattern in sorted(routes.patterns()):
        let_in = defaultdict(set)
        addresses = routes.addresses(values_for(pattern, values), [pattern])
        for address, method, role in product(addresses, methods_of(pattern), ROLES):
            if is_let_in(ask(clients[role], method, address)):
                let_in[method.upper()].add(role)
        by_roles = defaultdict(list)
        for method in sorted(let_in):
            by_roles[" ".join(role for role in ROLES if role in let_in[method])].append(method)
        for roles, methods in (by_roles or {"nobody": ["*"]}).items():
            roles = roles.replace(" ".join(MEMBERS), "members")
            route = routes.PARAMETER.sub(r"{\1}", pattern)
            lines.append(f"{route:<62} {','.join(methods):<16} {roles}\n")
    if os.environ.get("REWRITE"):
        TABLE.write_text(HEADING + "".join(lines))
    assert lines == TABLE.read_text().removeprefix(HEADING).splitlines(keepends=True)


def test_no_route_takes_a_change_from_another_site(admin):
    _, _, values = build(admin)
    client = signed_in(admin, enforce_csrf_checks=True)
    for address in routes.addresses({name: choices[:1] for name, choices in values.items()}):
        for method in METHODS[1:]:
            reply = ask(client, method, address)
            if reply.status_code == 415:
                reply = ask(client, method, address, "multipart/form-data; boundary=x")
            refused = b"CSRF" in reply.content or b"came from another site" in reply.content
            assert reply.status_code == (403 if refused else 405), (method, address)
            assert "default-src 'self'" in reply["Content-Security-Policy"]
