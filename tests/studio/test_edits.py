"""Which image an edit is made of, and what the pair then says of it."""

import pytest
from django.db import connection

from annotation.samples import provenance
from inference.images import masks
from studio.models import Draft
from tests.studio.author import BENCH, Author, work
from tests.studio.scene import BLUE, PROMPT, RED, area, latest_pair
from viver.models import Job


def selection(author, box):
    """A selection on the original, as when it is drawn in the true half."""
    return {"image": author.draft["images"][0]["id"], "mask": masks.encode(area(box))}


def replace(author, box, colour):
    """Paint the box, and give the false half the candidate."""
    author.edit(PROMPT, selection=selection(author, box))
    assert author.post("paint", action="replace", prompt=colour).status_code == 202
    author.edit(PROMPT, false={"images": author.results()[0]["result"]["images"]})


def made_by(author, sample):
    made = author.client.get(f"{BENCH}/samples/{sample['id']}").json()["made"]
    return [step["model"] for step in made]


def test_a_selection_is_not_where_the_error_is(ann):
    author = Author(ann)
    author.edit(selection=selection(author, RED))
    assert author.draft["regions"] == [] and author.send()[1]["regions"] == []


def test_edits_add_up_and_a_second_try_starts_afresh(ann, allow, transactional_db):
    allow("painter")
    author = Author(ann)
    replace(author, RED, "gold")
    replace(author, BLUE, "green")
    replace(author, BLUE, "white")
    false = author.send()[1]
    assert false["regions"] == [RED, BLUE]
    assert [step["prompt"] for step in latest_pair()[1].provenance] == ["gold", "white"]


@pytest.mark.parametrize("table", ["studio_call", "studio_draftimage"])
def test_an_edit_that_ends_while_its_draft_is_read_is_there_whole_or_not_at_all(ann, transactional_db, table):
    author = Author(ann)
    author.edit(PROMPT, selection=selection(author, RED))
    author.post("paint", action="remove")
    waiting_work = [work]

    def work_after_reading(execute, sql, *arguments):
        result = execute(sql, *arguments)
        if f'FROM "{table}"' in sql and waiting_work:
            waiting_work.pop()()
        return result

    with connection.execute_wrapper(work_after_reading):
        draft = author.client.get(author.url).json()

    assert Job.objects.get().state == Job.State.SUCCEEDED
    edits = [image["id"] for image in draft["images"] if image["id"] != image["original"]]
    assert edits == draft["calls"][0]["result"].get("images", [])


def test_a_pair_revised_back_to_its_original_is_not_made_by_the_inpainter(ann, allow, transactional_db):
    allow("painter")
    author = Author(ann)
    replace(author, RED, "gold")
    true, false = author.send()
    reworded = Author(ann, sample=false["id"])
    reworded.edit("A tan square and a blue square.")
    assert reworded.post("send").json()["samples"] and made_by(author, false) == ["painter"]
    restored = Author(ann, sample=false["id"])
    restored.edit(false={"images": true["image_ids"]})
    assert restored.send()[1]["regions"] == [] and made_by(author, false) == []


ORIGINAL, EDIT, FURTHER, OTHER = (letter * 64 for letter in "abcd")


@pytest.mark.parametrize(
    ("image", "methods"),
    [(ORIGINAL, "generate"), (EDIT, "generate inpaint"), (FURTHER, "generate inpaint edit"), (OTHER, "")],
)
def test_steps_that_do_not_name_their_image_are_traced_by_their_sources(image, methods):
    revisions = [
        ([EDIT], [{"method": "generate", "source": None}, {"method": "inpaint", "source": ORIGINAL}]),
        ([FURTHER], [{"method": "edit", "source": EDIT}]),
        ([image], []),
    ]
    assert [step["method"] for step in provenance.in_effect(revisions, [image])] == methods.split()


def test_sending_while_an_edit_runs_is_a_warning_and_then_cancels_it(ann):
    author = Author(ann)
    author.edit(selection=selection(author, RED))
    author.post("paint", action="remove")
    stopped = author.post("send").json()
    assert [finding["code"] for finding in stopped["findings"]] == ["edit_under_way"]
    assert not stopped["samples"] and Job.objects.get().is_active
    assert author.post("send", accept=["edit_under_way"]).json()["samples"]
    assert Job.objects.get().state == "cancelled"


def test_only_a_sent_draft_can_be_followed_by_a_revision(ann):
    author = Author(ann)
    assert author.client.post(f"{BENCH}/drafts", {"after": author.draft["id"]}).status_code == 400
    author.send()
    assert Author(ann, after=author.draft["id"]).draft["revises"] and Draft.objects.count() == 2
