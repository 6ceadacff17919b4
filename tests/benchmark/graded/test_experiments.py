"""Runs with their own wording, trials, repeats, thresholds and slices."""

import csv
import io
from collections import Counter
from dataclasses import replace

import pytest

from benchmark import releases, runs
from benchmark.board import ranking, table_exports
from benchmark.models import Run
from benchmark.runs import comparison, reply_exchange
from benchmark.runs.experiments import Experiment
from benchmark.scoring import reply_file
from inference import registry
from tests.benchmark.support import finish, imported, knowing, upload, upload_scores
from tests.compatibility.command_tour import run_command
from tests.support.chat_server import believing, fault, verdict
from tests.support.people import client_for
from tests.support.teams import records
from viver.errors import NotAllowed, ViverError

pytestmark = pytest.mark.django_db(transaction=True)


def run(release, model="m", **varied):
    return finish(runs.evaluate(release, model, experiment=Experiment(**varied), background=False))


def eager(call):
    """It says yes to everything, but believes the true captions more."""
    return believing(0.9 if "A cup" in call.text else 0.7)


def add_eager(serve):
    registry.add("m", serve(eager).settings(score="logprobs", template="plain"))


def test_a_run_has_scores_and_each_reply_has_its_own(serve):
    add_eager(serve)
    imported()
    score = run_command("evaluate", "v1", "--model", "m")
    assert (score["overall"], score["auc"], score["pair_order"]) == (0.5, 1.0, 1.0)
    replies = run_command("run", "replies", score["run"])["replies"]
    assert {round(reply["score"], 6) for reply in replies} == {0.9, 0.7}


def test_a_run_without_scores_has_no_auc():
    score = upload(imported()).score
    assert (score["auc"], score["pair_order"], score["graded"]) == (None, None, None)


def test_a_server_that_ignores_logprobs_is_named_on_the_page_and_the_board(serve, admin):
    registry.add("m", serve(knowing).settings(score="logprobs"))
    found = run(imported())
    assert (found.score["overall"], found.score["auc"]) == (1.0, None)
    assert "ignores logprobs" in client_for(admin).get(found.get_absolute_url()).text
    assert "8 with no score" in ranking.table(found.release).rows[0].notes


def test_a_threshold_is_fitted_on_one_release_and_applied_to_another(serve):
    add_eager(serve)
    dev = run(imported(name="dev", tasks=["spatial"]))
    held = imported(name="held")
    applied = run(held, threshold_from=dev.pk)
    assert (applied.score["overall"], applied.score["threshold"]) == (1.0, pytest.approx(0.8))
    assert "threshold 0.8 from dev" in applied.notes
    assert runs.set_threshold(applied, None).score["overall"] == 0.5
    assert runs.set_threshold(applied, dev).score["overall"] == 1.0
    assert registry.find("m").spec.threshold is None


def test_a_threshold_from_the_same_samples_or_another_wording_is_refused(serve):
    add_eager(serve)
    dev = run(imported(name="dev"))
    with pytest.raises(ViverError, match="has 8 samples of dev"):
        runs.set_threshold(dev, dev)
    with pytest.raises(ViverError, match="has 4 samples of part"):
        run(imported(2, "part"), threshold_from=dev.pk)
    with pytest.raises(ViverError, match='another setting of "template"'):
        run(imported(name="held", tasks=["spatial"]), threshold_from=dev.pk, template="Is it {prompt}?")


def test_runs_with_different_templates_stand_on_one_board_and_the_model_keeps_its_own(serve, tmp_path):
    server = serve(lambda call: knowing(call) if "JSON" in call.text else "Yes")
    registry.add("m", server.settings())
    release = imported()
    (tmp_path / "short.txt").write_text("Is this {prompt} Yes or no?\n")
    (tmp_path / "system.txt").write_text("Be strict.\n")
    own = ["--template", tmp_path / "short.txt", "--system-prompt", tmp_path / "system.txt"]
    ids = [
        run_command("evaluate", "v1", "--model", "m", *options)["run"]
        for options in (own, ["--template", "plain"], [])
    ]
    assert (
        server.calls[0].text.endswith(". Yes or no?")
        and server.calls[0].body["messages"][0]["content"] == "Be strict."
    )
    assert len(server.calls[-1].body["messages"]) == 1 and registry.find("m").spec.template == ""
    best, *tied = (row.caption for row in ranking.table(release).rows[:3])
    assert (best, set(tied)) == ("m", {"m (template short)", "m (template plain)"})
    assert (
        comparison.compare(runs.find(ids[2]), runs.find(ids[0]))["metrics"]["rule-based"]["difference"] == 0.5
    )


