"""Every button that changes something is double-clicked, and its page reloaded. The change is made once."""

import time

from playwright.sync_api import Error as BrowserError

from tests.web.double_clicks import buttons
from tests.web.double_clicks.database import Changes, Snapshot
from tests.web.double_clicks.scenes import SCENES

BETWEEN_CLICKS_MS = 120
QUIET_MS = 60
PREVIEW_MS = 1000  # after which a form has asked for the preview that follows its fields

# These download, count, filter, or lead to another sign-in. The one in base.html chooses a role in the demo.
CHANGE_NOTHING = {
    "annotation/samples.html: Export",
    "base.html:",
    "benchmark/_where.html: Filter",
    "benchmark/files/before_exporting.html: Download them; I will not vote",
    "benchmark/files/dataset_export.html: Download samples",
    "benchmark/files/dataset_export.html: Download votes",
    "benchmark/files/release_export.html: Download",
    "pipelines/cleaning.html: Count again",
    "pipelines/cleaning.html: Count the samples",
    "viver/account.html: Link",
    "viver/login.html: Sign in with",
}

PRESSABLE = """() => {
  for (const details of document.querySelectorAll("details:not(.menu)")) details.open = true;
  const named = [...document.querySelectorAll("button[data-name]:enabled")];
  return named.filter((button) => button.checkVisibility()).map((button) => button.dataset.name);
}"""
FILL = """(button, typed) => {
  for (const field of button.form?.elements ?? []) {
    if (!(field.name in typed) || field.matches("button, [type=hidden]")) continue;
    if (field.matches("[type=checkbox], [type=radio]")) field.checked ||= field.value === typed[field.name];
    else field.value = typed[field.name];
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
}"""


def click_twice(page, box):
    """The clicks carry their own times, as a mouse's do. A busy machine may deliver the second much later."""
    browser = page.context.new_cdp_session(page)
    spot = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2, "button": "left"}
    began = time.time()
    for count in (1, 2):
        click = spot | {"clickCount": count, "timestamp": began + (count - 1) * BETWEEN_CLICKS_MS / 1000}
        for kind in ("mousePressed", "mouseReleased"):
            browser.send("Input.dispatchMouseEvent", click | {"type": kind})
        page.wait_for_timeout(BETWEEN_CLICKS_MS)
    browser.detach()


class Presser:
    def __init__(self, live_server, new_page):
        self.gate = live_server.thread.httpd.get_app()
        self.gate.app = self.changes = Changes(self.gate.app)
        self.open_page = lambda user: new_page(live_server, user)
        self.made = {}  # by button, the routes that changed something
        self.on_their_way = set()  # of the page's requests

    def note_request(self, request):
        if request.method == "POST" or request.is_navigation_request():
            self.on_their_way.add(request)

    def settle(self, page):
        """Wait until neither the server nor the page has had anything to do for a moment."""
        seen = None
        while seen != self.changes.requests or self.gate.inside or self.on_their_way:
            seen = self.changes.requests
            page.wait_for_timeout(QUIET_MS)

    def load(self, page, visit):
        page.goto(visit.path)
        self.settle(page)
        if page.locator("#counts").count():  # Undo is enabled only when these have come
            page.wait_for_selector("#counts:not(:empty)", state="attached")
        if page.locator("#actions").is_visible():
            page.wait_for_selector("#actions[aria-busy=false]")
        visit.prepare(page)
        return page.evaluate(PRESSABLE)

    def double_click(self, page, name, typed):
        button = page.locator(f'[data-name="{name}"]:enabled').filter(visible=True).first
        button.evaluate(FILL, typed)
        button.hover()
        if button.evaluate("button => Boolean(button.form?.querySelector('[hx-post]'))"):
            page.wait_for_timeout(PREVIEW_MS)
            self.settle(page)
        box = button.bounding_box()
        self.changes.routes.clear()
        click_twice(page, box)
        self.settle(page)
        self.reload(page)
        return list(self.changes.routes)

    def reload(self, page):
        """A page may move on by itself, as after a save. If that calls off the reload, reload the new one."""
        try:
            page.reload()
        except BrowserError as error:
            if "ERR_ABORTED" not in error.message:
                raise
            self.settle(page)
            page.reload()
        self.settle(page)

    def press_all(self, visit):
        """Press each button here that has not yet made its change, always from the same state."""
        page = self.open_page(visit.user)
        page.on("request", self.note_request)
        for ending in ("requestfinished", "requestfailed"):
            page.on(ending, lambda request: self.on_their_way.discard(request))
        page.on("framenavigated", lambda frame: self.on_their_way.clear())
        cookies = page.context.cookies()
        before = Snapshot()
        passed = {*self.made, *CHANGE_NOTHING}
        while True:
            waiting = [name for name in self.load(page, visit) if name not in passed]
            if waiting:
                name = waiting[0]
                passed.add(name)
                if routes := self.double_click(page, name, visit.typed):
                    self.made[name] = routes
            page.evaluate("sessionStorage.clear(), localStorage.clear()")
            page.goto("about:blank")
            self.settle(page)
            before.restore()
            if set(waiting) <= passed:
                break
            page.context.clear_cookies()
            page.context.add_cookies(cookies)
        page.context.close()


def test_no_double_click_or_reload_makes_a_change_twice(live_server, new_page, admin, serve, settings):
    settings.OIDC = settings.OIDC | {"issuer": str(live_server)}  # nobody goes there
    presser = Presser(live_server, new_page)
    empty = Snapshot()
    with buttons.named_in_pages():
        for scene in SCENES:
            for visit in scene(admin, serve):
                presser.press_all(visit)
            empty.restore()
    assert {name: routes for name, routes in presser.made.items() if len(set(routes)) < len(routes)} == {}
    assert sorted(buttons.all_names() - {*presser.made, *CHANGE_NOTHING}) == []
