"""The models in a comparison, and fitting them fold by fold."""

import gc
import inspect
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from dataclasses import dataclass, field
from threading import Event, Thread
from typing import NamedTuple

import numpy as np
from joblib import cpu_count
from Orange.base import Learner, Model

from ..base_learner import PREPARING, Cancelled
from ..engine.columns import Floats
from ..engine.loader import load_kernels
from ..forest_learner import GuideForestLearner, load_forest_kernels
from ..learner import LogisticTreeLearner
from .baselines import PlainLogisticLearner, SoundForestLearner
from .sizes import model_size
from .trial import Trial

_MOST_THREADS = 5  # each holds a copy of the data
_POLL_SECONDS = 0.25  # each poll and redraw takes Python's lock from the fit


class BuiltIn(NamedTuple):
    name: str
    make: Callable[[], Learner]
    about: str
    at_first: bool = True


# The usual ones come first, by speed. Each fits on one thread, as the folds run side by side.
BUILT_IN = {
    "logistic": BuiltIn(
        "Logistic regression", PlainLogisticLearner,
        "One equation for all rows. Missing values are filled in, and numbers standardised.",
    ),
    "simple": BuiltIn(
        "Simple logistic tree", lambda: LogisticTreeLearner("simple", n_jobs=1),
        "A pruned tree with the best single variable in each leaf.",
    ),
    "multiple": BuiltIn(
        "Multiple logistic tree", lambda: LogisticTreeLearner("multiple", n_jobs=1),
        "A pruned tree with all variables in each leaf.",
    ),
    "forest": BuiltIn(
        "Random forest", SoundForestLearner,
        "500 trees with at least 10 rows in each leaf. Often accurate, but cannot be read.",
    ),
    "guide_forest": BuiltIn(
        "GUIDE forest", lambda: GuideForestLearner(n_jobs=1),
        "500 trees that take missing values, categories and cycles as they come.", at_first=False,
    ),
}  # fmt: skip
USUAL = [key for key, own in BUILT_IN.items() if own.at_first]


class Fit(NamedTuple):
    probabilities: Floats  # of the fold's held-out rows
    size: float
    seconds: float
    model: Model | None  # kept where there is only one, for Calibration Plot to send on


@dataclass(eq=False)
class Entrant:
    """A learner and its fits in one trial. A run that was stopped goes on from the fits it has."""

    learner: Learner
    side_by_side: bool = False  # other learners may use threads or global seeds of their own
    fits: dict[int, Fit] = field(default_factory=dict)
    error: str = ""

    def __post_init__(self) -> None:
        # Read once, as a widget renames its learner in place.
        self.name = " ".join(str(self.learner.name).split()) or "Learner"

    def is_finished(self, trial: Trial) -> bool:
        return not self.error and len(self.fits) == len(trial.tests)


def fit_entrants(
    trial: Trial,
    entrants: Sequence[Entrant],
    report: Callable[[float, str], object] = lambda share, status: None,
) -> None:
    """Make the fits that are missing. `report(share, status)` may cancel by raising."""
    waiting = [own for own in entrants if not own.error and not own.is_finished(trial)]

    def tell(status: str = "") -> None:
        done = sum(1 if own.error else len(own.fits) / len(trial.tests) for own in waiting)
        report(done / len(waiting), status)

    with _short_collections():
        for entrant in waiting:
            if isinstance(entrant.learner, LogisticTreeLearner):
                # Compiling is no part of the fit's time.
                load_kernels(lambda: tell(PREPARING), entrant.learner.settings())
            elif isinstance(entrant.learner, GuideForestLearner):
                load_forest_kernels(lambda: tell(PREPARING))
            _fit_folds(trial, entrant, tell)
            tell()


@contextmanager
def _short_collections() -> Iterator[None]:
    """The fits set off the garbage collector, which need not look through all of Orange."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def _fit_folds(trial: Trial, entrant: Entrant, tell: Callable[[], None]) -> None:
    """Most learners cannot be interrupted, so they run in threads that can be left behind."""
    # Imported late, as it looks through the process's libraries.
    from ..engine.threads import serial_blas

    folds = deque(fold for fold in range(len(trial.tests)) if fold not in entrant.fits)
    stop = Event()

    def check(*_: object, **__: object) -> None:
        if stop.is_set():
            raise Cancelled

    def work() -> None:
        while not stop.is_set():
            try:
                fold = folds.popleft()
            except IndexError:
                return
            try:
                entrant.fits[fold] = _fit_fold(trial, entrant.learner, fold, check)
            except Exception as error:  # a learner may raise anything
                if not stop.is_set():
                    entrant.error = _error_words(error)
                stop.set()

    count = min(cpu_count(), _MOST_THREADS, len(folds)) if entrant.side_by_side else 1
    threads = [Thread(target=work, name="lrt-compare", daemon=True) for _ in range(count)]
    with serial_blas() if entrant.side_by_side else nullcontext():
        try:
            tell()
            for thread in threads:
                thread.start()
            for thread in threads:
                while thread.is_alive():
                    thread.join(_POLL_SECONDS)
                    tell()
        finally:
            stop.set()


def _fit_fold(trial: Trial, learner: Learner, fold: int, check: Callable[..., None]) -> Fit:
    training, testing = trial.split(fold)
    learner = deepcopy(learner)
    listens = "progress_callback" in inspect.signature(learner.__call__).parameters
    start = time.perf_counter()
    model = learner(training, progress_callback=check) if listens else learner(training)
    seconds = time.perf_counter() - start
    probabilities = np.asarray(model(testing, Model.Probs), float)
    if probabilities.shape != (len(testing), len(trial.target.values)) or not (
        (probabilities >= 0).all() and np.allclose(probabilities.sum(axis=1), 1, atol=1e-3)
    ):
        raise ValueError("It does not give a valid probability for every row and class.")
    return Fit(probabilities, model_size(model), seconds, None if trial.cross_validated else model)


def _error_words(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "Out of memory."
    return " ".join(str(error).split()) or type(error).__name__