def test_an_unfinished_run_goes_on_although_another_experiment_came_between(serve):
    server = serve(lambda call: fault(400) if "object0" in call.text else "Yes")
    registry.add("m", server.settings(reply_style="yes-no"))
    release = imported()
    first = run(release, template="plain")
    assert run(release).pk != first.pk
    server.script = "Yes"
    again = run(release, template="plain")
    assert (again.pk, again.complete) == (first.pk, True)


def test_a_trial_takes_whole_pairs_from_every_task_and_is_never_ranked(serve):
    server = serve(verdict(True))
    registry.add("m", server.settings())
    release = imported(10, tasks=["object", "spatial"])
    trial = run(release, limit=8)
    other = run(release, limit=8)
    assert len(server.calls) == 16 and trial.trial == other.trial
    assert Counter(reply.entry.task for reply in trial.replies.all()) == {"object": 4, "spatial": 4}
    assert set(Counter(reply.entry.pair for reply in trial.replies.all()).values()) == {2}
    assert (trial.score["samples"], trial.score["errors"], trial.score["trial"]) == (8, 0, True)
    assert not ranking.table(release, full=True).has_models
    assert comparison.often_missed(release) == []
    assert comparison.compare(trial, other)["only_a_right"] == 0
    with pytest.raises(ViverError, match="trial"):
        comparison.compare(trial, upload(release))


def wavering(serve):
    """Of three askings of a false sample, the second is wrong and the third of one is unreadable."""
    asked = Counter()

    def play(call):
        asked[call.text] += 1
        if "A jug, object0" in call.text and asked[call.text] == 3:
            return "Hm."
        return verdict("A cup" in call.text or asked[call.text] == 2)

    registry.add("m", serve(play).settings(input_price=1000, output_price=0))


def test_repeats_are_one_row_with_their_spread_and_their_majority_vote(serve):
    wavering(serve)
    release = imported()
    found = run(release, repeats=3)
    repeats = found.score["repeats"]
    assert repeats["overalls"] == [1.0, 0.5, 0.875] and repeats["changed"] == 4
    assert found.score["overall"] == pytest.approx(2.375 / 3) and found.score["cost"] == pytest.approx(2.4)
    assert found.score["basis"]["warning"] == "1 of 24 calls gave no result: 1 unreadable."
    [row] = [row for row in ranking.table(release).rows if row.run]
    assert (row.rank, row.majority, row.sd) == (1, 1.0, pytest.approx(0.2602, abs=1e-4))
    before = dict(found.score)
    assert runs.rescore(found).score == before and Run.objects.count() == 1


