import sys
from pathlib import Path

# `python -m` looks in the current folder first, where a user's own inference.py would hide Viver's package.
if not sys.flags.safe_path and Path(sys.path[0]).resolve() != Path(__file__).resolve().parent.parent:
    del sys.path[0]

from viver.main import main

main()
