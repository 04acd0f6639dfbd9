"""`python -m benchmarks.peers [set ...]`: fit times on the suite, against other methods'."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from threading import Timer

import pandas as pd
from Orange.classification import Learner, Model, RandomForestLearner
from Orange.data import Table
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from orangecontrib.lrt import LogisticTreeLearner

from .datasets import DATA, suite
from .scoring import geometric_mean

LIMIT = 90  # seconds a fit
MOST_RUNS = 5
ENOUGH = 10  # seconds of fitting, after which a second run is the last

SCRIPTS = Path(__file__).resolve().with_name("peer_fits")
LINEAR_TREE = (
    SCRIPTS.parents[1] / ".venv" / "linear-tree" / ("Scripts" if os.name == "nt" else "bin")
)
WEKA_JAR = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}

Runs = Generator[tuple[float, float], None, None]  # the seconds and the leaves of each fit


@dataclass
class InOrange:
    learner: Learner
    leaves: Callable[[Model], int] = lambda model: len(model.tree.leaves)

    def runs(self, data: Table) -> Runs:
        for _ in range(MOST_RUNS):
            with threadpool_limits(1):
                start = time.perf_counter()
                model = self.learner(data)
                taken = time.perf_counter() - start
            yield taken, self.leaves(model)


@dataclass
class Program:
    """A peer in another process. It times itself, which leaves out start-up and reading."""

    interpreter: Sequence[str | Path]
    script: str
    prepare: Callable[[Table], pd.DataFrame]
    how_to_install: str

    def _start(self, data: Table, runs: int, folder: str) -> subprocess.Popen:
        path = Path(folder, "data.csv")
        self.prepare(data).to_csv(path, index=False, na_rep="?")
        return subprocess.Popen(
            [*self.interpreter, SCRIPTS / self.script, path, str(runs)],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | ONE_THREAD,
            encoding="ascii",
        )

    def is_installed(self) -> bool:
        if not shutil.which(self.interpreter[0]):
            return False
        with tempfile.TemporaryDirectory() as folder:
            return "ready" in self._start(Table("iris"), 0, folder).communicate()[0]

    def runs(self, data: Table) -> Runs:
        """They end early at a crash, or at a fit that passes the limit."""
        with tempfile.TemporaryDirectory() as folder, self._start(data, MOST_RUNS, folder) as child:
            try:
                child.stdout.readline()  # "ready"
                while line := _next_line(child):
                    taken, leaves = map(float, line.split())
                    yield taken, leaves
            finally:
                child.kill()


def _next_line(child: subprocess.Popen) -> str:
    timer = Timer(LIMIT, child.kill)
    timer.start()
    try:
        return child.stdout.readline()
    finally:
        timer.cancel()


def plain(data: Table) -> pd.DataFrame:
    """With names and levels that every program reads alike."""
    frame = pd.DataFrame(data.X).add_prefix("x").assign(y=data.Y)
    for name, variable in zip(frame.columns, data.domain.variables, strict=True):
        if variable.is_discrete:
            frame[name] = frame[name].map("v{:.0f}".format, na_action="ignore")
    return frame


def filled(data: Table) -> pd.DataFrame:
    """A missing number is the mean, and a missing category a level: glmtree would drop the rows."""
    frame = plain(data)
    return frame.fillna(frame.mean(numeric_only=True)).fillna("missing")


def encoded(data: Table) -> pd.DataFrame:
    """Filled, one-hot and standardised."""
    columns = pd.get_dummies(filled(data).drop(columns="y"))
    return pd.DataFrame(scale(columns.to_numpy(float))).assign(y=data.Y)


OURS = {
    "Simple": InOrange(LogisticTreeLearner(n_jobs=1)),
    "Multiple": InOrange(LogisticTreeLearner("multiple", n_jobs=1)),
}
FOREST = InOrange(
    RandomForestLearner(n_estimators=500, random_state=0, n_jobs=1),
    lambda model: sum(tree.get_n_leaves() for tree in model.skl_model),
)
PROGRAMS = {
    "partykit": Program(
        ["Rscript"], "glmtree.R", filled, "Install R's partykit (Debian: r-cran-partykit)."
    ),
    "linear-tree": Program(
        [LINEAR_TREE / "python"], "linear_tree.py", encoded, "`make bench` installs it."
    ),
    "Weka LMT": Program(
        ["java", "-XX:+UseSerialGC", "-cp", WEKA_JAR],
        "Lmt.java",
        plain,
        "Install Weka 3.6 and a JDK (Debian: weka, default-jdk-headless), or set WEKA_JAR.",
    ),
}


def best_run(runs: Runs) -> tuple[float, float] | None:
    """Of two or more, as the first warms up."""
    done = []
    with closing(runs):
        for run in runs:
            done.append(run)
            if len(done) > 1 and sum(taken for taken, _ in done) > ENOUGH:
                break
    return min(done) if len(done) > 1 else None


def show(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def times_faster(ours: dict[str, float], theirs: dict[str, float]) -> str:
    ratios = [taken / ours[name] for name, taken in theirs.items()]
    return f"**{geometric_mean(ratios):.1f}×**" if ratios else ""


def main(chosen: Sequence[str]) -> None:
    if not DATA.is_dir():
        print(f"The suite is not in {DATA}, so the peers are left out.", file=sys.stderr)
        return
    peers: dict[str, InOrange | Program] = {"Forest": FOREST}
    for name, program in PROGRAMS.items():
        if program.is_installed():
            peers[name] = program
        else:
            print(f"{name} is left out. {program.how_to_install}", file=sys.stderr)

    methods, tables = OURS | peers, suite()
    times: dict[str, dict[str, float]] = {name: {} for name in methods}
    show("Data", *methods)
    print("|---" * (len(methods) + 1) + "|")
    for title in chosen or tables:
        cells = dict.fromkeys(methods, "")
        for name, method in methods.items():
            if run := best_run(method.runs(tables[title])):
                times[name][title], leaves = run
                cells[name] = f"{times[name][title]:.3f} s ({leaves:,.0f})"
        show(title, *cells.values())
    for own in OURS:
        ratios = (times_faster(times[own], times[peer]) for peer in peers)
        show(f"**{own} is faster by**", *[""] * len(OURS), *ratios)


if __name__ == "__main__":
    main(sys.argv[1:])