def with_meta():
    lights = ["day", "day", "night", None]
    rows = [
        replace(row, meta={"light": light} if (light := lights[n // 2]) else {})
        for n, row in enumerate(records(4))
    ]
    releases.from_records("v1", rows)
    return releases.find("v1")


def test_a_score_is_split_by_any_meta_field(serve, admin):
    registry.add("m", serve(lambda call: verdict(True) if "p2" in call.text else knowing(call)).settings())
    release = with_meta()
    score = run_command("evaluate", "v1", "--model", "m", "--by", "light")
    by_value = {value: (part["overall"], part["samples"]) for value, part in score["slices"].items()}
    assert by_value == {"day": (1.0, 4), "night": (0.5, 2), "(none)": (1.0, 2)}
    api = client_for(admin)
    assert api.get(f"/api/v1/runs/{score['run']}/slices?by=light").json()["slices"] == score["slices"]
    assert "?where=light=night" in api.get(f"/runs/{score['run']}?by=light").text
    assert ranking.table(release, by="light", full=True).rows[0].cells["light=night"] == 0.5
    assert "where=light%3Dnight" in api.get("/leaderboard?release=v1&by=light&sort=light=day").text
    with pytest.raises(NotAllowed):
        ranking.table(release, by="light")


def test_a_misspelt_field_is_refused_before_anything_is_paid_for(serve):
    server = serve()
    registry.add("m", server.settings())
    with_meta()
    with pytest.raises(AssertionError, match='The fields are: "light"'):
        run_command("evaluate", "v1", "--model", "m", "--by", "lihgt")
    assert not server.calls


@pytest.mark.parametrize(
    ("name", "content", "scores"),
    [
        ("a.csv", "id,answer\nobject0t,yes\nobject0f,TRUE\n", None),
        ("a.csv", "My results\n\nID;Score\nobject0f;0,6\n;\nobject0t;90%\n", [0.9, 0.6]),
        (
            "a.jsonl",
            '{"id": "object0t", "score": 0.9}\n{"id": "object0f", "score": 0.1, "answer": true}',
            [0.9, 0.1],
        ),
        ("a.json", '[{"id": "object0t", "answer": true}, {"id": "object0f", "answer": 1}]', None),
        ("a.tsv", 'id\toutput\nobject0t\t"{""answer"": true}"\nobject0f\t"{""answer"": true}"\n', None),
    ],
)
def test_a_run_is_uploaded_as_ids_with_answers_or_scores(name, content, scores):
    lines = reply_file.read(io.BytesIO(content.encode()), name)
    found = reply_exchange.upload(imported(1), lines, name="theirs")
    replies = list(found.replies.order_by("entry__position"))
    assert [reply.verdict for reply in replies] == [True, True] and found.score["overall"] == 0.5
    assert [reply.score for reply in replies] == (scores or [None, None])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,score\nobject0t,7\n", 'line 2: the score "7" is not a number from 0 to 1'),
        ("id,task,question,answer\nobject0t,object,Is it?,true\n", 'no "output" or "score"'),
        ("id,score\nobject0t,1\n,0.5\n", 'line 3: it has no "id"'),
    ],
)
def test_a_row_that_gives_no_verdict_of_the_models_is_refused(content, message):
    with pytest.raises(ViverError, match=message):
        reply_file.read(io.BytesIO(content.encode()), "a.csv")


def test_an_empty_score_is_no_reply_and_scores_survive_an_export():
    release = imported(2)
    found = upload_scores(
        release, lambda entry: None if entry.key == "object1f" else 0.2 + 0.6 * entry.answer
    )
    assert (found.score["errors"], found.complete, found.score["auc"]) == (1, False, 1.0)
    exported = "".join(reply_exchange.export(found)).encode()
    again = reply_exchange.upload(release, reply_file.read(io.BytesIO(exported), "a.json"), name="again")
    assert again.score["graded"] == found.score["graded"]


def test_tables_are_ready_for_a_paper(serve):
    registry.add("m", serve(knowing).settings(input_price=1000, output_price=0))
    release = imported()
    run(release)
    upload(release, "worse", wrong=lambda entry: entry.answer)
    table = ranking.table(release)
    header, _, best, worse, chance = table_exports.as_markdown(table).splitlines()[2:]
    assert header == r"| Rank | Model | Obj. | Overall | 95% interval | Cost (\$) |"
    assert "| **1.000** | **1.000** |" in best and best.endswith("| 0.800 |") and "**" not in worse + chance
    assert r"m & \textbf{1.000} & \textbf{1.000} &" in table_exports.as_latex(table)
    assert next(csv.DictReader(io.StringIO(table_exports.as_csv(table))))["cost"] == "0.8"


def test_the_form_starts_several_models_with_a_template_or_none(serve, admin):
    for name in ("a", "b"):
        registry.add(name, serve().settings())
    imported()
    api = client_for(admin)

    def post(words):
        file = io.BytesIO(words)
        file.name = "mine.txt"
        return api.post(
            "/releases/v1", {"model": ["a", "b"], "template_file": file, "limit": 2}, format="multipart"
        )

    assert "Did you mean" in post(b"Is it {promt}?").text and not Run.objects.exists()
    assert post(b"Is it {prompt}?").status_code == 302
    assert [(each.name, each.template, len(each.trial)) for each in Run.objects.all()] == [
        ("b", "mine", 2),
        ("a", "mine", 2),
    ]
