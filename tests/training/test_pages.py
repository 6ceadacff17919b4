"""Starting a study from the page, and reading a log while it grows."""

import pytest
from playwright.sync_api import expect

from tests.support.pages import faults
from tests.training.support import SMALL, records, release
from training.config import Config
from training.models import Study, Training
from training.trainings import starting

pytestmark = pytest.mark.slow


def test_enter_starts_the_study_which_needs_a_task(live_server, stand_in, admin, new_page):
    release("data", records(16), records(16, "maze", first=16))
    page = new_page(live_server, admin)
    page.goto("/training")
    page.locator("[name=releases][value=data]").check()
    page.get_by_label("Study transfer between tasks").check()
    expect(page.get_by_role("button", name="Start the study", exact=True)).to_be_visible()
    for task in page.locator("[name=tasks]").all():
        task.uncheck()
    name = page.get_by_label("Name of the new model")
    name.fill("transfer")
    name.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Tick at least one task")
    assert not Training.objects.exists() and not faults(page)
    page.locator("[name=tasks][value=maze]").check()
    name.press("Enter")
    expect(page.get_by_role("link", name="Trained on maze")).to_be_visible()
    assert Study.objects.get().trainings.count() == 1


def test_the_log_follows_the_engine_except_while_someone_reads_it(live_server, stand_in, admin, new_page):
    release()
    training = starting.start(Config.of(SMALL))
    page = new_page(live_server, admin)
    page.goto(training.get_absolute_url())
    log = page.get_by_role("log")
    expect(log).to_be_hidden()

    def write(lines):
        Training.objects.update(log="\n".join(f"<b>line {number}" for number in range(lines)))

    write(100)
    expect(log).to_contain_text("<b>line 99")
    log.evaluate("log => log.scrollTo(0, -300)")
    write(200)
    page.evaluate("new Promise(done => addEventListener('htmx:afterSettle', () => done(), {once: true}))")
    assert log.evaluate("log => log.scrollTop") == -300 and "line 199" not in log.inner_text()
    log.evaluate("log => log.scrollTo(0, 0)")
    expect(log).to_contain_text("line 199")
