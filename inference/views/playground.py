"""The playground, where an admin or a researcher asks one model about one prompt."""

from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from inference import registry, verifier
from inference.forms import VerifyForm
from inference.verdicts import verifications
from viver.api.images import preview_url
from viver.errors import NotFound
from viver.images import serving
from viver.models import Image
from viver.web.pages import errors_on, researchers_only, viewer

EARLIER_SHOWN = 8


@researchers_only
def playground(request: HttpRequest, job_id: int | None = None) -> HttpResponse:
    """With a job, its verdict is shown and its input is ready to be changed and asked again."""
    user = viewer(request)
    job = None if job_id is None else verifications.find(job_id, user)
    if job:
        claim = job.params.get("claim", {})
        checklist = "\n".join(claim.get("checks", []))
        initial = job.params | {"roles": "edit" if claim.get("labels") else "", "checklist": checklist}
        chosen = [image["id"] for image in job.params["images"]]
    else:
        initial = {"model": request.GET.get("model")}
        chosen = []
    form = VerifyForm(request.POST or None, by=user, initial=initial)
    if form.is_bound:
        chosen = request.POST.getlist("images")
    if form.is_valid():
        with errors_on(form):
            started = verifications.start(
                registry.find(form.cleaned_data["model"], by=user),
                prompt=form.cleaned_data["prompt"],
                verbatim=form.cleaned_data["verbatim"],
                is_edit=form.cleaned_data["roles"] == "edit",
                checklist=form.cleaned_data["checklist"].splitlines(),
                images=chosen,
                by=user,
            )
            return redirect(started.link)
    earlier = verifications.history(user)
    if job:
        earlier = earlier.exclude(pk=job.pk)
    context = {
        "form": form,
        "job": job,
        "chosen": [(digest, preview_url(user, digest)) for digest in chosen if digest.isalnum()],
        "max_images": verifier.MAX_IMAGES,
        "has_models": bool(form.models),
        "earlier": earlier[:EARLIER_SHOWN],
    }
    return render(request, "inference/playground.html", context)


@researchers_only
def verdict(request: HttpRequest, job_id: int) -> HttpResponse:
    """Polled while the model works, so that nothing typed meanwhile is lost to a reload."""
    job = verifications.find(job_id, viewer(request))
    return render(request, "inference/_verdict.html", {"job": job})


@researchers_only
def image(request: HttpRequest, digest: str) -> FileResponse:
    """A researcher gets only the images of their own verifications."""
    user = viewer(request)
    stored = get_object_or_404(Image, pk=digest)
    asked_about = verifications.history(user).filter(params__images__contains=[{"id": stored.digest}])
    if not (user.is_admin or asked_about.exists()):
        raise NotFound("There is no such image.")
    return serving.response(stored.digest, request.GET)
