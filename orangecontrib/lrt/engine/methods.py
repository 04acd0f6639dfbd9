"""A method is a choice of parts: a node model, a rule that picks the variable, and a search.

A part's module is imported only when the settings call for it, as importing it compiles it.
"""

from typing import NamedTuple, cast

import numpy as np

from .cases import Cases
from .columns import Floats
from .design import Design
from .node_models.interface import NodeModel
from .parts import Ranker, SplitFinder, Watcher
from .sample import Sample
from .search.searcher import Searcher
from .search.thorough import ThoroughSearcher
from .settings import Settings


class Job(NamedTuple):
    """What the parts of one tree are made for: the main tree, or a fold's."""

    cases: Cases
    design: Design
    sample: Sample
    settings: Settings
    pilot: Floats | None  # only GUIDE has one
    is_main: bool
    min_leaf: float
    watcher: Watcher

    def check(self) -> None:
        self.watcher.advance(0.0)

    @property
    def thorough(self) -> bool:
        return self.is_main or (self.settings.textbook and self.settings.method == "guide")


def choose_parts(job: Job) -> tuple[SplitFinder, Ranker]:
    """`loader.kernel_modules` lists what this imports."""
    if job.settings.method == "cart":
        from .cart.greedy import ExplainingRanker, cart_parts

        criterion = job.settings.criterion
        search, ranker = cart_parts(job.cases, job.sample, job.min_leaf, criterion, job.watcher)
        # Its model has no terms and is not searched, so it needs no sweep.
        finder = cast(SplitFinder, search)
        return finder, ExplainingRanker(ranker, job.cases, criterion) if job.is_main else ranker
    cases, model = job.cases, _node_model(job)
    searcher = (ThoroughSearcher if model.effort.thorough else Searcher)(
        cases.ranks, cases.n_ranks, cases.kinds, job.sample, model, job.min_leaf, job.watcher
    )
    return searcher, _ranker(job)


def _node_model(job: Job) -> NodeModel:
    design, sample, settings, textbook = job.design, job.sample, job.settings, job.settings.textbook
    if settings.method == "mob":
        from .node_models.fixed import FixedModel

        return FixedModel(design, sample, job.check)
    if settings.many_terms and design.terms:
        from .node_models.multiple import MultipleModel

        model = MultipleModel(design, sample, job.thorough, textbook)
        if settings.node_model == "multiple":
            return model
        from .node_models.stepwise import StepwiseModel

        return StepwiseModel(design, sample, model, settings.stepwise_by, job.thorough, job.check)
    from .node_models.simple import simple_model

    # A supplied pilot only guides the selection, as its quality is unknown.
    forest = job.pilot if job.cases.pilot is None else None
    return simple_model(design, sample, job.thorough, not textbook, forest)


def _ranker(job: Job) -> Ranker:
    cases = job.cases
    regressors = np.array([column.fits for column in cases.split_columns], bool)
    if job.settings.method == "lotus":
        from .selection.lotus import TrendSelector

        return TrendSelector(cases, job.sample, regressors, job.is_main)
    if job.settings.method == "mob":
        from .selection.mob import InstabilitySelector

        return InstabilitySelector(
            cases, job.design, job.sample, job.min_leaf, job.settings, job.check
        )
    from .selection.guide import quick_selector
    from .selection.guide_evidence import ExactSelector, ExplainingSelector

    assert job.pilot is not None
    quick = quick_selector(cases, job.sample, job.pilot, regressors, job.min_leaf, job.settings)
    if not job.thorough:
        return quick
    exact = ExactSelector(*quick._replace(exact=True))
    return ExplainingSelector(exact, cases) if job.is_main else exact


def default_limits(settings: Settings, n: float, design: Design) -> tuple[int, float]:
    """The greatest depth and the smallest leaf, where the settings leave them open."""
    n_terms = len(design.terms)
    leaf: float
    if settings.method == "mob":  # ten cases a coefficient, and the tests decide the depth
        categories = {term.column for term in design.terms if term.is_indicator}
        depth, leaf = 30, 10 * (1 + n_terms - len(categories))
    elif settings.many_terms:
        # Without a parent to lean on, a textbook leaf needs cases for all its terms.
        depth, leaf = 5, max(20, n // 40, 2 * n_terms if settings.textbook else n_terms // 3)
    elif settings.textbook and settings.method != "cart":
        depth, leaf = 10, max(10, n // 50)
    else:
        depth, leaf = 10, max(10, int(0.8 * n**0.5), n // 200)
    return (
        depth if settings.max_depth is None else int(settings.max_depth),
        # Below that share of the cases, an empty child could pass by rounding.
        float(max(leaf if settings.min_leaf is None else settings.min_leaf, 1e-12 * n)),
    )
