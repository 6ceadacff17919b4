"""The leaderboard's page and its downloads."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from benchmark import releases
from benchmark.board import categories, plot, published_scores, ranking, table_exports
from benchmark.board.table import Table
from benchmark.runs import transfers
from benchmark.scoring import metrics
from viver.errors import NotFound
from viver.web.pages import viewer


@login_not_required
@require_safe
def leaderboard(request: HttpRequest) -> HttpResponse:
    """Aggregate scores only: no sample, reply, image or model setting reaches this page."""
    user = viewer(request) if request.user.is_authenticated else None
    metric = metrics.find(request.GET.get("metric") or metrics.RULE_BASED.slug)
    category = request.GET.get("category", "")
    sort = request.GET.get("sort") or "overall"
    release = releases.find_for_scores(request.GET.get("release", ""), user)
    manages = release is not None and user is not None and user.manages(release.created_by_id)
    measured = None
    offered = categories.OF_PAPER
    if release:
        offered = categories.names(ranking.columns(release))
        by = request.GET.get("by", "")
        measured = ranking.table(release, metric=metric.slug, category=category, by=by, full=manages)
        measured.sort(sort)
    reported = None
    is_own_category = release is not None and category not in ("", *categories.OF_PAPER)
    if metric.slug in published_scores.TABLE_NUMBERS and not is_own_category:
        reported = published_scores.table(metric.slug, category)
        is_own_task = measured is not None and not reported.can_sort(sort)
        reported.sort("overall" if is_own_task else sort)
    if format_name := request.GET.get("format"):
        if "paper" in request.GET:
            return _download(reported, format_name, "paper")
        return _download(measured, format_name, str(release))
    if measured and release and not measured.by:
        present = [task for task in measured.tasks if task.slug in release.balance]
        if present:
            measured.tasks = present
    context = {
        "release": release,
        "manages": manages,
        "releases": releases.with_visible_scores(user).values_list("name", flat=True),
        "metric": metric,
        "metrics": metrics.METRICS.values(),
        "category": category,
        "categories": list(offered.items()),
        "sort": sort,
        "formats": table_exports.FORMATS,
        "measured": measured,
        "reported": reported,
        "table_number": published_scores.TABLE_NUMBERS.get(metric.slug),
        "plot": plot.categories(measured) if measured and not measured.by else None,
    }
    return render(request, "benchmark/leaderboard.html", context)


def _download(table: Table | None, format_name: str, name: str) -> HttpResponse:
    if table is None:
        raise NotFound("There is no such table to export.")
    return transfers.send_table(table, format_name, name)
