"""Bringing a process up: servers, Django and an up-to-date database."""

import atexit
import gc
import os
from functools import cache

from viver.errors import ViverError
from viver.home import Home
from viver.servers import Servers

MIGRATION_LOCK = 0x56495645


@cache
def start_servers() -> Servers:
    """Run this home's embedded servers until the process exits."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "viver.settings"
    servers = Servers(Home.current())
    atexit.register(servers.release)
    servers.ensure_running()
    return servers


@cache
def start() -> None:
    """Make Viver usable in this process. Scripts and notebooks call it before importing models."""
    connect()
    migrate()
    gc.freeze()  # what is loaded stays, so later collections and the exit need not walk it


@cache
def connect() -> None:
    """Reach the database, and leave its tables as they are."""
    import django
    from django.db import connection

    start_servers()
    django.setup()
    atexit.register(connection.close_pool)  # type: ignore[attr-defined]
    _check_database()


def _check_database() -> None:
    # Asked directly, because the pool would wait for its whole time-out and then hide the cause.
    import psycopg
    from django.db import connection

    parameters = connection.get_connection_params()
    parameters.setdefault("connect_timeout", 10)
    try:
        psycopg.connect(**parameters).close()
    except psycopg.Error as error:
        which = "that DATABASE_URL names" if os.environ.get("DATABASE_URL") else "of this home"
        raise ViverError(f"Cannot reach the database {which}: {error}") from error


def migrate() -> None:
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    with connection.cursor() as cursor:
        # Two commands may meet a new or upgraded home at the same moment.
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        try:
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0)
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
