"""All that is shown and sent of a comparison, worked out in one go, away from the window."""

from collections.abc import Mapping
from typing import NamedTuple

from Orange.data import Table
from Orange.evaluation import Results

from .diagnostics import Agreement, Curves, agreement, curves
from .entrants import Entrant
from .outputs import evaluation_results, predictions_table, scores_table
from .standings import Question, Standings, rank
from .trial import Trial
from .verdict import verdict


class Findings(NamedTuple):
    standings: Standings
    verdict: list[str]
    curves: dict[str, Curves]
    agreement: Agreement
    results: Results
    predictions: Table
    scores: Table


def find(trial: Trial, finished: Mapping[str, Entrant], question: Question) -> Findings:
    """`finished` holds at least one entrant, by its name."""
    standings = rank(trial, finished, question)
    rows = agreement(standings)
    return Findings(
        standings, verdict(standings), curves(standings), rows, evaluation_results(standings),
        predictions_table(standings, rows), scores_table(standings),
    )  # fmt: skip
