"""A researcher's jobs stop at their cap, and when a model or the role is taken away."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from benchmark import runs
from inference import registry
from pipelines.generation import starting as generation
from pipelines.generation.pair_maker import Recipe
from tests.benchmark.support import imported, knowing
from tests.researchers.support import A_DOLLAR_A_CALL, allowed, clean, run, spent, verify
from tests.support.chat_server import fault
from tests.support.people import client_for
from viver import accounts, jobs
from viver.errors import NotAllowed
from viver.models import Job


def run_in_thread(job):
    try:
        return run(job)
    finally:
        connection.close()


def test_a_job_pauses_at_the_cap_and_goes_on_once_it_is_raised(rhea, dataset, admin, serve):
    server = serve(knowing)
    model = allowed(rhea, server, **A_DOLLAR_A_CALL)
    accounts.set_spending_cap(rhea, 5)
    run(verify(model, rhea))
    job = run(clean(dataset, rhea))
    assert (job.state, job.done, spent(rhea), server.count) == ("paused", 4, 5, 5)
    assert "rhea has spent $5.00 of a spending cap of $5.00" in job.error

    for person in rhea, admin:
        refused = client_for(person).post(f"/api/v1/jobs/{job.pk}/resume")
        assert refused.status_code == 403 and "spending cap" in refused.json()["detail"]
    with pytest.raises(NotAllowed, match="spending cap"):
        verify(model, rhea)
    assert Job.objects.count() == 2

    accounts.set_spending_cap(rhea, 21)
    assert run(jobs.resume(job, background=False)).state == "succeeded"
    assert spent(rhea) == server.count == 21


def test_jobs_that_run_at_once_share_the_cap(transactional_db, rhea, dataset, serve):
    server = serve(knowing, latency=0.02)
    allowed(rhea, server, **A_DOLLAR_A_CALL)
    accounts.set_spending_cap(rhea, 12)
    started = [clean(dataset, rhea), clean(dataset, rhea)]
    started.append(runs.evaluate(imported(10), "m", by=rhea, background=False).job)
    with ThreadPoolExecutor(3) as pool:
        ended = list(pool.map(run_in_thread, started))
    assert [job.state for job in ended] == ["paused", "paused", "paused"]
    # When one job reaches the cap, each of the others may have a call in flight.
    assert 12 <= server.count <= 14
    assert spent(rhea) == server.count == sum(job.spent for job in ended)


def test_a_call_that_outlasts_its_cancelled_job_is_counted(transactional_db, rhea, serve):
    asked = threading.Event()
    may_reply = threading.Event()

    def slowly(call):
        asked.set()
        may_reply.wait(30)
        return knowing(call)

    job = verify(allowed(rhea, serve(slowly), **A_DOLLAR_A_CALL), rhea)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run_in_thread, job)
        asked.wait(30)
        jobs.cancel(Job.objects.get())
        assert running.result().state == "cancelled"
    may_reply.set()
    deadline = time.monotonic() + 30
    while not spent(rhea) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert spent(rhea) == 1


def test_money_stays_counted_when_its_job_is_deleted(rhea, serve):
    model = allowed(rhea, serve(knowing), **A_DOLLAR_A_CALL)
    accounts.set_spending_cap(rhea, 1)
    run(verify(model, rhea)).delete()
    rhea.save()
    with pytest.raises(NotAllowed, match="spending cap"):
        verify(model, rhea)


def test_jobs_that_cost_nothing_still_run(rhea, serve):
    free = allowed(rhea, serve(knowing), input_price=0.0, output_price=0.0)
    accounts.set_spending_cap(rhea, 0)
    assert run(verify(free, rhea)).state == "succeeded"
    drawing = generation.start(Recipe("shapes"), 1, "drawn", by=rhea, background=False)
    assert run(drawing).state == "succeeded"


def test_an_admin_spends_nothing_of_a_researchers_cap(rhea, dataset, admin, serve):
    allowed(rhea, serve(knowing), **A_DOLLAR_A_CALL)
    accounts.set_spending_cap(rhea, 0)
    assert run(clean(dataset, admin)).spent == 20
    assert spent(rhea) == 0


def test_a_server_with_no_prices_cannot_be_used_under_a_cap(rhea, serve):
    server = serve(knowing)
    model = allowed(rhea, server)
    assert run(verify(model, rhea)).state == "succeeded"
    queued = verify(model, rhea)
    accounts.set_spending_cap(rhea, 100)
    with pytest.raises(NotAllowed, match='"m" has no prices'):
        verify(model, rhea)
    assert (run(queued).state, server.count) == ("paused", 1)


@pytest.mark.parametrize(
    ("take_away", "reason"),
    [
        (lambda model, person: registry.disallow(model, person), 'may not use the model "m"'),
        (lambda model, person: registry.remove(model), "may not use the model"),
        (lambda model, person: accounts.update_user(person, researcher=False), "no longer a researcher"),
        (lambda model, person: accounts.update_user(person, active=False), "no longer a researcher"),
    ],
)
def test_a_job_pauses_and_cannot_be_resumed_once_its_rights_are_gone(rhea, dataset, serve, take_away, reason):
    server = serve(knowing)
    model = allowed(rhea, server, **A_DOLLAR_A_CALL)
    job = clean(dataset, rhea)
    take_away(model, rhea)
    assert (run(job).state, server.count) == ("paused", 0)
    with pytest.raises(NotAllowed, match=reason):
        jobs.resume(job)


def test_a_job_started_as_an_admin_keeps_to_the_cap_of_a_researcher(rhea, serve):
    model = allowed(rhea, serve(knowing), **A_DOLLAR_A_CALL)
    accounts.set_spending_cap(rhea, 0)
    accounts.add_user("other", admin=True)
    job = jobs.cancel(verify(model, accounts.update_user(rhea, admin=True)))
    accounts.update_user(rhea, admin=False)
    with pytest.raises(NotAllowed, match="spending cap"):
        jobs.resume(job)


def test_an_error_names_neither_the_address_nor_the_key_variable(rhea, admin, serve, monkeypatch):
    monkeypatch.setenv("LAB_KEY", "sk-0123456789")
    server = serve(fault(401))
    model = allowed(rhea, server, api_key_env="LAB_KEY")
    hers = run(verify(model, rhea)).error
    assert "answered 401" in hers and "LAB_KEY" not in hers and "127.0.0.1" not in hers
    assert server.url in run(verify(model, admin)).error
