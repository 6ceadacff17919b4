"""This app's pages and routes."""

from django.urls import path

from pipelines.cleaning import api as cleaning_api
from pipelines.cleaning import views as cleaning
from pipelines.generation import api as generation_api
from pipelines.generation import views as generation
from pipelines.rewards import api as rewards_api
from pipelines.rewards import views as rewards
from pipelines.scaling.episodes import api as episodes_api
from pipelines.scaling.episodes import views as episodes
from pipelines.scaling.refine import api as refinements_api
from pipelines.scaling.refine import views as refinements
from pipelines.scaling.suites import api as suites_api
from pipelines.scaling.suites import views as suites
from pipelines.synthetic import api as batches_api
from pipelines.synthetic import views as batches

urlpatterns = [
    path("generators", generation.generator_list, name="generators"),
    path("generators/<str:generator>", generation.generator_page, name="generator"),
    path("generators/<str:generator>/cover", generation.cover, name="generator-cover"),
    path("generators/<str:generator>/preview", generation.preview, name="generator-preview"),
    path("datasets/<str:slug>/batches", batches.batch_list, name="batches"),
    path("datasets/<str:slug>/cleaning", cleaning.cleaning, name="cleaning"),
    path("batches/<int:batch_id>", batches.batch_page, name="batch"),
    path("api/v1/datasets/<str:slug>/batches", batches_api.batch_list, name="api-batches"),
    path("api/v1/datasets/<str:slug>/clean", cleaning_api.clean),
    path("api/v1/datasets/<str:slug>/clean/estimate", cleaning_api.estimate),
    path("api/v1/datasets/<str:slug>/clean/restore", cleaning_api.restore),
    path("api/v1/batches/<int:batch_id>", batches_api.batch),
    path("api/v1/batches/<int:batch_id>/drops", batches_api.drops),
    path("api/v1/batches/<int:batch_id>/audit", batches_api.audit),
    path("api/v1/batches/<int:batch_id>/decide", batches_api.decide),
    path("refine", refinements.refinement_list, name="refinements"),
    path("refine/<int:refinement_id>", refinements.refinement_page, name="refinement"),
    path("suites", suites.suite_list, name="suites"),
    path("suites/<int:job_id>", suites.suite_page, name="suite"),
    path("worlds", episodes.world_list, name="worlds"),
    path("worlds/<int:job_id>", episodes.world_page, name="world"),
    path("episodes/<int:episode_id>", episodes.episode_page, name="episode"),
    path("rewards", rewards.reward_list, name="rewards"),
    path("datasets/<str:slug>/reward", rewards.watch_page, name="reward"),
    path("api/v1/reward", rewards_api.reward),
    path("api/v1/datasets/<str:slug>/reward", rewards_api.watch),
    path("api/v1/datasets/<str:slug>/reward/freeze", rewards_api.freeze),
    path("api/v1/repairs", refinements_api.repair, name="api-repairs"),
    path("api/v1/refine", refinements_api.refine),
    path("api/v1/refine/<int:refinement_id>", refinements_api.refinement),
    path("api/v1/refine/<int:refinement_id>/branch", refinements_api.branch),
    path("api/v1/refine/<int:refinement_id>/overrule", refinements_api.overrule),
    path("api/v1/refine/<int:refinement_id>/choose", refinements_api.choose),
    path("api/v1/suites", suites_api.suites, name="api-suites"),
    path("api/v1/worlds", episodes_api.worlds),
    path("api/v1/episodes/<int:episode_id>", episodes_api.episode),
    path("api/v1/generators", generation_api.generator_list),
    path("api/v1/generators/<str:generator>/preview", generation_api.preview),
    path("api/v1/generators/<str:generator>/jobs", generation_api.generate, name="api-generate"),
]
