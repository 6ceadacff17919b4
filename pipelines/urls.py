from django.urls import path

from pipelines import api, views

urlpatterns = [
    path("generators", views.generator_list, name="generators"),
    path("generators/<str:generator>", views.generator_page, name="generator"),
    path("generators/<str:generator>/cover", views.cover, name="generator-cover"),
    path("generators/<str:generator>/preview", views.preview, name="generator-preview"),
    path("api/v1/generators", api.generator_list),
    path("api/v1/generators/<str:generator>/preview", api.preview),
    path("api/v1/generators/<str:generator>/jobs", api.generate, name="api-generate"),
]
