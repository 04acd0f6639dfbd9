"""The scores, each as weighted means of case values, whose spread gives its error."""

from typing import NamedTuple

import numpy as np

from ..engine.columns import Floats, Ints, Mask
from ..portable import RAREST
from .folds import HeldOutCases


class Score(NamedTuple):
    name: str
    words: str  # in a sentence
    lower_is_better: bool
    at_cut_off: bool
    about: str


SCORES = {
    "log_loss": Score(
        "Log loss", "log loss", True, False,
        "How good the probabilities are. A confident mistake costs much. Lower is better.",
    ),
    "brier": Score(
        "Brier score", "Brier score", True, False,
        "The mean squared error of the probabilities. Lower is better.",
    ),
    "auc": Score(
        "AUC", "AUC", False, False,
        "How well the rows are ranked: 0.5 is guessing, and 1 is perfect.",
    ),
    "accuracy": Score(
        "Accuracy", "accuracy", False, True,
        "The share of rows on the right side of the cut-off. Higher is better.",
    ),
    "sensitivity": Score(
        "Sensitivity", "sensitivity", False, True,
        "The share of the class's rows that reach the cut-off. Higher is better.",
    ),
    "specificity": Score(
        "Specificity", "specificity", False, True,
        "The share of the other rows that stay below the cut-off. Higher is better.",
    ),
}  # fmt: skip


def get_value_range(score_key: str) -> tuple[float, float]:
    """Return the lowest and highest value that a case can contribute to the score."""
    return 0.0, {"log_loss": -np.log(RAREST), "brier": 2.0}.get(score_key, 1.0)


class Counterfactuals(NamedTuple):
    """The values that cases would contribute if they had another class."""

    values: Floats = np.empty(0)
    probabilities: Floats = np.empty(0)  # of those classes; of two models, the geometric mean

    def subtract(self, other: "Counterfactuals") -> "Counterfactuals":
        probabilities = np.sqrt(self.probabilities * other.probabilities)
        return Counterfactuals(self.values - other.values, probabilities)


class Stratum(NamedTuple):
    """A weighted mean over some cases, or over folds."""

    indices: Ints  # of the cases or folds
    shares: Floats  # their weights, which sum to 1
    values: Floats
    counterfactuals: Counterfactuals = Counterfactuals()

    @property
    def mean(self) -> float:
        return float(self.shares @ self.values)

    def subtract(self, other: "Stratum") -> "Stratum":
        return self._replace(
            values=self.values - other.values,
            counterfactuals=self.counterfactuals.subtract(other.counterfactuals),
        )


class ScoreTerm(NamedTuple):
    """A score, or one class's AUC. All its strata have the same mean, which is its value."""

    fold_stratum: Stratum
    case_strata: list[Stratum]  # AUC has two: the class, and the rest

    def subtract(self, other: "ScoreTerm") -> "ScoreTerm":
        pairs = zip(self.case_strata, other.case_strata, strict=True)
        case_strata = [first.subtract(second) for first, second in pairs]
        return ScoreTerm(self.fold_stratum.subtract(other.fold_stratum), case_strata)


class _Selection(NamedTuple):
    """The input of a `Stratum`, in the order of `HeldOutCases.order`."""

    mask: Mask
    values: Floats
    counterfactuals: Counterfactuals = Counterfactuals()


def compute_score_terms(
    score_key: str, cases: HeldOutCases, probabilities: Floats, event: int, cut_off: float
) -> list[ScoreTerm]:
    """Return the terms whose mean is the score: none if no fold has the classes that it needs.

    `probabilities` has a row for each element of `cases.order`, and a column for each class.
    """
    classes = cases.classes[cases.order]
    if score_key == "auc":
        events = [event] if probabilities.shape[1] == 2 else np.unique(classes)
        selections = [
            _compute_placements(cases, classes == index, probabilities[:, index])
            for index in events
        ]
    elif SCORES[score_key].at_cut_off:
        is_event = classes == event
        is_correct = (probabilities[:, event] >= cut_off) == is_event
        masks = {"sensitivity": is_event, "specificity": ~is_event}
        mask = masks.get(score_key, np.ones_like(is_event))
        selections = [[_Selection(mask, is_correct.astype(float))]]
    else:
        losses = _compute_losses(score_key, probabilities)
        is_actual = classes[:, None] == np.arange(probabilities.shape[1])
        mask = np.ones(len(classes), bool)
        counterfactuals = Counterfactuals(losses[~is_actual], probabilities[~is_actual])
        selections = [[_Selection(mask, losses[is_actual], counterfactuals)]]
    terms = (_build_term(cases, term_selections) for term_selections in selections)
    return [term for term in terms if term is not None]


