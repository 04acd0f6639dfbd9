"""Why a node was split, in the terms of the method that split it. All is plain text."""

from collections.abc import Sequence
from math import isnan
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from ..describing.phrases import count_words, p_value_words, shortened
from ..engine.evidence import CartEvidence, Evidence, LotusEvidence, MobEvidence, Ranked
from ..engine.tree import Node, Tree

Tests = TypeVar("Tests", bound=Ranked)
_NO_CUT = "no cut that leaves enough rows on each side"


class Detail(NamedTuple):
    """One variable's test: what it found, its table if it has one, and how to read it."""

    finding: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    remark: str


class Reasons(Generic[Tests]):
    """One node's tests, for reading."""

    headers: ClassVar[tuple[tuple[str, str], ...]]  # of the ranking, each with its tooltip
    hint: ClassVar[str]
    merit: ClassVar[str]  # of the variable that ranks first

    def __init__(self, evidence: Tests) -> None:
        self.evidence, self.first = evidence, next(iter(evidence))

    def cells(self, name: str) -> tuple[str, ...]:
        raise NotImplementedError

    def detail(self, name: str) -> Detail:
        raise NotImplementedError

    def why(self, name: str) -> str:
        return (
            self.merit
            if name == self.first
            else f"because {self.first}, which ranks first, had {_NO_CUT}"
        )

    def why_not(self) -> str:
        return "the limits on depth and leaf size allowed no cut"


class _Guide(Reasons[Evidence]):
    headers = (
        ("Variable", "In the order in which they are tried."),
        ("Pattern (χ²)", "How strongly the model's errors follow the variable, on 1 df."),
        ("Check (χ²)", "A second test, on the actual outcomes, on 1 df. Unless the textbook is "
         "followed, variables that pass it go first, and the rest follow in its order."),
    )  # fmt: skip
    hint = (
        "Pattern: how strongly the model's errors follow a variable. Check: whether the actual "
        "outcomes bear that out; by default, a weak check moves a variable down. Click one to see "
        "its table."
    )
    merit = "which ranks first in showing where the node's own model goes wrong"

    def cells(self, name: str) -> tuple[str, ...]:
        test = self.evidence[name]
        return f"{test.chi2_1df:,.1f}", f"{test.score_1df:,.1f}"

    def detail(self, name: str) -> Detail:
        """The chapter's Tables 1.2 and 1.3, turned so that many groups run down the page."""
        test = self.evidence[name]
        return Detail(
            f"χ² = {test.chi2:,.1f} on {test.df} df, or {test.chi2_1df:,.1f} on 1 df",
            (shortened(name, 30), "Too low", "Too high", "Share too low"),
            _shares(test.groups, test.table.T.tolist()),
            "Rows for which the node's model gives a lower probability than a flexible reference "
            "model (a forest) does, and rows for which it does not. The more that share differs "
            "between the groups, the more a split can help.",
        )

    def why(self, name: str) -> str:
        pair = self.evidence.interaction
        if pair and name in pair[:2]:
            return (
                f"because {pair[0]} and {pair[1]} matter together (χ² = {pair[2]:.1f}) far more "
                "than any variable does alone"
            )
        return super().why(name)

    def why_not(self) -> str:
        if self.evidence.ends_branch:
            return "no variable that could be cut passes the check, here or in the node above"
        return super().why_not()


class _Lotus(Reasons[LotusEvidence]):
    headers = (
        ("Variable", "In the order in which they are tried: the lowest p-value first."),
        ("χ²", "How much the share of events differs between the variable's groups."),
        ("df", "The degrees of freedom."),
        ("p-value", "The chance of so high a χ² if the groups do not differ."),
    )
    hint = (
        "LOTUS compares the share of events between a variable's groups. For a regressor, a "
        "straight trend does not count, as the node's model can fit that. Click one to see its "
        "table."
    )
    merit = "whose χ² test is the most significant"

    def cells(self, name: str) -> tuple[str, ...]:
        test = self.evidence[name]
        return f"{test.chi2:,.1f}", str(test.df), _p_words(test.p_value)

    def detail(self, name: str) -> Detail:
        test = self.evidence[name]
        finding = f"χ² = {test.chi2:,.1f} on {test.df} df"
        remark = "This is Pearson's test. No trend is taken out."
        if not isnan(test.trend):
            finding += f": {test.pearson:,.1f} in all, less {test.trend:,.1f} for the trend"
            remark = (
                "Pearson's statistic, less Cochran and Armitage's for a straight line through the "
                "groups' shares. What is left shows a bend."
            )
        header = shortened(name, 30), "Events", "Others", "Share of events"
        return Detail(finding, header, _shares(test.groups, test.table.T.tolist()), remark)


