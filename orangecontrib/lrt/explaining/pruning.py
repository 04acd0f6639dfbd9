"""The sizes that a tree can have: their errors, the chosen one, and what that choice says."""

from itertools import accumulate

from ..engine.evidence import MobEvidence
from ..engine.tree import Tree, choose, split_gain


def chosen_size(tree: Tree) -> int | None:
    """The number of leaves that cross-validation chose, if it was run."""
    sequence = tree.sequence
    return None if sequence[0].cv_deviance is None else sequence[choose(sequence)].leaves


def training_losses(tree: Tree) -> list[float]:
    """For each subtree of the sequence."""
    nodes = tree.grown
    whole = sum(node.loss(tree.loss) for node in nodes.values() if node.split is None)
    rises = (
        sum(split_gain(nodes, k, tree.loss) for k in subtree.collapsed) for subtree in tree.sequence
    )
    return [whole + rise for rise in accumulate(rises)]


def pruning_verdict(tree: Tree, node_model: str) -> str:
    """The chapter's test of fit: does any split predict better than the root's model?"""
    chosen, one = chosen_size(tree), "proportion" if node_model == "constant" else "logistic model"
    if tree.method == "mob" and (verdict := _stopping_verdict(tree, one)):
        return verdict
    if len(tree.sequence) == 1:
        return f"No split was grown, so whether one {one} is enough was not tested."
    if chosen is None:
        return (
            "This tree was not cross-validated. The error on the training rows flatters larger "
            "trees: to find the right size, turn on pruning in Logistic Tree."
        )
    if chosen == 1 and tree.loss == "misclassification":
        return (
            "No split clearly lowers the number of held-out rows that are misclassified. Splits "
            "may still improve the probabilities: to see that, prune by deviance in Logistic Tree."
        )
    if chosen == 1:
        return f"One {one} is enough: no split predicts held-out rows clearly better."
    return (
        f"One {one} is not enough. Cross-validation chose {chosen} leaves: the smallest tree "
        "whose error on held-out rows is within the limit."
    )


def _stopping_verdict(tree: Tree, one: str) -> str:
    """MOB's, or nothing if its root was kept from splitting by the limits and not by a test."""
    evidence = tree.grown[1].evidence
    if not isinstance(evidence, MobEvidence):
        return ""
    level = f"at the level {evidence.alpha:g}"
    if len(tree.sequence) > 1:
        return (
            f"One {one} is not enough. MOB is not pruned: it split while a test was significant "
            f"{level}, which gave {tree.sequence[0].leaves} leaves. The error on the training "
            "rows, below, always falls with size."
        )
    if next(iter(evidence.values())).p_value > evidence.alpha:
        return f"One {one} is enough for MOB: no test is significant {level}."
    return ""
