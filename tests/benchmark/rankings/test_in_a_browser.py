"""A folder from three image models ends as a ranking, on a real server with a real worker."""

import io

from PIL import Image
from playwright.sync_api import expect

from tests.benchmark.files.dropping import MODELS, drop, model_outputs
from tests.support.chat_server import believing
from tests.support.pages import faults
from tests.test_own_images import press_when_ready, set_password

EACH = 6
DRAWN = 2


def by_shade(call):
    """It believes most in the last image model, whose pictures are the reddest."""
    red, _, _ = Image.open(io.BytesIO(call.images[0])).getpixel((0, 0))
    return believing(0.2 + red / 40)


def test_a_folder_from_three_image_models_ends_as_a_ranking(home, new_page, serve, tmp_path):
    site = home.serve()[1]["url"]
    home.run(
        "model", "add", "eyes", *serve(by_shade).arguments(), "--score", "logprobs", "--template", "plain"
    )
    page = new_page(site)
    page.goto(home.run("user", "add", "ada", "--admin")["users"][0]["link"])
    set_password(page)
    page.get_by_role("link", name="Rank image models").click()
    page.get_by_role("link", name="Bring a folder").click()
    drop(page, [model_outputs(tmp_path / "outputs", each=EACH)])
    expect(page.get_by_label("Question 1")).to_have_value("Does the image show what its prompt describes?")
    page.get_by_label("Question 1").fill("Is the picture sharp?")
    page.get_by_label("I label alone").check()
    page.get_by_role("button", name="Import", exact=True).click()

    expect(page.get_by_label("Image model is named by")).to_have_value("folder")
    page.get_by_label("Labels for each image model").fill(str(DRAWN))
    page.get_by_role("button", name="Draw and score").click()
    expect(page.locator("#ranking tbody th")).to_have_text(list(reversed(MODELS)))
    expect(page.locator("progress")).to_have_count(0)
    expect(page.locator("#notes")).to_contain_text("the verifier's alone")
    ranking = page.url

    page.get_by_role("main").get_by_role("link", name="Label the drawn images").click()
    for key in "tf" * (DRAWN * len(MODELS) // 2):
        press_when_ready(page, key)
    expect(page.locator("#rest")).to_contain_text("did not draw the other 12 samples")

    page.get_by_role("link", name="Open the ranking").click()  # in the guide's bar
    expect(page).to_have_url(ranking)
    expect(page.locator("#ranking tbody tr td:nth-child(6)")).to_have_text([str(DRAWN)] * len(MODELS))
    expect(page.locator("#differences tbody tr")).to_have_count(3)
    expect(page.locator("#failures img")).to_have_count(3)
    assert page.locator("#notes").count() == 0 and faults(page) == []
    assert home.run("dataset", "status", "outputs")["stages"]["accepted"] == DRAWN * len(MODELS)
