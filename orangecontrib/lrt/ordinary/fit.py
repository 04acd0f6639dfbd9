"""One model's estimates, as plain data, and how they are found."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ..engine.columns import Floats, Mask
from .design import clip_overflow, design_matrix
from .likelihood import Check, Likelihood
from .sample import Columns, Sample, Source, Tally
from .solution import solve_matrix
from .terms import Terms, from_plain, to_plain
from .uncertainty import estimate_uncertainty

_ARRAYS = "estimates", "spread", "aliased", "unbounded", "constrained", "withheld", "error_df"


@dataclass(frozen=True, eq=False)
class Fit:
    terms: Terms
    regressors: Terms  # the design's columns, the intercept first
    sources: dict[str, Source]
    estimates: Floats  # 0 where aliased
    spread: Floats  # a square root of the covariance, which loses no digits to cancellation
    aliased: Mask
    unbounded: Mask  # the estimates that separation sends to infinity
    separated_rows: int
    converged: bool
    deviance: float
    null_deviance: float
    tally: Tally
    constrained: Mask  # the estimates that far values hold near 0
    withheld: Mask  # the estimates whose p-value and interval would not hold their level
    error_df: Floats  # of each estimate's t distribution, infinite for a simple design
    design_effect: float  # the coefficients' mean, 1 for a simple design

    @property
    def n_coefficients(self) -> int:
        return int(np.count_nonzero(~self.aliased))

    @property
    def df(self) -> float:
        return self.tally.cases - self.n_coefficients

    @property
    def aic(self) -> float:
        """Under weights or groups, Lumley and Scott's design-based AIC."""
        return self.deviance + 2 * self.design_effect * self.n_coefficients

    @property
    def errors(self) -> Floats:
        lengths = np.hypot.reduce(self.spread, axis=1)  # whose squares may underflow
        return np.where(self.aliased | self.unbounded, np.nan, lengths)

    def logits(self, columns: Columns, only: Mask | None = None) -> Floats:
        """The equation's value, or that of some of its regressors."""
        columns = clip_overflow(self.terms, columns)
        total = np.zeros(columns.n_rows)
        for at in np.flatnonzero(~self.aliased if only is None else only & ~self.aliased):
            with np.errstate(over="ignore"):
                part = self.estimates[at] * columns.product(self.regressors[at])
            total += part.clip(-1e305, 1e305)
        return total

    def describe(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)} | {
            "terms": to_plain(self.terms),
            "regressors": to_plain(self.regressors),
            "sources": {name: source._asdict() for name, source in self.sources.items()},
            "tally": self.tally._asdict(),
            **{name: getattr(self, name).tolist() for name in _ARRAYS},
        }

    @classmethod
    def restore(cls, plain: dict[str, Any]) -> "Fit":
        count = len(plain["estimates"])
        format_1_defaults: dict[str, Any] = {
            "constrained": [False] * count,
            "withheld": [False] * count,
            "error_df": [np.inf] * count,
            "design_effect": 1.0,
        }
        plain = format_1_defaults | plain
        live: dict[str, Any] = {
            "terms": from_plain(plain["terms"]),
            "regressors": from_plain(plain["regressors"]),
            "sources": {name: Source(**source) for name, source in plain["sources"].items()},
            "tally": Tally(**plain["tally"]),
            **{name: np.array(plain[name]) for name in _ARRAYS},
        }
        return cls(**plain | live)


def fit_terms(terms: Terms, sample: Sample, check: Check) -> Fit:
    matrix, regressors = design_matrix(terms, sample.columns)
    likelihood = Likelihood(sample.y, sample.design.weights, check)
    solution = solve_matrix(matrix, likelihood)
    del matrix
    uncertainty, design_effect = estimate_uncertainty(solution, sample)
    return Fit(
        terms=terms,
        regressors=regressors,
        sources=dict(sample.columns.sources),
        estimates=solution.estimates,
        spread=uncertainty.spread,
        aliased=solution.aliased,
        unbounded=solution.unbounded,
        separated_rows=int(solution.separated.sum()),
        converged=solution.converged,
        deviance=solution.deviance,
        null_deviance=likelihood.null_deviance,
        tally=sample.tally,
        constrained=solution.constrained,
        withheld=uncertainty.withheld,
        error_df=uncertainty.error_df,
        design_effect=design_effect,
    )
