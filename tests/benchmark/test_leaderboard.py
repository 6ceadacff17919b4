import csv
import io

import pytest

from annotation.samples import admin_moves, authoring
from annotation.tasks import TASKS
from benchmark import releases, runs
from benchmark.board import plot, published_scores, ranking, table_exports
from benchmark.runs import comparison
from tests.benchmark.support import imported, upload
from tests.support.teams import Team, drain
from viver.errors import ViverError

pytestmark = pytest.mark.django_db


@pytest.fixture
def release():
    release = imported(20, tasks=["object", "maze"])
    upload(release, "weak", wrong=lambda entry: entry.task == "object")
    upload(release, "close", wrong=lambda entry: entry.key == "maze0f")
    upload(release, "best")
    return release


def places(table):
    return [(row.place, row.name) for row in table.rows]


def test_runs_are_ranked_and_ties_marked(release):
    table = ranking.table(release)
    assert places(table) == [("1=", "best"), ("1=", "close"), ("3", "weak"), ("", "Chance")]
    assert len(table.tasks) == 16 and table.rows[2].cells == {"object": 0, "maze": 1}


def test_a_category_is_ranked_on_its_own_tasks(release):
    table = ranking.table(release, category="state-value-evaluation")
    assert [task.slug for task in table.tasks] == ["maze", "frozenlake", "robotics", "gui"]
    assert places(table)[:3] == [("1=", "best"), ("1=", "weak"), ("1=", "close")]
    assert [band.label for band in plot.categories(table).bands] == ["Maze"]
    assert ranking.table(release, category="stem").rows == []


def test_the_metric_switches(release):
    rows = ranking.table(release, metric="pair-accuracy").rows
    assert [row.overall for row in rows] == [1, 0.975, 0.5, 0.25]


def test_sorting_keeps_ranks_and_baselines(release):
    table = ranking.table(release)
    table.sort("-maze")
    assert places(table) == [("1=", "close"), ("1=", "best"), ("3", "weak"), ("", "Chance")]
    table.sort("-name")
    assert [row.name for row in table.rows] == ["weak", "close", "best", "Chance"]


def test_a_hidden_run_is_for_admins(release):
    runs.publish(release.runs.get(name="best"), False)
    assert places(ranking.table(release))[0] == ("1", "close")
    assert ranking.table(release, full=True).rows[0].caption == "best (uploaded, hidden)"


def test_the_human_row_is_the_blind_votes():
    team = Team("paper")
    voters = team.evaluators()
    team.add(2, stage="evaluation")
    for voter in voters:
        careless = voter.user.username.endswith("0")
        drain(voter, "evaluation", lambda a, careless=careless: {"answer": careless or a.revision.answer})
    release = releases.freeze("v1", team.dataset)
    human = [ranking.table(release, metric=m).rows[0] for m in ("rule-based", "true-recall", "false-recall")]
    assert [(row.caption, row.overall) for row in human] == [("Human", 0.9), ("Human", 1), ("Human", 0.8)]


def test_a_recall_does_not_tell_the_public_that_a_task_has_one_answer():
    team = Team("solo")
    team.add(2, stage="evaluation")
    admin_moves.send(team.dataset.samples.filter(revision__answer=False), "removed", by=None)
    release = releases.freeze("v1", team.dataset)
    upload(release)
    assert ranking.table(release, metric="true-recall").rows == []
    assert ranking.table(release, metric="true-recall", full=True).rows[0].cells == {"object": 1}


def test_names_stay_text_in_every_export():
    release = imported()
    upload(release, r"=SUM(1) | <b>*x*</b> \input{x} 5% & $_")
    table = ranking.table(release)
    first = next(csv.DictReader(io.StringIO(table_exports.as_csv(table))))
    assert first["model"].startswith("'=SUM(1) |") and first["object"] == "1.0" and first["maze"] == ""
    assert r"=SUM(1) \| \<b\>\*x\*\</b\> \\input{x} 5% \& \$\_" in table_exports.as_markdown(table)
    latex = table_exports.as_latex(table)
    assert r"\textbackslash{}input\{x\} 5\% \& \$\_" in latex
    assert {line.count(" & ") for line in latex.splitlines() if line.endswith(r"\\")} == {4}


def test_the_papers_tables_are_as_printed():
    first, second = (
        {row.name: row for row in published_scores.table(metric).rows}
        for metric in published_scores.TABLE_NUMBERS
    )
    assert (len(first), len(second)) == (13, 12)
    assert (first["Human"].overall, second["Seed 1.5-VL"].overall) == (0.932, 0.693)
    assert first["OpenAI o1"].overall == 0.715 != round(first["OpenAI o1"].mean_over(list(TASKS.values())), 3)
    for row in [*first.values(), *second.values()]:
        assert row.mean_over(list(TASKS.values())) == pytest.approx(row.overall, abs=0.005)


def test_two_runs_are_compared_on_their_disagreements(release):
    best, close, weak = release.runs.all()
    found = comparison.compare(close, weak)
    assert (found["only_a_right"], found["only_b_right"]) == (40, 1)
    assert found["metrics"]["rule-based"]["difference"] == pytest.approx(39 / 80)
    assert [test["tie"] for test in found["tasks"].values()] == [False, True]
    [(entry, said)] = comparison.side_by_side(
        [close, weak], comparison.disagreements(close, weak, task="maze")
    )
    assert (entry.key, [reply.verdict for reply in said]) == ("maze0f", [True, False])
    with pytest.raises(ViverError, match="different releases"):
        comparison.compare(best, upload(imported(name="other")))


def test_what_nearly_every_run_misses_goes_to_recheck():
    team = Team("solo")
    team.add(3, stage="evaluation")
    release = releases.freeze("v1", team.dataset)
    upload(release, output=lambda entry: "No verdict")
    upload(release, wrong=lambda entry: entry.key in ("p0f", "p1f", "p2t"))
    assert comparison.often_missed(release) == []
    upload(release, wrong=lambda entry: entry.key in ("p0f", "p1f"))
    found = comparison.describe_misses(release, comparison.often_missed(release))
    assert [(miss["id"], miss["wrong"], miss["verdicts"]) for miss in found] == [("p0f", 2, 2), ("p1f", 2, 2)]
    authoring.edit(team.sample("p1f"), {"prompt": "A vase."}, by=None, base=None)
    assert comparison.send_to_recheck(release, by=None) == 1
    assert team.stages() == {"accepted": 4, "recheck": 1, "review": 1}
    assert comparison.send_to_recheck(release, ["p2t"], by=None) == 1
    with pytest.raises(ViverError, match='no sample "p9"'):
        comparison.send_to_recheck(release, ["p9"], by=None)
