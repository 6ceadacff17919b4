"""The addresses of the training pages and their API."""

from django.urls import path

from training import api, views
from training.improving import views as improving

urlpatterns = [
    path("training", views.training_list, name="trainings"),
    path("training/<int:training_id>", views.training_page, name="training"),
    path("training/estimates/<int:job_id>", views.estimate_page, name="training-estimate"),
    path("training/improve", improving.improvement_list, name="improvements"),
    path("training/improve/<int:job_id>", improving.improvement_page, name="improvement"),
    path("training/studies/<int:study_id>", views.study_page, name="study"),
    path("api/v1/trainings", api.training_list),
    path("api/v1/trainings/estimate", api.estimate),
    path("api/v1/trainings/<int:training_id>", api.training),
    path("api/v1/trainings/<int:training_id>/files", api.files, name="api-training-files"),
    path("api/v1/improvements", api.improve),
    path("api/v1/studies", api.study_list),
    path("api/v1/studies/<int:study_id>", api.study),
]
