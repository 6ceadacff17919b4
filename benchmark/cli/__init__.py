"""The commands that this app adds to `viver`."""

from benchmark.broken_pairs.cli import broken_pairs
from benchmark.cli.leaderboard import leaderboard
from benchmark.cli.releases import release
from benchmark.cli.runs import run
from benchmark.cli.scores import evaluate, score
from benchmark.files import cli as files
from benchmark.rankings.cli import rank, ranking
from benchmark.shortcuts.cli import shortcuts

commands = [
    *files.commands,
    release,
    broken_pairs,
    shortcuts,
    evaluate,
    score,
    run,
    leaderboard,
    rank,
    ranking,
]
