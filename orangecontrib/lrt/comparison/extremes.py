"""The low and the high value that an unobserved case could have: those of the pseudo-units.

A score's whole range would always be safe, but would leave no power to tell two similar models
apart. So most extremes come from the counterfactuals, the tested cases with their class changed.
"""

from math import sqrt

import numpy as np

from .pseudo_unit import TOLERANCE
from .scores import SCORES, Stratum

# Chosen by simulation: at 1, a nearly perfect model's lead with 20 events is rarely significant.
UNWEIGHTED_FRACTION = 0.5
BORDERLINE_BRIER_SCORE = 0.25  # of a case with a probability of 0.5


def find_score_extremes(score_key: str, stratum: Stratum) -> tuple[float, float]:
    """Return the extremes of one model's values in `stratum`."""
    if not SCORES[score_key].lower_is_better:
        return 0.0, 1.0
    candidates = _list_candidates(score_key, stratum)
    return min(candidates), max(candidates)


def find_difference_extremes(
    score_key: str, stratum: Stratum, reference: Stratum
) -> tuple[float, float]:
    """Return the extremes of the values of `stratum` minus those of `reference`."""
    if SCORES[score_key].at_cut_off:
        return -1.0, 1.0
    differences = stratum.subtract(reference)
    mean = differences.mean
    # If the models are equal, the observed difference could have had the opposite sign.
    candidates = [*_list_candidates(score_key, differences), -mean]
    max_loss = max(stratum.values.max(), reference.values.max(), TOLERANCE)
    if score_key == "brier" and max_loss < BORDERLINE_BRIER_SCORE:
        # Brier scores differ only on borderline cases. None was tested, so scale up to one.
        scaled = np.abs(differences.values).max() * BORDERLINE_BRIER_SCORE / max_loss
        candidates += [-scaled, scaled]
    # The limit further from 0 has no part in the test, so the safer extreme costs no power there.
    magnitude = max(map(abs, candidates))
    if score_key == "auc":
        magnitude = max(magnitude, np.abs(differences.counterfactuals.values).max())
    return (min(candidates), magnitude) if mean >= 0 else (-magnitude, max(candidates))


def _list_candidates(score_key: str, stratum: Stratum) -> list[float]:
    """Return the observed extremes, and a counterfactual value on each side of the mean."""
    candidates = [stratum.values.min(), stratum.values.max()]
    counterfactuals = stratum.counterfactuals
    if score_key == "brier":
        return [*candidates, counterfactuals.values.min(), counterfactuals.values.max()]
    # The extreme log losses and ranks belong to the least probable classes. Use the root mean
    # square: weighted by probability or, in case that is far too low, a fraction of the unweighted.
    mean = stratum.mean
    for sign in -1, 1:
        deviations = sign * (counterfactuals.values - mean)
        mask = deviations > TOLERANCE
        if mask.any():
            squares = np.square(deviations[mask])
            weights = counterfactuals.probabilities[mask] + TOLERANCE
            weighted = sqrt(squares @ weights / weights.sum())
            unweighted = UNWEIGHTED_FRACTION * sqrt(squares.mean())
            candidates.append(mean + sign * max(weighted, unweighted))
    return candidates
