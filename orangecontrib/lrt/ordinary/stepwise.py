"""Stepwise selection by AIC: at each step, the one term whose adding or dropping helps most.

A candidate whose floor cannot win is never fitted, so the path is that of fitting them all.
The floors hold neither for the design-based AIC nor with far values, so there all are fitted.
"""

from collections.abc import Callable, Iterator
from functools import cache
from heapq import heapify, heappop, heappush
from itertools import combinations
from itertools import product as cartesian
from math import prod
from typing import NamedTuple

import numpy as np

from ..engine.columns import Floats
from .design import prepare_columns, require_room, room_for
from .far_values import find_far_values
from .floors import Floors
from .likelihood import ALIASED, Likelihood, Optimum, basis_of, independent
from .sample import Columns, Sample
from .solution import solve_matrix
from .terms import Factor, Term, Terms, as_terms, is_margin, product, with_margins
from .uncertainty import compute_effect_root, compute_mean_effect

_TOLERANCE = 1e-4  # of a fit's deviance
_TIE = 1e-3  # in AIC, where the smaller model wins
_CELLS_AT_ONCE = 3_000_000


class Step(NamedTuple):
    added: bool
    term: Term  # empty for the start
    terms: Terms
    n_coefficients: int
    deviance: float
    design_effect: float = 1.0

    @property
    def aic(self) -> float:
        return self.deviance + 2 * self.design_effect * self.n_coefficients


class Path(NamedTuple):
    steps: list[Step]
    too_large: list[Term]  # candidates for which the model had no room


class _Model(NamedTuple):
    step: Step
    vectors: Floats
    coordinates: dict[Term, Floats]  # of each term's columns, in the first so many vectors
    optimum: Optimum


def select(
    sample: Sample, start: Terms, others: Terms, order: int, report: Callable[[int], object]
) -> Path:
    """Search the products of up to `order` of the single terms in `start` and `others`.

    An interaction comes only after the terms that it builds on, and leaves before them.
    `report(steps taken)` may cancel by raising.
    """
    steps: list[Step] = []
    start = tuple(term for term in with_margins(start) if len(term) <= order)
    require_room(start, sample.columns)
    singles = as_terms(term for term in (*start, *others) if len(term) == 1)
    # The reference levels change no AIC, and must not decide a tie either.
    sample = sample._replace(columns=sample.columns.drop_references())

    def check() -> None:
        report(max(len(steps) - 1, 0))

    def list_additions(terms: Terms) -> list[Term]:
        return list(_additions(terms, singles, order))

    has_floors = sample.design.is_simple and not _has_far_values(sample.columns, singles, order)
    search = (_BoundedSearch if has_floors else _ExhaustiveSearch)(sample, check)
    for step in search.iterate_steps(start, list_additions):
        steps.append(step)  # one at a time, as `check` reports their number
    return Path(steps, list(search.too_large))


def _has_far_values(columns: Columns, singles: Terms, order: int) -> bool:
    """Whether a term in `singles` has far values, or a product of up to `order` of them may."""
    numeric = tuple(term for term in singles if columns.sources[term[0].variable].levels is None)
    columns = prepare_columns(numeric, columns)
    # A row that is 1,000 typical scales away in two columns is far in their product.
    distant_counts = np.zeros(columns.n_rows)
    for term in numeric:
        values = columns.product(term)
        if find_far_values(values).any():
            return True
        distant_counts += find_far_values(values, 1e3)
    return order > 1 and bool(distant_counts.max() > 1)


def _additions(terms: Terms, singles: Terms, order: int) -> Iterator[Term]:
    present = {(), *terms}
    # A category's own slope may be dropped, but nothing is built on it.
    bases = [t for t in ((), *terms) if len(t) < order and all(f.level is None for f in t)]
    for term in dict.fromkeys(product(*base, *single) for base in bases for single in singles):
        if term not in present and present.issuperset(combinations(term, len(term) - 1)):
            yield term


