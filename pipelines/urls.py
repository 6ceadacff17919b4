from django.urls import path

from pipelines import api, views
from pipelines.cleaning import api as cleaning_api
from pipelines.cleaning import views as cleaning
from pipelines.synthetic import api as batches_api
from pipelines.synthetic import views as batches

urlpatterns = [
    path("generators", views.generator_list, name="generators"),
    path("generators/<str:generator>", views.generator_page, name="generator"),
    path("generators/<str:generator>/cover", views.cover, name="generator-cover"),
    path("generators/<str:generator>/preview", views.preview, name="generator-preview"),
    path("datasets/<str:slug>/batches", batches.batch_list, name="batches"),
    path("datasets/<str:slug>/cleaning", cleaning.cleaning, name="cleaning"),
    path("batches/<int:batch_id>", batches.batch_page),
    path("api/v1/datasets/<str:slug>/batches", batches_api.batch_list, name="api-batches"),
    path("api/v1/datasets/<str:slug>/clean", cleaning_api.clean),
    path("api/v1/datasets/<str:slug>/clean/estimate", cleaning_api.estimate),
    path("api/v1/batches/<int:batch_id>", batches_api.batch),
    path("api/v1/batches/<int:batch_id>/drops", batches_api.drops),
    path("api/v1/batches/<int:batch_id>/audit", batches_api.audit),
    path("api/v1/batches/<int:batch_id>/decide", batches_api.decide),
    path("api/v1/generators", api.generator_list),
    path("api/v1/generators/<str:generator>/preview", api.preview),
    path("api/v1/generators/<str:generator>/jobs", api.generate, name="api-generate"),
]
