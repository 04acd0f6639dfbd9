"""The learner: a table in, an ordinary logistic model with the given terms out."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from Orange.data import Domain, Table
from Orange.preprocess.preprocess import Preprocess

from ..base_learner import FITTING, BaseLearner
from ..preparing.row_keepers import row_keepers, warn_of_row_keepers
from .fit import fit_terms
from .model import OrdinaryLogisticModel
from .sample import Sample, draw_sample
from .terms import Factor, as_terms


class OrdinaryLogisticLearner(BaseLearner):
    """Logistic regression by maximum likelihood, with no penalty and no scaling.

    Under sampling weights, copies of rows or groups, its standard errors are design-based.

    Parameters
    ----------
    terms : each a variable's name, a `Factor`, or a tuple of those for their interaction
    target_class : the event's name. None is the last class that has rows.
    fill : whether a missing value takes the mean or the most common category.
        Otherwise its row is left out of the fit.
    complete : more variables whose missing values leave a row out
    preprocessors : Orange preprocessors to apply first
    """

    __returns__ = OrdinaryLogisticModel

    def __init__(
        self,
        terms: Iterable[Factor | str | Sequence[Factor | str]] = (),
        target_class: str | None = None,
        fill: bool = False,
        complete: Sequence[str] = (),
        preprocessors: Preprocess | Iterable[Preprocess] | None = None,
    ) -> None:
        super().__init__(preprocessors=preprocessors)
        self.terms, self.target_class = as_terms(terms), target_class
        self.fill, self.complete = fill, tuple(complete)

    def sample(self, data: Table) -> Sample:
        return draw_sample(data, self.terms, self.target_class, self.fill, self.complete)

    def _fit(self, data: Table, report: Callable[..., object]) -> OrdinaryLogisticModel:
        sample = self.sample(data)
        check = partial(report, 0, FITTING)
        fit = fit_terms(self.terms, sample, check)
        predictor = None
        default_columns = sample.columns.drop_references()
        # Where the rows leave an estimate undetermined, its value depends on the coding.
        if default_columns.sources != fit.sources and (fit.aliased | fit.unbounded).any():
            predictor = fit_terms(self.terms, sample._replace(columns=default_columns), check)
        domain = Domain([data.domain[name] for name in fit.sources], data.domain.class_var)
        warn_of_row_keepers(row_keepers(domain))
        return OrdinaryLogisticModel(domain, fit, sample.event, sample.class_counts, predictor)
