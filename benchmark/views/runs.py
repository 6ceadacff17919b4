"""A run's page, and the changes that its buttons make."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from benchmark import runs
from benchmark.forms import BudgetForm, JudgeForm, ParserForm, ThresholdForm
from benchmark.runs import judge_checks, results, slices, transfers
from benchmark.scoring import scores
from inference import registry
from viver import jobs
from viver.errors import ViverError
from viver.web.forms import checked
from viver.web.pages import errors_as_messages, researchers_only, viewer


@researchers_only
def run_page(request: HttpRequest, run_id: int) -> HttpResponse:
    user = viewer(request)
    run = runs.find(run_id, by=user)
    context = {
        "run": run,
        "release": run.release,
        "may_change": user.manages(run.created_by_id),
        "settings": runs.visible_settings(run, user),
        "job": run.job,
        "score": run.score,
        "tasks": run.release.tasks.values(),
        "extras": scores.EXTRAS,
        "causes": results.unparsed_causes(run),
        "audit": judge_checks.agreement(run) if run.judge else None,
        "judge_form": JudgeForm(user, initial={"judge": run.judge}),
        "budget_form": BudgetForm(auto_id="complete_%s"),  # the judge's form has a budget too
        "has_models": registry.chat_models(by=user).exists(),
        "parser_form": ParserForm(initial={"parser": run.parser}),
        "threshold_form": ThresholdForm.of(run, user),
    }
    if field := request.GET.get("by"):
        try:
            found = slices.of_run(run, field)
            context["slices"] = [(value, part, scores.overall(part)) for value, part in found.items()]
        except ViverError as error:
            context["slices_problem"] = str(error)
    return render(request, "benchmark/run.html", context)


@researchers_only
@require_POST
def change(request: HttpRequest, run_id: int) -> HttpResponse:
    run = runs.find_to_change(run_id, by=viewer(request))
    with errors_as_messages(request):
        match request.POST.get("change"):
            case "complete":
                budget = checked(BudgetForm(request.POST))["budget"]
                runs.complete(run, judge=request.POST.get("judge", ""), budget=budget, by=viewer(request))
            case "stop" if run.job:
                jobs.cancel(run.job, by=viewer(request))
            case "rescore":
                runs.rescore(run, parser=request.POST.get("parser", ""))
                messages.success(request, f"Rescored with the {run.parser} parser. No model was asked.")
            case "threshold":
                form = ThresholdForm(viewer(request), run.release, request.POST)
                runs.set_threshold(run, checked(form)["source"])
                messages.success(request, "Rescored. No model was asked.")
            case "publish":
                runs.publish(run)
            case "hide":
                runs.publish(run, published=False)
            case "delete":
                runs.delete(run)
                messages.success(request, f"Deleted run {run_id}.")
                return redirect(run.release)
            case _:
                raise ViverError("That is not something a run can do. Use a button on the run's page.")
    return redirect(run)


@researchers_only
def export(request: HttpRequest, run_id: int) -> StreamingHttpResponse:
    return transfers.send_run(runs.find(run_id, by=viewer(request)), viewer(request))
