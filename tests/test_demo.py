"""The demo as a newcomer meets it, from a wheel that is installed outside the checkout."""

import re
import subprocess
import sys
import sysconfig
from itertools import cycle, islice
from pathlib import Path

import httpx2
import pytest
from playwright.sync_api import expect

from benchmark.demo import RECORDED_ON, RELEASE
from tests.support.homes import RealHome
from tests.support.pages import THOROUGH, faults, prompt_shown

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={folder}"]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "env"], check=True)
    python = folder / "env/bin/python"
    [wheel] = folder.glob("*.whl")
    install = [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel]
    subprocess.run(install, check=True, capture_output=True)
    # It borrows the dependencies. A folder named in a .pth file has its own .pth files ignored, and
    # those are what put the checkout on the path.
    [packages] = folder.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    home = RealHome(folder / "home", program=folder / "env/bin/viver")
    home.env.pop("PYTHONPATH", None)
    yield home.serve("demo")[1]
    home.close()


@pytest.fixture
def act_as(demo, new_page):
    def open_page(role, **options):
        page = new_page(demo["url"], bypass_csp=True, **options)  # axe is an inline script
        page.goto(demo["link"])
        page.get_by_role("button", name=role, exact=True).click()
        expect(page.get_by_role("link", name=f"demo-{role}")).to_be_visible()
        return page

    return open_page


@pytest.mark.parametrize(("role", "key"), [("reviewer", "a"), ("evaluator", "t"), ("rechecker", "k")])
def test_work_waits_for_each_role(act_as, role, key):
    page = act_as(role)
    if "/queues/" not in page.url:
        page.locator("a.queue.ready").first.click()
    prompt_shown(page)
    assert not faults(page)
    with page.expect_response("**/submit*") as reply:
        page.keyboard.press(key)
    assert reply.value.ok


def test_the_recorded_replies_are_to_the_demos_own_samples(act_as):
    page = act_as("admin")
    release = page.request.get(f"/api/v1/releases/{RELEASE}").json()
    assert release["sha256"] == RECORDED_ON, "The demo's samples changed. Record the replies again."
    assert release["public"] and release["warnings"] == []
    page.goto("/leaderboard")
    for name, words in ("500M", "0.649"), ("500M", "recorded"), ("256M", "0.560"), ("Human", "simulated"):
        expect(page.get_by_role("row", name=name).first).to_contain_text(words)


def test_the_home_page_leads_to_each_part_and_each_says_what_is_not_real(act_as):
    page = act_as("admin")
    parts = {
        "ranking": "recorded",
        "training": "object-verifier",
        "repair": "a red cube",
        "suite": "scripted pictures",
        "maze": "a script",
        "reward": "no sign",
        "audit": "passed",
    }
    for name, words in parts.items():
        page.goto("/")
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.get_by_role("main")).to_contain_text(words)
    for address, words in ("/training/1", "recorded"), ("/refine/1", "scripted"), ("/batches/1", "simulated"):
        page.goto(address)
        expect(page.get_by_role("main")).to_contain_text(words)


@pytest.mark.parametrize(
    ("address", "scores"),
    [
        ("/suites", {"None": "0.650", "Parallel": "1.000"}),
        ("/worlds", {"None": "0.600", "Exact": "1.000"}),
    ],
)
def test_checking_helps_in_the_suite_and_the_maze(act_as, address, scores):
    page = act_as("admin")
    page.goto(address)
    page.get_by_role("link", name="(recorded)").click()
    for name, score in scores.items():
        row = page.get_by_role("row").filter(has=page.get_by_role("rowheader", name=name))
        expect(row.get_by_role("cell").first).to_contain_text(score)


def test_the_leaderboard_is_public_and_the_demo_link_is_not(demo):
    assert "SmolVLM" in httpx2.get(f"{demo['url']}/leaderboard", trust_env=False).text
    assert httpx2.get(f"{demo['url']}/demo/guess", trust_env=False).status_code == 404
    assert len({login["password"] for login in demo["logins"]}) == 5


def test_every_page_is_accessible_and_fits(act_as):
    """Pages take turns at being wide and light, or narrow and dark. With `THOROUGH=1`, each is both."""
    page = act_as("admin")
    looks = cycle([(1366, "light"), (400, "dark")])
    waiting = ["/"]
    kinds = {"/"}
    found = {}
    while waiting:
        address = waiting.pop()
        for width, scheme in islice(looks, 2 if THOROUGH else 1):
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            assert page.goto(address).ok, address
            found |= dict.fromkeys(faults(page), address)
        for link in page.eval_on_selector_all("a[href^='/']", "links => links.map((a) => a.pathname)"):
            kind = "/".join(p for p in link.split("/") if not any(c.isdigit() or c == "-" for c in p))
            kind = re.sub("^/generators/.*", "/generators", kind) + str(link.count("/"))
            if kind not in kinds and not re.search(r"^/api|/images/|^/runs/.*/export", link):
                kinds.add(kind)
                waiting.append(link)
    assert len(kinds) > 20 and not found
