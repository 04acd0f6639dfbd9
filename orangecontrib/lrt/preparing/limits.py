"""The sizes past which a fit would fill a laptop's memory, or seem never to end."""

from collections.abc import Mapping

from Orange.data import Table, Variable

MOST_CELLS = 100_000_000  # rows × features, and rows × terms in a multiple model
MOST_FEATURES = 20_000
MOST_CLASSES = 100  # that each get a tree
MOST_TERMS = 2_500  # an equation's memory grows with their square, and its time with their cube

_FEWER_COLUMNS = "Keep fewer features with Select Columns or Rank"


def require_size(data: Table) -> None:
    """Before anything is copied: a sparse table is fitted as a dense one."""
    rows, features = len(data), len(data.domain.attributes)
    if features > MOST_FEATURES:
        raise ValueError(
            f"The data has {features:,} features, and the limit is {MOST_FEATURES:,}.\n"
            f"{_FEWER_COLUMNS}."
        )
    if rows * features > MOST_CELLS:
        zeros = ", counting a sparse table's zeros" * bool(data.is_sparse())
        raise ValueError(
            f"The data has {rows:,} rows × {features:,} features, and the limit is "
            f"{MOST_CELLS:,} cells{zeros}.\n{_FEWER_COLUMNS}, or take at most "
            f"{MOST_CELLS // features:,} rows with Data Sampler."
        )


def require_few_classes(target: Variable, classes: int) -> None:
    if classes > MOST_CLASSES:
        raise ValueError(
            f"The target '{target.name}' has {classes:,} classes, and the limit is {MOST_CLASSES}."
            "\nChoose another target, merge its rare classes in Edit Domain, or have a tree "
            "predict one class against the rest."
        )


def require_few_terms(terms: Mapping[str, int], rows: int) -> None:
    """`terms` says how many each regressor brings to an equation that holds them all."""
    total, most = sum(terms.values()), min(MOST_TERMS, MOST_CELLS // rows)
    if total > most:
        widest = max(terms, key=terms.__getitem__)
        culprit = f" '{widest}' alone brings {terms[widest]:,}." * (terms[widest] > 4)
        sample = ", or take fewer rows with Data Sampler" * (total <= MOST_TERMS)
        raise ValueError(
            f"An equation would have {total:,} terms or more, and the limit for {rows:,} rows is "
            f"{most:,}.{culprit}\nUse the simple model, or make some variables split only in "
            f"Variable Roles{sample}."
        )
