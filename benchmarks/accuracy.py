"""`python -m benchmarks.accuracy`: out-of-fold log loss, as a ratio to logistic regression's."""

import sys
from collections.abc import Mapping

import pandas as pd
from joblib import Parallel, delayed
from Orange.data import Domain, Table

from .datasets import DATA, read, suite, tutorial
from .other_sets import other_sets
from .scoring import forest, geometric_mean, logistic, out_of_fold, tree

OURS = {"Simple": tree(n_jobs=1), "Multiple": tree(node_model="multiple", n_jobs=1)}
PEERS = {
    "partykit": "partykit-glmtree",
    "Weka LMT": "weka-lmt",
    "linear-tree": "linear-tree",
    "Boosting": "boosting",
}


def measure(data: Table) -> dict[str, float]:
    row = {"Logistic": out_of_fold(logistic, data)[0]}
    for name, method in OURS.items():
        loss, row[f"{name} leaves"] = out_of_fold(method, data)
        row[name] = loss / row["Logistic"]
    return row


def measure_all(tables: Mapping[str, Table]) -> pd.DataFrame:
    rows = Parallel(n_jobs=-1)(delayed(measure)(data) for data in tables.values())
    return pd.DataFrame(rows, index=list(tables))


def show(results: pd.DataFrame, peers: list[str]) -> None:
    """Ratios, with the mean number of leaves in brackets; last, their geometric mean and median."""

    def line(name: str, baseline: str, row: Mapping[str, float]) -> None:
        ours = [f"{row[own]:.3f} ({row[f'{own} leaves']:.0f})" for own in OURS]
        theirs = ["" if pd.isna(row[peer]) else f"{row[peer]:.3f}" for peer in peers]
        print("| " + " | ".join([name, baseline, *ours, *theirs]) + " |")

    print("| " + " | ".join(["Data", "Logistic, log loss", *OURS, *peers]) + " |")
    print("|---" * (len(OURS) + len(peers) + 2) + "|")
    for name, row in results.iterrows():
        line(str(name), f"{row['Logistic']:.4f}", row)
    overall = {
        name: own.median() if "leaves" in name else geometric_mean(own.dropna().tolist())
        for name, own in results.items()
    }
    line("**Geometric mean**", "", overall)
    print(flush=True)


def flights() -> None:
    cyclic = tutorial("flights")
    variables = [variable.copy() for variable in cyclic.domain.attributes]
    for variable in variables:
        variable.attributes.clear()
    plain = Table.from_numpy(Domain(variables, cyclic.domain.class_var), cyclic.X, cyclic.Y)
    print("| Flights | Log loss |\n|---|---|")
    for name, method, data in (
        ("Logistic regression", logistic, plain),
        ("Multiple tree, no periods", OURS["Multiple"], plain),
        ("Multiple tree, with periods", OURS["Multiple"], cyclic),
        ("Random forest, 500 trees", forest, plain),
    ):
        print(f"| {name} | {out_of_fold(method, data)[0]:.4f} |", flush=True)


def main() -> None:
    if DATA.is_dir():
        peers = read("peers.csv").pivot_table("logloss", "dataset", "peer")
        ratios = {name: peers[peer] / peers["logistic"] for name, peer in PEERS.items()}
        show(measure_all(suite()).assign(**ratios), list(PEERS))
    else:
        print(f"The suite is not in {DATA}, so it is left out.", file=sys.stderr)
    show(measure_all(other_sets()), [])
    flights()


if __name__ == "__main__":
    main()
