"""Curves, laid out for `training/_chart.html` in a square from 0 to 100."""

from typing import Any

from training.health import Curve

# Title, which curve, whether it holds shares, and its lines.
CHARTS = (
    (
        "Reward and its parts",
        "steps",
        True,
        {
            "reward": "Reward",
            "accuracy": "Accuracy",
            "format": "Format",
            "region": "Region",
            "overlong": "Overlong",
        },
    ),
    ("Held-out samples", "tests", True, {"accuracy": "Accuracy", "balanced": "Balanced", "auc": "AUC"}),
    ("Useful groups", "steps", True, {"useful": "Mixed rewards"}),
    ("Answers", "steps", True, {"said_true": "True", "said_false": "False"}),
    ("Reply length", "steps", False, {"length": "Tokens"}),
    ("Entropy", "steps", False, {"entropy": "Nats a token"}),
)
OPTIONAL = ("region", "overlong")  # left out while they are 0


def of(found: dict[str, Any]) -> list[dict[str, Any]]:
    last = found["settings"]["steps"]
    charts = (
        {"title": title, **_chart(found[curve], names, last, shares)}
        for title, curve, shares, names in CHARTS
    )
    return [chart for chart in charts if chart["lines"]]


def _chart(curve: Curve, names: dict[str, str], last: int, shares: bool) -> dict[str, Any]:
    lines = {name: [(p["step"], p[name]) for p in curve if p.get(name) is not None] for name in names}
    lines = {name: line for name, line in lines.items() if any(v or name not in OPTIONAL for _, v in line)}
    values = [0, int(shares), *(value for line in lines.values() for _, value in line)]
    low, high = min(values), max(values) * (1 if shares else 1.1) or 1
    drawn = []
    for name, line in lines.items():
        points = [(100 * step / last, 100 * (high - value) / (high - low)) for step, value in line]
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in [points[0], *points])  # a lone point is a dot
        drawn.append({"label": names[name], "points": path, "latest": f"{line[-1][1]:.3g}"})
    return {"lines": drawn, "low": f"{low:.2g}", "high": f"{high:.2g}" if high < 10 else f"{high:.0f}", "last": last}
