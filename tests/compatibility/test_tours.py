import pytest

from tests.compatibility import interface, own_images_tours, records, scores_tours
from tests.compatibility.api_tour import Tour
from tests.compatibility.command_tour import NEED_A_PROCESS, CommandTour
from tests.compatibility.visitor import Notes
from viver.models import Job, LogEntry


@pytest.mark.slow
def test_every_operation_works_keeps_its_keys_and_refuses_a_misspelt_one(admin_token, servers, worker):
    notes = Notes(try_misspelling=not records.RECORD_TO)
    tour = Tour(admin_token, servers, notes)
    tour.run()
    if own_images_tours.are_possible():
        own_images_tours.OwnImagesTour(tour).run()

    if not records.RECORD_TO:
        # Every act came through the API, so the activity log can name the person. A fixture added ada.
        unnamed = LogEntry.objects.filter(actor__in=["the command line", "a visitor"]).exclude(target="ada")
        assert list(unnamed.values_list("action", "target")) == []
    if scores_tours.are_possible():  # It sets up some of its data directly.
        scores_tours.through_the_api(tour)
    assert notes.operations == set(interface.operations())
    succeeded = Job.objects.filter(state="succeeded").values_list("kind", flat=True)
    assert set(succeeded) == set(interface.job_kinds())
    # The schema's own reply changes with every declared type.
    keys = {subject: found for subject, found in notes.reply_keys.items() if "/api/v1/schema" not in subject}
    records.assert_kept("replies", keys)
    assert not notes.misspellings_let_through, "\n".join(notes.misspellings_let_through)


@pytest.mark.slow
def test_every_command_keeps_its_json_keys(admin_token, servers, worker, tmp_path):
    tour = CommandTour(servers, tmp_path)
    tour.run()
    if own_images_tours.are_possible():
        own_images_tours.OwnImagesCommandTour(tour).run()
    if scores_tours.are_possible():
        scores_tours.through_commands(tour)

    # A renamed command has two names for one function.
    functions = {name: command.callback for name, command in interface.leaf_commands()}
    covered = {functions[name] for name in tour.commands | NEED_A_PROCESS}
    assert [name for name, function in functions.items() if function not in covered] == []
    records.assert_kept("command-output", tour.output_keys)
