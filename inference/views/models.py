"""The pages on which an admin registers, changes, tests, allows and removes models."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from inference import model_checks, providers, registry
from inference.calling import costs
from inference.forms import NewModelForm, SettingsForm
from inference.models import Model
from inference.spec import Spec
from viver import accounts
from viver.models import User
from viver.web.pages import admin_only, errors_as_messages, errors_on, require_admin, researchers_only, viewer


@researchers_only
def model_list(request: HttpRequest) -> HttpResponse:
    user = viewer(request)
    if request.method == "GET" and not user.is_admin:
        return _allowed_models_page(request, user)
    require_admin(user)
    initial = None
    if "example" in request.GET:
        initial = Spec.of(providers.SMALL_VERIFIER).model_dump() | {"name": providers.SMALL_VERIFIER_NAME}
    elif "editor" in request.GET:
        initial = {"can": ["edit"]}
    form = NewModelForm(request.POST or None, initial=initial)
    if form.is_valid():
        with errors_on(form):
            model = registry.add(form.cleaned_data["name"], form.settings())
            messages.success(request, f"Registered {model}.")
            return redirect(model)
    return render(request, "inference/models.html", {"form": form, "models": Model.objects.all()})


def _allowed_models_page(request: HttpRequest, researcher: User) -> HttpResponse:
    rows = [
        {
            **registry.describe(model, researcher),
            "is_free": costs.is_free(model.spec),
            "lacks_prices": costs.assumed(model.spec) is None,
        }
        for model in registry.usable(researcher)
    ]
    return render(request, "inference/allowed_models.html", {"models": rows})


@admin_only
def model_page(request: HttpRequest, name: str) -> HttpResponse:
    model = registry.find(name)
    form = SettingsForm(request.POST or None, initial=model.settings)
    if form.is_valid():
        with errors_on(form):
            registry.update(model, form.settings())
            messages.success(request, f"Saved {model}.")
            return redirect(model)
    context = {
        "form": form,
        "model": model,
        "job": model_checks.latest(model),
        "researchers": User.objects.filter(is_researcher=True, is_superuser=False, is_active=True),
        "allowed": set(model.researchers.all()),
        "lacks_prices": costs.assumed(model.spec) is None,
    }
    return render(request, "inference/model.html", context)


@admin_only
@require_POST
def change_researcher(request: HttpRequest, name: str) -> HttpResponse:
    """The button that was pressed is called `allow` or `disallow`, and its value names the person."""
    model = registry.find(name)
    with errors_as_messages(request):
        if "allow" in request.POST:
            registry.allow(model, accounts.find_user(request.POST["allow"]))
        elif "disallow" in request.POST:
            registry.disallow(model, accounts.find_user(request.POST["disallow"]))
    return redirect(model)


@admin_only
@require_POST
def check(request: HttpRequest, name: str) -> HttpResponse:
    model = registry.find(name)
    with errors_as_messages(request):
        model_checks.start(model, by=viewer(request))
    return redirect(model)


@admin_only
@require_POST
def remove(request: HttpRequest, name: str) -> HttpResponse:
    model = registry.find(name)
    registry.remove(model)
    messages.success(request, f"Removed {model}.")
    return redirect("models")
