"""Maximum likelihood by Newton's method, on arrays.

Fits run on an orthonormal basis of the design, one row a vector. That finds the aliased columns,
and keeps a year, its square and its cube apart in floating point.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import expit, logit

from ..engine.columns import Floats, Ints, Mask

Check = Callable[[], object]  # cancels by raising

ALIASED = 1e-10  # of a column's length, the most that may lie outside the earlier columns
_MOST_STEPS = 100
_ROWS_AT_ONCE = 2048  # which stay in the processor's cache


class Basis(NamedTuple):
    vectors: Floats
    kept: Ints  # the columns that are not aliased
    coordinates: Floats  # of every column: the matrix is vectors.T @ coordinates


class Optimum(NamedTuple):
    coordinates: Floats
    logits: Floats
    deviance: float
    drift: Floats  # what the last step did to the logits
    converged: bool


def independent(matrix: Floats, lengths: Floats) -> tuple[Floats, Ints]:
    """Gram-Schmidt on a small matrix: orthonormal rows, and the columns that each gave one."""
    vectors, kept = np.empty((min(matrix.shape), len(matrix))), []  # type: ignore[var-annotated]
    for at, column in enumerate(matrix.T):
        found = vectors[: len(kept)]
        for _ in range(2):
            column = column - (found @ column) @ found
        if (rest := np.sqrt(column @ column)) > ALIASED * lengths[at] and len(kept) < len(vectors):
            vectors[len(kept)] = column / rest
            kept.append(at)
    return vectors[: len(kept)], np.array(kept, np.int64)


def basis_of(matrix: Floats, check: Check, lengths: Floats | None = None) -> Basis:
    """`lengths` are the columns' before something was taken out of them."""
    triangle = matrix[:0]
    for start in range(0, len(matrix), _ROWS_AT_ONCE):
        check()
        rows = np.vstack([triangle, matrix[start : start + _ROWS_AT_ONCE]])
        triangle = np.asarray(np.linalg.qr(rows, "r"))
    lengths = np.linalg.norm(triangle, axis=0) if lengths is None else lengths
    vectors, kept = independent(triangle, lengths)
    coordinates = vectors @ triangle
    mixture = np.zeros(coordinates.shape)
    if len(kept):
        mixture[:, kept] = solve_triangular(coordinates[:, kept], np.eye(len(kept))).T
    return Basis(mixture @ matrix.T, kept, coordinates)


def information(vectors: Floats, variances: Floats) -> Floats:
    total, roots = np.zeros((len(vectors), len(vectors))), np.sqrt(variances)
    for start in range(0, len(roots), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        scaled = vectors[:, rows] * roots[rows]
        total += scaled @ scaled.T
    return total


class Likelihood:
    def __init__(self, y: Floats, weights: Floats, check: Check) -> None:
        self.signs, self.weights, self.check = 2 * y - 1, weights, check
        proportion = np.average(y, weights=weights)
        self.level = float(logit(proportion)) if 0 < y.sum() < len(y) else 0.0
        self.null_deviance = self.deviance(np.full(len(y), self.level))
        self.tolerance = 1e-11 * len(y) * max(weights.min(), 1e-4 * weights.mean())

    def take(self, rows: Mask) -> "Likelihood":
        return Likelihood((self.signs[rows] + 1) / 2, self.weights[rows], self.check)

    def deviance(self, logits: Floats) -> float:
        margins = self.signs * logits
        losses = np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0)
        return 2 * float(self.weights @ losses)

    def misses(self, logits: Floats) -> Floats:
        """Each row's probability of the outcome that it does not have."""
        return expit(-self.signs * logits)

    def derivatives(self, logits: Floats) -> tuple[Floats, Floats]:
        """Each row's weighted residual and variance."""
        misses = self.misses(logits)
        weighted = self.weights * misses
        return self.signs * weighted, weighted * (1 - misses)

    def maximise(
        self, vectors: Floats, start: Floats | None = None, tolerance: float | None = None
    ) -> Optimum:
        """Step until the deviance would fall by less than `tolerance`."""
        tolerance = self.tolerance if tolerance is None else tolerance
        if start is None or not self.deviance(start @ vectors) < self.null_deviance:
            start = self.level * vectors.sum(axis=1)
        coordinates, logits = start, start @ vectors
        deviance = self.deviance(logits)
        for _ in range(_MOST_STEPS):
            self.check()
            residuals, variances = self.derivatives(logits)
            gradient = vectors @ residuals
            step = np.linalg.solve(steadied(information(vectors, variances)), gradient)
            drift = step @ vectors
            converged = bool(step @ gradient < tolerance)
            for share in 0.5 ** np.arange(60):
                if (trial := self.deviance(logits + share * drift)) <= deviance * (1 + 1e-12):
                    coordinates, logits = coordinates + share * step, logits + share * drift
                    deviance = trial
                    break
            if converged:
                break
        return Optimum(coordinates, logits, deviance, drift, converged)

    def find_separated(self, vectors: Floats, optimum: Optimum) -> Mask:
        """Return the rows whose logits still diverge when the deviance has stopped falling."""
        is_diverging = (self.signs * optimum.drift > 0.1) & (self.misses(optimum.logits) < 1e-3)
        # The last step also moves a row of high leverage, though the other rows determine it.
        free = self.split_directions(vectors, is_diverging)[0]
        free_lengths = np.linalg.norm(free.T @ vectors[:, is_diverging], axis=0)
        is_diverging[is_diverging] = free_lengths > 1e-7
        return is_diverging

    @staticmethod
    def split_directions(vectors: Floats, separated: Mask) -> tuple[Floats, Floats]:
        """Return, as columns, the directions that move only `separated` rows, and the others."""
        if not separated.any():
            return np.zeros((len(vectors), 0)), np.eye(len(vectors))
        strengths, directions = np.linalg.eigh(information(vectors, (~separated).astype(float)))
        return directions[:, strengths < 1e-12], directions[:, strengths >= 1e-12]


def steadied(matrix: Floats, ridge: float = 1e-14) -> Floats:
    """Add a relative `ridge` at the level of rounding, as separation makes `matrix` singular."""
    return matrix + (ridge * matrix.diagonal().max(initial=0) + 1e-300) * np.eye(len(matrix))
