"""`python -m benchmarks.predict`: a million rows, against scikit-learn's tree of the same depth."""

import pickle
from functools import partial

from Orange.data import Domain, Table
from sklearn.tree import DecisionTreeClassifier

from orangecontrib.lrt import LogisticTreeLearner
from orangecontrib.lrt.engine.settings import Settings
from orangecontrib.lrt.preparing.training import prepare

from .datasets import generated
from .timing import seconds

FITTED_ROWS = 30_000


def main() -> None:
    data = generated(1_000_000, 20)
    data = Table.from_numpy(data.domain, data.X.copy(), data.Y.copy())  # with no gaps in memory
    training = data[:FITTED_ROWS]
    # As another file gives them: other variables, in another order.
    domain = pickle.loads(pickle.dumps(data.domain))
    reordered = Table.from_numpy(Domain(domain.attributes[::-1]), data.X[:, ::-1].copy())
    print("| Model | Leaves | Depth | scikit-learn | Ours | Ratio | Ratio, columns reordered |")
    print("|---|---|---|---|---|---|---|")
    for node_model in "simple", "multiple":
        model = LogisticTreeLearner(node_model)(training)
        depth = max(max(model.tree.leaves).bit_length() - 1, 1)
        peer = DecisionTreeClassifier(max_depth=depth, random_state=0).fit(training.X, training.Y)
        theirs = seconds(partial(peer.predict_proba, data.X), 5)
        ours, matched = (seconds(partial(model, own, model.Probs), 5) for own in (data, reordered))
        print(
            f"| {node_model.capitalize()} | {len(model.tree.leaves)} | {depth} | {theirs:.3f} s "
            f"| {ours:.3f} s | {ours / theirs:.1f} | {matched / theirs:.1f} |"
        )
    taken = seconds(partial(prepare, data, Settings(), None, lambda: None), 3)
    print(f"\nChecking and copying that table for a fit: {taken:.2f} s")


if __name__ == "__main__":
    main()
