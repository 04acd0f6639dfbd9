"""A list of models fitted to one table, and all that is shown of the selected one."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np
from Orange.data import Table

from ..describing.phrases import count_words, names_words
from ..preparing.training import find_identifier_features, labelled_rows
from ..roles import predictors
from . import stepwise
from .fit import Fit, fit_terms
from .inference import NestedTest, calibrate_test, nested_test
from .learner import OrdinaryLogisticLearner
from .model import OrdinaryLogisticModel
from .model_list import Entry
from .picture import Picture, View, picture_of
from .terms import as_terms, term_words, variables_of
from .words import describe_identifiers, remarks

OWN_ROWS, SAME_ROWS, FILL = "own rows", "same rows", "fill"
OUT_OF_MEMORY = "Out of memory.\nUse fewer rows or terms."


class Rules(NamedTuple):
    """What all the models in a list have in common."""

    target_class: str | None
    missing: str

    def learner(self, entry: Entry, entries: Sequence[Entry]) -> OrdinaryLogisticLearner:
        terms = [term for own in entries for term in own.terms]
        complete = sorted(variables_of(terms)) if self.missing == SAME_ROWS else ()
        learner = OrdinaryLogisticLearner(
            entry.terms, self.target_class, self.missing == FILL, complete
        )
        learner.name = entry.name
        return learner


class Study(NamedTuple):
    entries: list[Entry]
    at: int
    fits: list[Fit | str]  # or what kept a model from being fitted
    model: OrdinaryLogisticModel | None = None  # the selected one
    tests: Sequence[tuple[str, NestedTest]] = ()  # of it against each other, by name
    picture: Picture | None = None
    identifiers: Sequence[str] = ()

    @property
    def problem(self) -> str:
        fit = self.fits[self.at]
        return fit if isinstance(fit, str) else ""

    @property
    def on_other_rows(self) -> list[int]:
        """The models whose deviance and AIC cannot be set against the selected one's."""
        if self.model is None:
            return []
        digest = self.model.estimates.tally.digest
        return [at for at, fit in self._fitted().items() if fit.tally.digest != digest]

    @property
    def lowest_aic(self) -> int | None:
        """Among the models on the selected one's rows, where there are several."""
        others = self.on_other_rows
        aics = {at: fit.aic for at, fit in self._fitted().items() if at not in others}
        return min(aics, key=aics.__getitem__) if self.model and len(aics) > 1 else None

    def _fitted(self) -> dict[int, Fit]:
        return {at: fit for at, fit in enumerate(self.fits) if isinstance(fit, Fit)}


class Selection(NamedTuple):
    start: str
    steps: list[stepwise.Step]
    notes: list[str]
    is_new: bool  # whether it ends elsewhere than at the model that it was given


class Workbench:
    """Keeps the fits to one table, so that an edit refits only the model that it changed."""

    def __init__(self, data: Table) -> None:
        self.data = data
        self._known: dict[tuple, OrdinaryLogisticModel | str] = {}
        self._tests: dict[tuple[Fit, Fit | None], NestedTest] = {}

    @cached_property
    def identifiers(self) -> list[str]:
        return find_identifier_features(self.data, labelled_rows(self.data)[0])

    def study(
        self, entries: list[Entry], at: int, rules: Rules, view: View,
        report: Callable[[float], object] = lambda share: None,
    ) -> Study:  # fmt: skip
        """`report(share)` may cancel by raising anything but a ValueError."""
        learners = [rules.learner(entry, entries) for entry in entries]
        keys = [(own.terms, own.complete, rules) for own in learners]
        self._known = known = {key: self._known[key] for key in keys if key in self._known}
        for done, (key, learner) in enumerate(zip(keys, learners, strict=True)):
            if key not in known:
                try:
                    known[key] = learner(self.data, lambda *_, done=done: report(done / len(keys)))
                except ValueError as problem:
                    known[key] = str(problem)
                except MemoryError:
                    known[key] = OUT_OF_MEMORY
        fits = [own if isinstance(own := known[key], str) else own.estimates for key in keys]
        model = copy(known[keys[at]])
        if isinstance(model, str):
            return Study(entries, at, fits)
        model.name = entries[at].name
        fit = model.estimates
        others: list[tuple[str, Fit | None, OrdinaryLogisticLearner]] = [
            (entry.name, other, learner)
            for entry, other, learner in zip(entries, fits, learners, strict=True)
            if isinstance(other, Fit) and entry is not entries[at]
        ]
        if entries[at].terms:
            others.insert(0, ("Intercept only", None, learners[at]))
        sample = learners[at].sample(self.data)

        def check() -> None:
            report(1)

        def compute_test(other: Fit | None, learner: OrdinaryLogisticLearner) -> NestedTest:
            """Test `fit` against `other`, or against the intercept if that is None."""
            if other is None:
                other = fit_terms((), sample, check)
            test = nested_test(fit, other)
            if test.obstacle:
                return test
            if test.first_is_larger:
                return calibrate_test(test, fit, other, sample, check)
            return calibrate_test(test, other, fit, learner.sample(self.data), check)

        self._tests = known_tests = {
            (fit, other): self._tests.get((fit, other)) or compute_test(other, learner)
            for _, other, learner in others
        }
        tests = [(name, known_tests[fit, other]) for name, other, _ in others]
        picture = picture_of(fit, sample, self.data.domain, view)
        return Study(entries, at, fits, model, tests, picture, self.identifiers)

    def select(
        self, entries: list[Entry], at: int, rules: Rules, order: int, all_variables: bool,
        report: Callable[[int], object] = lambda steps: None,
    ) -> Selection:  # fmt: skip
        """Stepwise selection from one model, on the rows that every candidate has."""
        name, start = entries[at]
        used = variables_of(start)
        unused = [var.name for var in predictors(self.data.domain) if var.name not in used]
        identifiers = [own for own in unused if all_variables and own in self.identifiers]
        others = as_terms(
            own
            for own in unused
            if all_variables and own not in identifiers and self._has_values(own)
        )
        if not start and not others:
            raise ValueError(
                f"{name} has no terms to choose from.\nAdd some, or let the other variables in."
            )
        sample = rules.learner(Entry(name, start + others), entries).sample(self.data)
        path = stepwise.select(sample, start, others, order, report)
        notes = remarks(sample.tally)
        if rules.missing != FILL and sample.tally.incomplete:
            notes.append(
                f"All steps use the same {count_words(sample.tally.rows, 'row')}. In the list, "
                "a model with fewer variables may have more rows, and so another AIC."
            )
        if set(path.steps[0].terms) != set(start):
            notes.append(
                "The start was given the terms that its interactions build on, and no "
                "interaction above the chosen order."
            )
        if identifiers:
            notes.append(describe_identifiers(identifiers))
        if path.too_large:
            skipped = names_words([term_words(term) for term in path.too_large], 4)
            notes.append(f"Passed over for having too many coefficients: {skipped}.")
        return Selection(name, path.steps, notes, set(path.steps[-1].terms) != set(start))

    def _has_values(self, name: str) -> bool:
        values = self.data.get_column(name)
        return not np.isnan(values).all()
