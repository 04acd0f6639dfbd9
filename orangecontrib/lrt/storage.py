"""A tree or a forest as dictionaries, lists, numbers and text, which is how models are saved.

A change to what this writes needs a higher FORMAT, and a migration in `migrations`.
"""

from collections.abc import Callable, Mapping
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from .engine.columns import Column
from .engine.equation import Equation
from .engine.evidence import CartEvidence, Evidence, LotusEvidence, MobEvidence
from .engine.forest.grove import Binning, Forest, Grove
from .engine.inference.estimates import Band, Estimates, read_equation
from .engine.splits import Cut, IsMissing, Sector, Subset
from .engine.summary import Profile, Summary
from .engine.terms import Level, Log, Missing, Term, Wave
from .engine.tree import Node, Subtree, Tree

FORMAT = 2

# Saved names, so that classes can move and be renamed.
_PARTS: dict[str, type] = {
    "node": Node,
    "equation": Equation,
    "evidence": Evidence,
    "lotus evidence": LotusEvidence,
    "mob evidence": MobEvidence,
    "cart evidence": CartEvidence,
    "summary": Summary,
    "profile": Profile,
    "estimates": Estimates,
    "band": Band,
    "cut": Cut,
    "is missing": IsMissing,
    "sector": Sector,
    "subset": Subset,
    "value term": Term,
    "log term": Log,
    "wave term": Wave,
    "level term": Level,
    "missing term": Missing,
}
_NAMES = {part: name for name, part in _PARTS.items()}
_GROVE = {"variables": "<i4", "sides": "u1", "shares": "<f4"}


def describe(tree: Tree, estimates: Mapping[int, Estimates]) -> dict[str, Any]:
    columns: dict[str, Column] = {}

    def plain(value: Any) -> Any:
        if isinstance(value, Column):
            return {"column": columns.setdefault(value.name, value).name}
        if type(value) in _NAMES:
            own = {field.name: plain(getattr(value, field.name)) for field in fields(value)}
            return {"part": _NAMES[type(value)], **own}
        if isinstance(value, np.ndarray):
            return {"array": value.tolist(), "dtype": value.dtype.name}
        if isinstance(value, tuple):
            return [plain(item) for item in value]
        return value.item() if isinstance(value, np.generic) else value

    nodes = [plain(node) for node in tree.grown.values()]
    plain_estimates = [plain(estimates[number]) for number in tree.grown]
    return {
        "columns": [asdict(column) for column in columns.values()],
        "nodes": nodes,
        "estimates": plain_estimates,
        "sequence": [subtree._asdict() for subtree in tree.sequence],
        "step": tree.step,
        "method": tree.method,
        "loss": tree.loss,
    }


def restore(description: dict[str, Any]) -> tuple[Tree, dict[int, Estimates]]:
    """Return the tree, and its nodes' estimates by number."""
    columns = {column["name"]: Column(**column) for column in description["columns"]}

    def live(value: Any) -> Any:
        if isinstance(value, list):
            return tuple(live(item) for item in value)
        if not isinstance(value, dict) or not value:
            return value
        if "part" in value:
            part: Callable[..., Any] = _PARTS[value["part"]]
            return part(**{name: live(item) for name, item in value.items() if name != "part"})
        if "array" in value:
            return np.array(value["array"], value["dtype"])
        return columns[value["column"]]

    nodes = {node.number: node for node in live(description["nodes"])}
    if "estimates" in description:
        estimates = dict(zip(nodes, live(description["estimates"]), strict=True))
    else:
        estimates = {number: read_equation(node.equation) for number, node in nodes.items()}
    tree = Tree(
        nodes,
        tuple(Subtree(**subtree) for subtree in description["sequence"]),
        description["step"],
        description["method"],
        description["loss"],
    )
    return tree, estimates


def plain_params(params: dict[str, Any]) -> dict[str, Any]:
    return {
        name: own.item() if isinstance(own, np.generic) else own for name, own in params.items()
    }


def describe_forest(forest: Forest) -> dict[str, Any]:
    """Its long arrays are little-endian bytes, as lists would be several times the size."""
    return {
        "binnings": [
            {
                "column": asdict(own.column),
                "edges": own.edges.tolist(),
                "bins": own.bins.tolist(),
                "n_bins": own.n_bins,
            }
            for own in forest.binnings
        ],
        "groves": [
            {name: getattr(own, name).astype(dtype).tobytes() for name, dtype in _GROVE.items()}
            for own in forest.groves
        ],
        "classes": list(forest.classes),
    }


def restore_forest(description: dict[str, Any]) -> Forest:
    classes, groves = tuple(description["classes"]), []
    for own in description["groves"]:
        variables, sides, shares = (np.frombuffer(own[name], kind) for name, kind in _GROVE.items())
        groves.append(Grove(variables, sides, shares.reshape(-1, len(classes))))
    binnings = [
        Binning(
            Column(**own["column"]), np.array(own["edges"], float),
            np.array(own["bins"], np.uint16), own["n_bins"],
        )
        for own in description["binnings"]
    ]  # fmt: skip
    return Forest(tuple(binnings), tuple(groves), classes)