def average_terms(terms: list[ScoreTerm]) -> float:
    """Return the score of `terms`, which must not be empty."""
    return float(np.mean([term.fold_stratum.mean for term in terms]))


def _compute_losses(score_key: str, probabilities: Floats) -> Floats:
    """Return the log loss or Brier score of each row, for each class that it could have."""
    if score_key == "log_loss":
        # With our own models' floor, an unseen class costs every model the same.
        return -np.log(probabilities.clip(RAREST, 1))
    losses = np.square(probabilities).sum(axis=1, keepdims=True) - 2 * probabilities + 1
    return losses / 2 if probabilities.shape[1] == 2 else losses


def _compute_placements(
    cases: HeldOutCases, is_event: Mask, probability: Floats
) -> list[_Selection]:
    """Return DeLong's placements of the events and of the other cases.

    A placement is the weighted share of the opposite class that a case is ranked correctly
    against, within its fold, as different fits' probabilities are not comparable.
    """
    weights = cases.design.weights[cases.order]
    shares_below = np.full((2, len(probability)), np.nan)  # of the non-events, and of the events
    start = 0
    for fold in cases.folds:
        rows = slice(start, start + len(fold))
        start = rows.stop
        if is_event[rows].all() or not is_event[rows].any():
            continue
        ranks = np.unique(probability[rows], return_inverse=True)[1]
        for index, mask in enumerate([~is_event[rows], is_event[rows]]):
            tied_weights = np.bincount(ranks, weights[rows] * mask)
            weights_below = tied_weights.cumsum() - tied_weights / 2
            shares_below[index, rows] = weights_below[ranks] / tied_weights.sum()
    is_ranked = ~np.isnan(shares_below[0])
    events = is_event & is_ranked
    others = ~is_event & is_ranked
    as_event = shares_below[0]
    as_other = 1 - shares_below[1]
    return [
        _Selection(events, as_event, Counterfactuals(as_event[others], probability[others])),
        _Selection(others, as_other, Counterfactuals(as_other[events], 1 - probability[events])),
    ]


def _build_term(cases: HeldOutCases, selections: list[_Selection]) -> ScoreTerm | None:
    """Average over the folds that have cases of all `selections`, and each case over repeats."""
    weights = cases.design.weights[cases.order]
    totals = [np.bincount(cases.fold_indices, weights * selection.mask) for selection in selections]
    fold_weights = np.prod(totals, axis=0)
    if not fold_weights.any():
        return None
    if cases.design.is_simple:
        # Stratified folds of independent cases differ in size by rounding alone.
        fold_weights = np.sign(fold_weights)
    fold_shares = fold_weights / fold_weights.sum()
    case_strata = []
    for (mask, values, counterfactuals), fold_totals in zip(selections, totals, strict=True):
        folds = cases.fold_indices[mask]
        shares = fold_shares[folds] * weights[mask] / fold_totals[folds]
        stratum = _average_by_index(cases.order[mask], shares, values[mask])
        case_strata.append(stratum._replace(counterfactuals=counterfactuals))
    # The selections have equal means in each fold, so the last one gives the fold scores.
    return ScoreTerm(_average_by_index(folds, shares, values[mask]), case_strata)


def _average_by_index(indices: Ints, shares: Floats, values: Floats) -> Stratum:
    share_sums = np.asarray(np.bincount(indices, shares), float)
    present = np.flatnonzero(share_sums)
    means = np.bincount(indices, shares * values)[present] / share_sums[present]
    return Stratum(present, share_sums[present] / share_sums.sum(), means)
