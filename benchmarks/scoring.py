"""Out-of-fold log loss, on the folds that the peers' figures were measured on."""

from collections.abc import Callable

import numpy as np
from Orange.data import Table
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from orangecontrib.lrt import LogisticTreeLearner

Method = Callable[[Table, Table], tuple[np.ndarray, int]]  # test probabilities, and leaves


def out_of_fold(method: Method, data: Table) -> tuple[float, float]:
    """The log loss, and the mean number of leaves."""
    predicted, leaves = np.empty(len(data)), []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(data.X, data.Y):
        predicted[test], size = method(data[train], data[test])
        leaves.append(size)
    predicted = predicted.clip(1e-6, 1 - 1e-6)
    loss = -np.log(np.where(data.Y == 1, predicted, 1 - predicted)).mean()
    return float(loss), float(np.mean(leaves))


def tree(**settings: object) -> Method:
    def fit_and_predict(train: Table, test: Table) -> tuple[np.ndarray, int]:
        model = LogisticTreeLearner(**settings)(train)
        return model(test, model.Probs)[:, 1], len(model.tree.leaves)

    return fit_and_predict


def _encoded(classifier: object, train: Table, test: Table) -> np.ndarray:
    """Probabilities from mean-imputed, standardised and one-hot columns."""
    categorical = np.array([variable.is_discrete for variable in train.domain.attributes])
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ~categorical),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), categorical),
    )
    return make_pipeline(encoder, classifier).fit(train.X, train.Y).predict_proba(test.X)[:, 1]


def logistic(train: Table, test: Table) -> tuple[np.ndarray, int]:
    return _encoded(LogisticRegression(max_iter=5000), train, test), 1


def forest(train: Table, test: Table) -> tuple[np.ndarray, int]:
    classifier = RandomForestClassifier(500, min_samples_leaf=10, random_state=0, n_jobs=-1)
    return _encoded(classifier, train, test), sum(own.get_n_leaves() for own in classifier)


def geometric_mean(values: list[float]) -> float:
    return float(np.exp(np.mean(np.log(values))))