class _Search:
    """Lists the neighbours of a model, for both kinds of search."""

    def __init__(self, sample: Sample, check: Callable[[], object]) -> None:
        self.sample = sample
        self.columns = sample.columns
        self.check = check
        self.likelihood = Likelihood(sample.y, sample.design.weights, check)
        self.too_large: dict[Term, None] = {}

    def _list_moves(self, terms: Terms, additions: list[Term]) -> tuple[list[Term], list[Term]]:
        """Return the `terms` that can be dropped, and the `additions` that there is room for."""
        room = room_for(self.columns.n_rows) - sum(map(self._width, ((), *terms)))
        self.too_large |= dict.fromkeys(term for term in additions if self._width(term) > room)
        drops = [term for term in terms if not any(is_margin(term, other) for other in terms)]
        return drops, [term for term in additions if 0 < self._width(term) <= room]

    def _width(self, term: Term) -> int:
        categorical = filter(self.columns.is_categorical, term)
        return prod(len(self.columns.sources[own.variable].seen) - 1 for own in categorical)


class _ExhaustiveSearch(_Search):
    def iterate_steps(
        self, start: Terms, list_additions: Callable[[Terms], list[Term]]
    ) -> Iterator[Step]:
        best: Step | None = self._fit_step(False, (), start)
        while best is not None:
            yield best
            terms = best.terms
            lowest_aic = best.aic
            best = None
            drops, additions = self._list_moves(terms, list_additions(terms))
            for term in drops + additions:
                is_added = term not in terms
                moved = (*terms, term) if is_added else (own for own in terms if own != term)
                step = self._fit_step(is_added, term, as_terms(moved))
                if (aic := step.aic + (_TIE if is_added else -_TIE)) < lowest_aic:
                    best = step
                    lowest_aic = aic

    def _fit_step(self, added: bool, term: Term, terms: Terms) -> Step:
        columns = prepare_columns(terms, self.columns)
        # Uncentered, as the mean of a column with a far value would round the others away.
        regressors = (
            regressor
            for own in ((), *terms)
            for regressor in cartesian(
                *(
                    columns.indicators(f.variable)[1:] if columns.is_categorical(f) else [f]
                    for f in own
                )
            )
        )
        matrix = np.array([columns.product(regressor) for regressor in regressors]).T
        solution = solve_matrix(matrix, self.likelihood)
        design_effect = compute_mean_effect(compute_effect_root(solution, self.sample))
        coefficient_count = int(np.count_nonzero(~solution.aliased))
        return Step(added, term, terms, coefficient_count, solution.deviance, design_effect)


