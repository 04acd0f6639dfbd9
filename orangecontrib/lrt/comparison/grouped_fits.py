"""What the baselines need to fit weighted or grouped rows, which scikit-learn lacks."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.tree import DecisionTreeClassifier

from ..engine.columns import Floats, Ints
from ..engine.sampling import SamplingDesign


def compute_design_effect(X: Floats, classes: Ints, design: SamplingDesign) -> float:
    """Return Moulton's factor: how many rows say as much about a slope as one independent row.

    It is 1 unless both `X` and `classes` are correlated within groups, and the group size if a
    group's rows are identical.
    """
    if design.groups is None:
        return 1.0
    row_count = len(classes)
    membership = csr_matrix((np.ones(row_count), (design.groups, np.arange(row_count))))
    other_row_count = np.square(np.bincount(design.groups)).sum() / row_count - 1

    def compute_correlation(columns: Floats) -> float:
        centered = columns - columns.mean(axis=0)
        variance = max(np.square(centered).sum(), 1e-12)
        inflation = np.square(membership @ centered).sum() / variance
        return float(np.clip((inflation - 1) / other_row_count, 0, 1))

    indicators = classes[:, None] == np.unique(classes)
    return float(1 + other_row_count * compute_correlation(X) * compute_correlation(indicators))


class GroupBootstrapForest:
    """A random forest whose bootstrap draws whole groups, and whose trees use the weights.

    `RandomForestClassifier` draws single rows, and its use of weights depends on its version. The
    fitted attributes have its names.
    """

    def __init__(self, tree_count: int, min_leaf_rows: int) -> None:
        self.tree_count = tree_count
        self.min_leaf_rows = min_leaf_rows

    def fit(
        self, X: Floats, classes: Ints, design: SamplingDesign, report: Callable[..., object]
    ) -> "GroupBootstrapForest":
        """Fit. `report(fraction)` is called before each tree, and may cancel by raising."""
        units = np.arange(len(classes)) if design.groups is None else design.groups
        unit_count = units.max() + 1
        X = np.asarray(X, np.float32)
        rng = np.random.default_rng(0)
        self.classes_ = np.unique(classes)
        self.estimators_ = []
        for index in range(self.tree_count):
            report(index / self.tree_count)
            draw_counts = np.bincount(rng.integers(0, unit_count, unit_count), minlength=unit_count)
            tree = DecisionTreeClassifier(
                min_samples_leaf=self.min_leaf_rows, max_features="sqrt", random_state=index
            )
            # Rows of weight 0 do not count toward `min_samples_leaf`.
            tree.fit(X, classes, sample_weight=design.weights * draw_counts[units])
            self.estimators_.append(tree)
        return self

    def predict_proba(self, X: Floats) -> Floats:
        X = np.asarray(X, np.float32)
        return np.asarray(sum(tree.predict_proba(X) for tree in self.estimators_) / self.tree_count)
