"""The pages and API routes of releases, runs, the leaderboard, rankings and shortcut reports."""

from django.urls import path

from benchmark.api import releases as releases_api
from benchmark.api import runs as runs_api
from benchmark.broken_pairs import api as broken_pairs_api
from benchmark.broken_pairs import views as broken_pairs
from benchmark.files import urls as files
from benchmark.rankings import api as rankings_api
from benchmark.rankings import views as rankings
from benchmark.shortcuts import api as shortcuts_api
from benchmark.shortcuts import views as shortcuts
from benchmark.views import leaderboard, releases, runs, samples

urlpatterns = [
    *files.urlpatterns,
    path("leaderboard", leaderboard.leaderboard, name="leaderboard"),
    path("releases", releases.release_list, name="releases"),
    path("releases/<str:name>", releases.release_page, name="release"),
    path("releases/<str:name>/publish", releases.publish, name="publish-release"),
    path("releases/<str:name>/deletion", releases.deletion, name="release-deletion"),
    path("releases/<str:name>/samples", samples.sample_list, name="release-samples"),
    path("releases/<str:name>/samples/<int:position>", samples.sample_page, name="release-sample"),
    path(
        "releases/<str:name>/samples/<int:position>/images/<int:number>", samples.image, name="release-image"
    ),
    path("releases/<str:name>/compare", samples.compare, name="compare"),
    path("releases/<str:name>/missed", samples.missed, name="missed"),
    path("releases/<str:name>/shortcuts", shortcuts.of_release, name="release-shortcuts"),
    path("datasets/<str:slug>/shortcuts", shortcuts.of_dataset, name="dataset-shortcuts"),
    path("releases/<str:name>/broken-pairs", broken_pairs.of_release, name="release-broken-pairs"),
    path("datasets/<str:slug>/broken-pairs", broken_pairs.of_dataset, name="dataset-broken-pairs"),
    path("runs/<int:run_id>", runs.run_page, name="run"),
    path("runs/<int:run_id>/change", runs.change, name="change-run"),
    path("runs/<int:run_id>/export", runs.export, name="run-export"),
    path("runs/<int:run_id>/replies", samples.reply_list, name="run-replies"),
    path("runs/<int:run_id>/audit", samples.check_judge, name="run-audit"),
    path("datasets/<str:slug>/rankings", rankings.ranking_list, name="rankings"),
    path("rankings/<int:ranking_id>", rankings.ranking_page, name="ranking"),
    path("rankings/<int:ranking_id>/change", rankings.change, name="change-ranking"),
    path("api/v1/datasets/<str:slug>/rankings", rankings_api.ranking_list),
    path("api/v1/datasets/<str:slug>/rankings/upload", rankings_api.upload),
    path("api/v1/rankings/<int:ranking_id>", rankings_api.ranking),
    path("api/v1/paper/leaderboard", releases_api.reported),
    path("api/v1/releases", releases_api.release_list),
    path("api/v1/releases/<str:name>", releases_api.release),
    path("api/v1/releases/<str:name>/deletion", releases_api.deletion),
    path("api/v1/releases/<str:name>/archive", releases_api.archive),
    path("api/v1/releases/<str:name>/leaderboard", releases_api.leaderboard),
    path("api/v1/releases/<str:name>/samples", releases_api.samples),
    path("api/v1/releases/<str:name>/missed", releases_api.missed),
    path("api/v1/releases/<str:name>/recheck", releases_api.recheck),
    path("api/v1/releases/<str:name>/shortcuts", shortcuts_api.of_release),
    path("api/v1/datasets/<str:slug>/shortcuts", shortcuts_api.of_dataset),
    path("api/v1/releases/<str:name>/broken-pairs", broken_pairs_api.of_release),
    path("api/v1/datasets/<str:slug>/broken-pairs", broken_pairs_api.of_dataset),
    path("api/v1/releases/<str:name>/runs", runs_api.run_list),
    path("api/v1/releases/<str:name>/runs/upload", runs_api.upload),
    path("api/v1/releases/<str:name>/runs/open", runs_api.open_run),
    path("api/v1/runs/<int:run_id>", runs_api.run),
    path("api/v1/runs/<int:run_id>/complete", runs_api.complete),
    path("api/v1/runs/<int:run_id>/rescore", runs_api.rescore),
    path("api/v1/runs/<int:run_id>/threshold", runs_api.threshold),
    path("api/v1/runs/<int:run_id>/slices", runs_api.slice_list),
    path("api/v1/runs/<int:run_id>/replies", runs_api.reply_list),
    path("api/v1/runs/<int:run_id>/export", runs_api.export),
    path("api/v1/runs/<int:run_id>/compare/<int:other_id>", runs_api.compare),
    path("api/v1/runs/<int:run_id>/audit", runs_api.check_judge),
]
