"""The addresses of the annotation pages and routes."""

from django.urls import path

from annotation.api import datasets as datasets_api
from annotation.api import quality as quality_api
from annotation.api import queues as queues_api
from annotation.api import samples as samples_api
from annotation.api import tasks as tasks_api
from annotation.api import team as team_api
from annotation.views import datasets, joining, quality, samples, tasks, team, work

DATASET = "api/v1/datasets/<str:slug>"
ASSIGNMENT = "api/v1/assignments/<uuid:assignment_id>"

urlpatterns = [
    path("", datasets.home, name="home"),
    path("datasets/<str:slug>", datasets.dashboard, name="dataset"),
    path("datasets/<str:slug>/covers/<uuid:revision_id>", datasets.cover, name="cover"),
    path("datasets/<str:slug>/settings", datasets.settings, name="dataset-settings"),
    path("datasets/<str:slug>/deletion", datasets.deletion, name="dataset-deletion"),
    path("stored-images/<str:digest>/deletion", datasets.image_deletion, name="image-deletion"),
    path("datasets/<str:slug>/blockers", datasets.blockers, name="blockers"),
    path("datasets/<str:slug>/people", datasets.people, name="people-figures"),
    path("datasets/<str:slug>/by-meta", datasets.meta_table, name="meta-table"),
    path("datasets/<str:slug>/take-part", team.take_part, name="take-part"),
    path("datasets/<str:slug>/void-imported-votes", team.void_imported_votes, name="void-imported-votes"),
    path("datasets/<str:slug>/team", team.team, name="team"),
    path("datasets/<str:slug>/team/<str:name>", team.member, name="member"),
    path("datasets/<str:slug>/invitations/<int:invitation_id>/withdraw", team.withdraw, name="withdraw"),
    path("datasets/<str:slug>/author", samples.author, name="author"),
    path("datasets/<str:slug>/samples", samples.browse, name="samples"),
    path("datasets/<str:slug>/samples/send", samples.send, name="send-samples"),
    path("datasets/<str:slug>/samples/<uuid:sample_id>", samples.sample, name="sample"),
    path("datasets/<str:slug>/samples/<uuid:sample_id>/edit", samples.edit, name="edit-sample"),
    path("datasets/<str:slug>/samples/<uuid:sample_id>/comments", quality.comment, name="comment"),
    path("datasets/<str:slug>/samples/<uuid:sample_id>/meta", samples.set_meta, name="set-meta"),
    path("datasets/<str:slug>/samples/use", quality.use, name="use-samples"),
    path("datasets/<str:slug>/guidelines", quality.task_guidelines, name="guidelines"),
    path("datasets/<str:slug>/queues/<str:stage>", work.work, name="work"),
    path("join/<str:secret>", joining.join, name="invitation"),
    path("tasks", tasks.task_list, name="tasks"),
    path("tasks/<str:task_slug>", tasks.task, name="task"),
    path("tasks/<str:task_slug>/remove", tasks.remove, name="remove-task"),
    path("api/v1/tasks", tasks_api.task_list),
    path("api/v1/tasks/<str:task_slug>", tasks_api.task),
    path("api/v1/datasets", datasets_api.dataset_list),
    path(DATASET, datasets_api.dataset),
    path(f"{DATASET}/deletion", datasets_api.deletion),
    path(f"{DATASET}/archive", datasets_api.archive),
    path("api/v1/stored-images/<str:digest>", datasets_api.image_deletion),
    path(f"{DATASET}/status", datasets_api.status),
    path(f"{DATASET}/dashboard", datasets_api.dashboard),
    path(f"{DATASET}/take-part", team_api.take_part),
    path(f"{DATASET}/members", team_api.member_list),
    path(f"{DATASET}/members/<str:name>", team_api.member),
    path(f"{DATASET}/members/<str:name>/replace", team_api.replace),
    path(f"{DATASET}/members/<str:name>/successor-link", team_api.successor_link),
    path(f"{DATASET}/members/<str:name>/void-votes", team_api.void_votes),
    path(f"{DATASET}/void-imported-votes", team_api.void_imported_votes),
    path(f"{DATASET}/invitations", team_api.invitation_list),
    path(f"{DATASET}/invitations/<int:invitation_id>", team_api.invitation),
    path(f"{DATASET}/samples", samples_api.samples, name="api-samples"),
    path(f"{DATASET}/samples/send", samples_api.send),
    path(f"{DATASET}/samples/<uuid:sample_id>", samples_api.sample, name="api-sample"),
    path(f"{DATASET}/samples/<uuid:sample_id>/comments", quality_api.thread_list),
    path(f"{DATASET}/samples/use", quality_api.use),
    path(f"{DATASET}/samples/check", quality_api.check),
    path(f"{DATASET}/guidelines", quality_api.task_guidelines),
    path(f"{DATASET}/queues/<str:stage>", queues_api.queue, name="api-queue"),
    path(f"{DATASET}/queues/<str:stage>/next", queues_api.next_assignment),
    path(f"{DATASET}/queues/<str:stage>/leave", queues_api.leave),
    path(f"{DATASET}/queues/<str:stage>/unskip", queues_api.unskip),
    path(f"{ASSIGNMENT}/submit", queues_api.submit),
    path(f"{ASSIGNMENT}/skip", queues_api.skip),
    path(f"{ASSIGNMENT}/undo", queues_api.undo),
    path(f"{ASSIGNMENT}/images/<int:number>", queues_api.image, name="assignment-image"),
    path("api/v1/revisions/<uuid:revision_id>/images/<int:number>", samples_api.image, name="revision-image"),
]
