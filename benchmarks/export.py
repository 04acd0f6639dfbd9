"""`python -m benchmarks.export`: an exported script, against copying the file with `csv`."""

import csv
import subprocess
import sys
import tempfile
from functools import partial
from importlib.resources import files
from pathlib import Path

from Orange.data import Table

from orangecontrib.lrt import LogisticTreeLearner

from .timing import seconds

COPY = """import csv, sys
csv.writer(sys.stdout).writerows(csv.reader(open(sys.argv[1], newline="")))
"""
ROWS = 200_000


def run(code: str, folder: Path) -> float:
    (folder / "script.py").write_text(code, "utf-8")
    command = [sys.executable, "-I", "script.py", "data.csv"]
    return seconds(
        partial(subprocess.run, command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    )


def main() -> None:
    for name in "credit", "flights":
        source = files("orangecontrib.lrt.tutorials") / f"{name}.tab"
        header, _, _, *rows = csv.reader(source.read_text("utf-8").splitlines(), delimiter="\t")
        with tempfile.TemporaryDirectory() as folder:
            with open(Path(folder, "data.csv"), "w", newline="") as file:
                csv.writer(file).writerows([header, *(rows[at % len(rows)] for at in range(ROWS))])
            copying = run(COPY, Path(folder))
            for node_model in "simple", "multiple":
                code = LogisticTreeLearner(node_model)(Table(str(source))).to_python()
                taken = run(code, Path(folder))
                print(f"{name}, {node_model}: {taken:.2f} s, {taken / copying:.1f} times copying")


if __name__ == "__main__":
    main()
