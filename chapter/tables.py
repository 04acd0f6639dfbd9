"""The chapter's equations and tables, in Markdown."""

from collections.abc import Iterable, Mapping
from itertools import pairwise

import numpy as np
from Orange.data import Table

from orangecontrib.lrt import LogisticTreeModel
from orangecontrib.lrt.comparison.findings import Findings
from orangecontrib.lrt.ordinary.inference import coefficients
from orangecontrib.lrt.ordinary.study import Selection, Study
from orangecontrib.lrt.ordinary.terms import terms_words

_LISTED = (
    "BARRIG", "BARSHP", "BX2", "BX5", "CARANG", "COLMEC", "ENGDSP", "IMPANG", "CLSSPD", "VEHSPD",
    "VEHTWT", "VEHWID", "WHLBAS", "YEAR",
)  # fmt: skip


def table(header: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    header = list(header)
    lines = header, ["---"] * len(header), *rows
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def equations(studies: Mapping[str, Study]) -> str:
    def row(number: str, study: Study) -> list[object]:
        fit = study.model.estimates
        listed = "; ".join(f"{own.name} {own.estimate:.4f}" for own in coefficients(fit))
        return [number, f"{fit.deviance:.2f}", f"{fit.df:.0f}", f"{fit.aic:.2f}", listed]

    header = "Equation", "Deviance", "df", "AIC", "Coefficients"
    return table(header, (row(*own) for own in studies.items()))


def tests(studies: Mapping[str, Study]) -> str:
    """Each equation against the next, where that contains it."""
    pairs = ((one, two, dict(studies[one].tests)[two]) for one, two in pairwise(studies))
    rows = (
        [one, two, f"{test.chi2:.2f}", test.df, f"{test.p_value:.2g}"]
        for one, two, test in pairs
        if not test.obstacle and not test.first_is_larger
    )
    return table(["Equation", "Against", "Fall in deviance", "df", "p"], rows)


def stepwise(selection: Selection) -> str:
    return f"From {selection.start}, AIC chooses {terms_words(selection.steps[-1].terms)}."


def indicators(study: Study) -> str:
    fit = study.model.estimates
    coded = [factor.level for term in fit.regressors for factor in term if factor.level]
    rows = ([level, *(int(level == own) for own in coded)] for level in fit.sources["S"].levels)
    return table(["S", *(f"U{at}" for at, _ in enumerate(coded, 1))], rows)


def signs(model: LogisticTreeModel, name: str) -> str:
    test = model.tree.nodes[1].evidence[name]
    rows = zip(("p̃ > p̂", "p̃ ≤ p̂"), test.table.round().astype(int), strict=True)
    counts = table([name, *test.groups], ([sign, *row] for sign, row in rows))
    return f"{counts}\n\nχ² = {test.chi2:.1f} on {test.df} df, or {test.chi2_1df:.1f} on one."


def ranking(model: LogisticTreeModel) -> str:
    best = list(model.tree.nodes[1].evidence.items())[:3]
    return table(["Variable", "χ² on one df"], ([name, f"{t.chi2_1df:.1f}"] for name, t in best))


def missing(crash: Table) -> str:
    gaps = {name: np.isnan(crash.get_column(name)) for name in _LISTED}
    rows = ([name, own[~np.isnan(crash.Y)].sum(), own.sum()] for name, own in gaps.items())
    return table(["Variable", "Missing, in tests with an outcome", "In all tests"], rows)


def correlations(findings: Findings) -> str:
    names = [model.name for model in findings.standings.models]
    rows = zip(names, findings.agreement.correlations, strict=True)
    return table(["", *names], ([name, *(f"{r:.3f}" for r in row)] for name, row in rows))


def tree(model: LogisticTreeModel) -> str:
    return f"```text\n{model}\n```"
