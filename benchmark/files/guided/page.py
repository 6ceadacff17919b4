"""The steps of the guided import's page, for a new dataset and for an existing one."""

from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from django.core.files.storage import default_storage
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.access import Access
from annotation.tasks import catalogue
from benchmark.files.forms import regions_field
from benchmark.files.guided import reading_plan, starting, uploads
from benchmark.files.guided.choices import Choices, Draft
from benchmark.files.guided.questions import MAX_QUESTIONS, Typed
from benchmark.files.guided.reading_plan import Plan
from benchmark.files.guided.uploads import Upload
from viver.errors import ViverError
from viver.models import Job
from viver.web.pages import viewer

USUAL_RANKING_QUESTION = "Does the image show what its prompt describes?"


class GuidedPage:
    """`access` is to the dataset that gets the import, or None for a new one."""

    def __init__(self, request: HttpRequest, template: str, access: Access | None) -> None:
        self.request = request
        self.user = viewer(request)
        self.template = template
        self.access = access
        self.draft = Draft(request.session, access.dataset.slug if access else "")

    def respond(self, context: dict[str, Any]) -> HttpResponse:
        """`context` has the `job` whose outcome the page shows, if there is one."""
        starting.take_back_failed(self.user)
        try:
            if upload := self._upload(context.get("job")):
                return self._with_upload(upload, context)
        except ViverError as error:
            context |= {"error": str(error), "status": error.status}
        return render(self.request, self.template, context, status=context.get("status"))

    def _upload(self, job: Job | None) -> Upload | None:
        if ticket := self.request.POST.get("upload") or self.request.GET.get("upload"):
            return uploads.find(ticket, by=self.user)
        if job is None or job.created_by != self.user or "upload" not in job.params:
            return None
        if job.state == Job.State.SUCCEEDED:
            self.draft.forget(job.params.get("name", ""))
        if job.is_resumable and default_storage.exists(job.params["upload"]):
            return uploads.ticketed(job.params["upload"], job.params.get("name", "the upload"), self.user)
        return None

    def _with_upload(self, upload: Upload, context: dict[str, Any]) -> HttpResponse:
        is_preview = "HX-Request" in self.request.headers
        if not is_preview and (job := starting.import_of(upload, self.user)):
            return redirect(job.link)
        if self.request.method == "POST":
            self.draft.save(self.request.POST, upload.title)
        choices = self.draft.choices(upload.title)
        if context.get("to_rank") and not (choices.questions or choices.tasks):
            choices = replace(choices, questions=[Typed(USUAL_RANKING_QUESTION)])
        plan = reading_plan.make(upload, choices, self.access)
        if self.request.method == "POST" and not is_preview:
            try:
                return redirect(self._start(upload, choices, plan).link)
            except ViverError as error:
                context |= {"error": str(error), "status": error.status}
        context |= self._form(upload, choices, plan)
        template = "benchmark/files/guided/_followed.html" if is_preview else self.template
        return render(self.request, template, context, status=context.get("status"))

    def _start(self, upload: Upload, choices: Choices, plan: Plan) -> Job:
        plan.check()
        if self.access:
            return starting.start(upload, plan.target, by=self.user, tasks=plan.tasks)
        new_dataset = choices.new_dataset()
        target = replace(plan.target, dataset=new_dataset.slug)
        return starting.start(upload, target, by=self.user, tasks=plan.tasks, new_dataset=new_dataset)

    def _form(self, upload: Upload, choices: Choices, plan: Plan) -> dict[str, Any]:
        known = catalogue.everything().values()
        typed = list(choices.questions)
        while len(typed) < 2 or (any(typed[-1]) and len(typed) < MAX_QUESTIONS):
            typed.append(Typed())
        tasks = plan.question_tasks + [None for _ in typed]
        return {
            "upload": upload,
            "choices": choices,
            "plan": plan,
            "questions": list(zip(typed, tasks, strict=False)),
            "max_questions": MAX_QUESTIONS,
            "may_add_tasks": self.access is None or self.access.is_admin,
            "takes_votes": reading_plan.takes_votes(self.access),
            "own_tasks": [task for task in known if not task.is_built_in],
            "built_in_tasks": [task for task in known if task.is_built_in],
            "ticks_built_in": any(task.is_built_in and task.slug in choices.tasks for task in known),
            "suggested_name": "" if self.access else starting.free_name(PurePosixPath(upload.title).stem),
            "frames": regions_field(),
        }