class _BoundedSearch(_Search):
    def __init__(self, sample: Sample, check: Callable[[], object]) -> None:
        super().__init__(sample, check)
        self._factor_rows = cache(self._rows_of)

    def iterate_steps(
        self, start: Terms, list_additions: Callable[[Terms], list[Term]]
    ) -> Iterator[Step]:
        model: _Model | None = self.first(start)
        while model is not None:
            yield model.step
            model = self.next(model, list_additions(model.step.terms))

    def first(self, terms: Terms) -> _Model:
        blocks = [self._block(term) for term in ((), *terms)]
        basis = basis_of(np.vstack(blocks).T, self.check)
        parts = np.split(basis.coordinates, np.cumsum([len(own) for own in blocks])[:-1], axis=1)
        coordinates = dict(zip(((), *terms), parts, strict=True))
        return self._fitted(False, (), basis.vectors, coordinates, None)

    def next(self, model: _Model, additions: list[Term]) -> _Model | None:
        """The best neighbour, if it is better than the model."""
        drops, additions = self._list_moves(model.step.terms, additions)
        screen = Floors(self.likelihood, model.vectors, model.optimum)
        spans = {}
        for term in drops:
            self.check()
            spans[term] = _span_without(model, term)
        floors = {term: screen.roughly_without(span) for term, span in spans.items()}
        for batch in self._batches(additions):
            self.check()
            widths = [self._width(term) for term in batch]
            floors |= zip(batch, screen.roughly_with(self._block(*batch), widths), strict=True)
        # A rough floor that could win is replaced by a closer one, and that by the fit.
        ties = {term: -_TIE if term in spans else _TIE for term in floors}
        queue = [(floor + ties[term], at, term) for at, (term, floor) in enumerate(floors.items())]
        heapify(queue)
        best, lowest, refined = None, model.step.aic, set()
        while queue and queue[0][0] < lowest:
            self.check()
            _, at, term = heappop(queue)
            span = spans.get(term)
            if term not in refined:
                refined.add(term)
                floor = screen.with_(self._block(term)) if span is None else screen.without(span)
                heappush(queue, (floor + ties[term], at, term))
                continue
            other = self._with(model, term) if span is None else self._without(model, term, span)
            if other.step.aic + ties[term] < lowest:
                best, lowest = other, other.step.aic + ties[term]
        return best

    def _with(self, model: _Model, term: Term) -> _Model:
        block = self._block(term)
        lengths, inside = np.linalg.norm(block, axis=1), np.zeros((len(model.vectors), len(block)))
        for _ in range(2):
            overlap = block @ model.vectors.T
            block, inside = block - overlap @ model.vectors, inside + overlap.T
        new = basis_of(block.T, self.check, lengths)
        coordinates = model.coordinates | {term: np.vstack([inside, new.coordinates])}
        start = np.append(model.optimum.coordinates, np.zeros(len(new.kept)))
        return self._fitted(True, term, np.vstack([model.vectors, new.vectors]), coordinates, start)

    def _without(self, model: _Model, term: Term, span: Floats) -> _Model:
        coordinates = {
            other: span[:, : len(own)] @ own
            for other, own in model.coordinates.items()
            if other != term
        }
        start = span @ model.optimum.coordinates
        return self._fitted(False, term, span @ model.vectors, coordinates, start)

    def _fitted(
        self, added: bool, term: Term, vectors: Floats, coordinates: dict[Term, Floats],
        start: Floats | None,
    ) -> _Model:  # fmt: skip
        optimum = self.likelihood.maximise(vectors, start, _TOLERANCE)
        step = Step(added, term, as_terms(coordinates), len(vectors), optimum.deviance)
        return _Model(step, vectors, coordinates, optimum)

    def _batches(self, terms: list[Term]) -> Iterator[list[Term]]:
        batch: list[Term] = []
        cells = 0
        for term in terms:
            batch.append(term)
            cells += self._width(term) * self.columns.n_rows
            if cells >= _CELLS_AT_ONCE or term is terms[-1]:
                yield batch
                batch, cells = [], 0

    def _block(self, *terms: Term) -> Floats:
        """What each term adds to a model that has its margins, one row a column."""
        products = [parts for term in terms for parts in cartesian(*map(self._factor_rows, term))]
        block = np.empty((len(products), self.columns.n_rows))
        for row, parts in zip(block, products, strict=True):
            row[:] = parts[0] if parts else 1
            for part in parts[1:]:
                row *= part
        return block

    def _rows_of(self, factor: Factor) -> list[np.ndarray]:
        if self.columns.is_categorical(factor):
            codes = self.columns.values[factor.variable]
            return [codes == code for code in self.columns.sources[factor.variable].seen[1:]]
        values = self.columns.factor(factor)
        if factor.level is not None:
            return [values]
        # With the margins present, centring and scaling change no fit.
        spread = np.ptp(values)
        varies = spread > ALIASED * np.abs(values).max()
        return [(values - values.mean()) / spread if varies else np.zeros(len(values))]


def _span_without(model: _Model, term: Term) -> Floats:
    """Orthonormal mixtures of the model's vectors that span its other terms."""
    others = [own for other, own in model.coordinates.items() if other != term]
    matrix, at = np.zeros((len(model.vectors), sum(own.shape[1] for own in others))), 0
    for own in others:
        matrix[: len(own), at : at + own.shape[1]] = own
        at += own.shape[1]
    return independent(matrix, np.linalg.norm(matrix, axis=0))[0]
