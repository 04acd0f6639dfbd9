"""`python -m orangecontrib.lrt.demo`: fit and print a tree, then show it in Orange's canvas."""

import os
import subprocess
import sys
from importlib.resources import files

from Orange.data import Table

from .base_learner import PREPARING
from .learner import LogisticTreeLearner

TUTORIALS = files("orangecontrib.lrt.tutorials")


def has_screen() -> bool:
    if os.environ.get("QT_QPA_PLATFORM") == "offscreen":
        return False
    displays = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return sys.platform in ("win32", "darwin") or bool(displays)


def main() -> int:
    # On Windows, the encoding of a pipe or a file has no ≤.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    data = Table(str(TUTORIALS / "credit.tab"))
    print(f"{PREPARING}...", file=sys.stderr)
    print(LogisticTreeLearner()(data), flush=True)
    if not has_screen():
        print("\nThere is no screen, so the canvas stays closed.", file=sys.stderr)
        return 0
    canvas = [sys.executable, "-m", "Orange.canvas", "--no-welcome", "--no-splash"]
    return subprocess.call([*canvas, str(TUTORIALS / "10-first-tree.ows")])


if __name__ == "__main__":
    sys.exit(main())
