"""The chapter's tables and figures in its order, as the parts of one Markdown page."""

from collections.abc import Callable, Iterator
from pathlib import Path

from Orange.data import Table

from orangecontrib.lrt import LogisticTreeLearner, LogisticTreeModel
from orangecontrib.lrt.views.viewer.curve_sheets import OverlaySheet, SideBySideSheet
from orangecontrib.lrt.views.viewer.sheets import TreeSheet

from . import data, figures, models, tables

Section = tuple[str, ...]  # a heading, then paragraphs


class Report:
    def __init__(self, folder: Path, output: Path) -> None:
        self.folder, self.output = folder, output
        self.blowdown, self.crash = data.blowdown(folder), data.crash(folder)

    def sections(self) -> Iterator[Section]:
        """Each figure is written into the output folder as its section comes."""
        yield from self._ordinary_models()
        yield from self._blowdown_trees()
        yield from self._crash_tests()

    def _ordinary_models(self) -> Iterator[Section]:
        studies = models.studies(self.blowdown)
        for study in studies.values():
            if study.problem:
                raise ValueError(study.problem)
        yield (
            "Equations 1.1 to 1.9", tables.equations(studies), tables.tests(studies),
            tables.stepwise(models.chosen_by_aic(self.blowdown)),
        )  # fmt: skip
        yield "Table 1.1: indicators of the species", tables.indicators(studies["1.5"])
        yield self._figure("1.1", "equation 1.1", figures.curves, studies["1.1"])
        yield self._figure("1.2", "diameter by species", figures.boxes, self.blowdown, "D", "S")
        pod = self._figure("1.3", "equation 1.9", figures.curves, studies["1.9"])
        yield *pod, studies["1.9"].picture.caption

    def _blowdown_trees(self) -> Iterator[Section]:
        trees = {name: own(self.blowdown) for name, own in models.tree_learners("simple").items()}
        guide = trees["GUIDE"]
        yield "Table 1.2: the root's test of species", tables.signs(guide, "S")
        yield "Table 1.3: the root's other tests", *(tables.signs(guide, name) for name in "LD")
        yield from self._with_guides_forest("blowdown", self.blowdown)
        yield self._tree("1.4", "GUIDE", guide)
        yield self._tree("1.4b", "the same, cut back to seven leaves", guide.pruned(leaves=7))
        yield self._figure("1.5", "GUIDE's curves", figures.sheet, OverlaySheet, guide, True)
        yield self._tree("1.6", "LOTUS", trees["LOTUS"])
        yield self._tree("1.7", "MOB", trees["MOB"])
        for number, kind in ("1.8", "simple"), ("1.9", "multiple"):
            findings = models.fitted_values(self.blowdown, kind)
            drawn = self._figure(number, f"fitted values, {kind} trees", figures.matrix, findings)
            yield *drawn, tables.correlations(findings)

    def _crash_tests(self) -> Iterator[Section]:
        crash = self.crash
        yield "Table 1.4: missing values in the crash tests", tables.missing(crash)
        yield self._figure("1.10", "speed by barrier", figures.boxes, crash, "CLSSPD", "BARRIG")
        model = LogisticTreeLearner(textbook=True, min_leaf=models.CRASH_LEAF)(crash)
        drawn = self._tree("1.11", "the crash tests", model, by_regressor=False)
        yield *drawn, "The root's best tests:", tables.ranking(model)
        yield self._figure("1.12", "its curves", figures.sheet, SideBySideSheet, model, False)
        yield from self._with_guides_forest("crash", crash)

    def _with_guides_forest(self, name: str, table: Table) -> Iterator[Section]:
        piloted = data.with_guides_forest(table, self.folder / f"{name}-guide-forest.csv")
        if piloted is not None:
            stump = LogisticTreeLearner(textbook=True, max_depth=1, prune=False)(piloted)
            yield f"The {name} root, given the GUIDE program's forest", tables.ranking(stump)

    def _tree(
        self, number: str, title: str, model: LogisticTreeModel, by_regressor: bool = True
    ) -> Section:
        drawn = self._figure(number, title, figures.sheet, TreeSheet, model, by_regressor)
        return *drawn, tables.tree(model)

    def _figure(self, number: str, title: str, draw: Callable[..., None], *what: object) -> Section:
        name = f"figure-{number}.png"
        draw(*what, self.output / name)
        return f"Figure {number}: {title}", f"![Figure {number}]({name})"