class _Mob(Reasons[MobEvidence]):
    headers = (
        ("Variable", "The lowest p-value first. Only that one can be split on."),
        ("Statistic", "sup-LM along a numeric variable, and χ² between groups."),
        ("p-value", "Adjusted for the number of variables that were tested (Bonferroni)."),
    )
    hint = (
        "MOB tests whether the node's coefficients stay the same along each variable, and splits "
        "only if the lowest p-value is significant. Click one to see its test."
    )

    def cells(self, name: str) -> tuple[str, ...]:
        test = self.evidence[name]
        return "–" if isnan(test.p_value) else f"{test.statistic:,.1f}", _p_words(test.p_value)

    def detail(self, name: str) -> Detail:
        test = self.evidence[name]
        if isnan(test.p_value):
            return Detail(f"{name} was not tested.", (), (), "It has too few rows or values here.")
        if test.kind == "sup-LM":
            finding = f"sup-LM = {test.statistic:,.1f} for {count_words(test.df, 'coefficient')}"
            how = (
                "The rows are put in this variable's order, and the coefficients are tested for a "
                "change at each cut, but near the ends. This is the strongest change; the "
                "p-value allows for having tried them all."
            )
        else:
            finding = f"χ² = {test.statistic:,.1f} on {test.df} df"
            how = (
                "This tests whether each group needs coefficients of its own. The groups are the "
                "categories or, for a numeric variable, its known and its missing values."
            )
        return Detail(f"{finding}, adjusted p-value {_p_words(test.p_value)}", (), (), how)

    def why(self, name: str) -> str:
        return f"along which its coefficients are least stable ({self._against_alpha()})"

    def why_not(self) -> str:
        p_value = self.evidence[self.first].p_value
        if isnan(p_value):
            return "no variable could be tested"
        if p_value > self.evidence.alpha:
            return f"no test is significant (the best has {self._against_alpha()})"
        return f"{self.first} is significant, but {super().why_not()}"

    def _against_alpha(self) -> str:
        p_value, alpha = self.evidence[self.first].p_value, self.evidence.alpha
        side = "above" if p_value > alpha else "under"
        return f"p-value {_p_words(p_value)}, {side} the level {alpha:g}"


class _Cart(Reasons[CartEvidence]):
    headers = (
        ("Variable", "The best split first."),
        ("Improvement", "How much the variable's best split lowers the impurity, over all rows."),
        ("Values", "The distinct values in this node. More of them give more splits to try."),
    )
    hint = (
        "CART tries every split of every variable. A variable with many values has more tries, "
        "and so can win by luck. Click one to see its best split."
    )

    def __init__(self, node: Node) -> None:
        assert isinstance(node.evidence, CartEvidence)
        super().__init__(node.evidence)
        self._node = node
        self._index = "the Gini index" if self.evidence.criterion == "gini" else "the entropy"

    def cells(self, name: str) -> tuple[str, ...]:
        best = self.evidence[name]
        return f"{best.improvement:,.2f}", f"{best.values:,}"

    def detail(self, name: str) -> Detail:
        best, node = self.evidence[name], self._node
        if not best.improvement:
            return Detail(f"No split of {name} helps and leaves enough rows.", (), (), "")
        sides = [best.events, best.size - best.events]
        events, others = node.mean_weight * node.events, node.mean_weight * (node.n - node.events)
        rest = [events - sides[0], others - sides[1]]
        formula = (
            "2p(1 − p)" if self.evidence.criterion == "gini" else "−p ln p − (1 − p) ln(1 − p)"
        )
        return Detail(
            f"The best split of {name} lowers {self._index} by {best.improvement:,.2f}",
            ("Side", "Events", "Others", "Share of events"),
            _shares(("one", "the other"), [sides, rest]),
            f"Each row counts {formula}, where p is the share of events in its node. The further "
            "apart the two sides' shares are, the more that sum falls.",
        )

    def why(self, name: str) -> str:
        return f"whose best split lowers {self._index} the most"

    def why_not(self) -> str:
        return f"within the limits on depth and leaf size, no split lowers {self._index}"


_REASONS: dict[type, Any] = {Evidence: _Guide, LotusEvidence: _Lotus, MobEvidence: _Mob}


def reasons_of(node: Node) -> Reasons | None:
    """None if the node was not tested."""
    if not node.evidence:
        return None
    if isinstance(node.evidence, CartEvidence):
        return _Cart(node)
    return _REASONS[type(node.evidence)](node.evidence)


def split_reason(tree: Tree, number: int) -> str:
    node, grown = tree.nodes[number], tree.grown[number]
    reasons = reasons_of(node)
    if reasons is None:
        return (
            f"Node {number} was not tested for a split: it has too few rows, has only one "
            "outcome, or is at the greatest depth."
        )
    if grown.split is None:
        return f"Node {number} is not split: {reasons.why_not()}."
    name, why = grown.split.variable, reasons.why(grown.split.variable)
    if node.split is None:
        return f"Node {number} is a leaf at this size. A larger tree splits it on {name}, {why}."
    return f"Node {number} is split on {name}, {why}."


def _shares(groups: Sequence[str], counts: Sequence[Sequence[float]]) -> list[tuple[str, ...]]:
    return [
        (shortened(group, 40), f"{one:,.0f}", f"{other:,.0f}", f"{one / (one + other):.0%}")
        for group, (one, other) in zip(groups, counts, strict=True)
    ]


def _p_words(value: float) -> str:
    """Tiny values keep their exponent, as the variables are ranked by them."""
    if value < 0.001:
        return f"{value:.0e}" if value > 1e-300 else "< 1e-300"
    return p_value_words(value)
