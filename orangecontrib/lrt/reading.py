"""Reading a variable's values from a table that may not be the one it came from.

Orange turns an absent or retyped column into missing values, and takes category codes on trust
when two domains compare equal. Either gives wrong predictions in silence, so neither is used.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
from Orange.data import Domain, Table, Variable
from Orange.data.util import SharedComputeValue
from Orange.preprocess.discretize import Discretizer
from Orange.preprocess.impute import ReplaceUnknownsModel
from Orange.preprocess.transformation import Identity, Normalizer, Transformation

from .arrays import dense, with_columns
from .derived import AsCategory, WhichCode, WithoutCodes, as_number, factorize
from .engine.columns import Floats
from .lineage import (
    VALUE_PRESERVING_STEPS,
    find_encoded_category,
    find_indicator,
    get_direct_inputs,
    get_model_inputs,
    get_scale_step,
    get_step,
    is_same_scale,
    iterate_lineage,
)
from .notices import UnseenValuesWarning, tell
from .preparing.suspects import plain_spelling

_MAX_LISTED_LABELS = 5


class ColumnError(ValueError):
    """The data cannot supply a column that the model needs."""


class LabelError(ColumnError):
    """The column is present, but its labels do not match those of the training data."""


def normalisers(variable: Variable) -> Iterator[Normalizer]:
    """The steps that have rescaled the variable, from the last one back."""
    step = get_step(variable)
    while isinstance(step, (Normalizer, *VALUE_PRESERVING_STEPS)):
        if isinstance(step, Normalizer):
            yield step
        step = get_step(step.variable)


def in_original_units(variable: Variable, values: Floats) -> Floats:
    """Undo any normalising: a period, a count and a probability mean nothing as z-scores."""
    for step in normalisers(variable):
        values = values / step.factor + step.offset
    return values


def read(variable: Variable, data: Table, warn: bool = True) -> np.ndarray:
    """The variable's values in `data`, with categories matched by name."""
    return ColumnReader(data, warn).read(variable)


@dataclass(frozen=True)
class ColumnReader:
    """Reads variables from `data`, repeating the steps that computed them in training.

    Parameters
    ----------
    data : the table to read
    warn : whether to warn of unseen labels, and to refuse misspelt ones
    require_match : whether, with `warn`, to refuse a column in which no label matches training
    identifiers : names of the categories that an imputer or a projection gets as missing values
    """

    data: Table
    warn: bool = True
    require_match: bool = False
    identifiers: Collection[str] = ()
    # Caches, by the `id` of a variable and of a shared computation.
    _model_inputs: dict[int, np.ndarray] = field(default_factory=dict, init=False)
    _shared_results: dict[tuple[int, int], Any] = field(default_factory=dict, init=False)

    def read(self, variable: Variable) -> np.ndarray:
        """Return the values of `variable`, or raise `ColumnError` with the cause."""
        domain = self.data.domain
        found = domain[variable.name] if variable.name in domain else None
        if _is_equal(variable, found):
            return self._recode(variable, found)
        is_edited = self._is_renamed_already(variable, found) or _is_retyped_already(
            variable, found
        )
        if variable.compute_value is not None and not is_edited:
            try:
                return self._compute(variable)
            except ColumnError as error:
                # Unless the source is there with wrong labels, `found` may hold the result.
                if found is None or isinstance(error, LabelError):
                    raise
        if found is None:
            raise _absent(variable.name, domain)
        if _type_of(found) != _type_of(variable):
            return self._retype(variable, found)
        _validate_same_preprocessing(variable, found)
        return self._recode(variable, found)

    def _is_renamed_already(self, variable: Variable, found: Variable | None) -> bool:
        """Whether `found` has the levels' new names, where training renamed them from old ones."""
        source = getattr(variable.compute_value, "variable", None)
        if found is None or source is None or not (variable.is_discrete and source.is_discrete):
            return False
        labels = (
            found.values if found.is_discrete else factorize(found, self.data.get_column(found))[0]
        )
        return len(set(labels) & set(variable.values)) > len(set(labels) & set(source.values))

    def _recode(self, variable: Variable, found: Variable) -> np.ndarray:
        """Return the column `found`, with the category codes of `variable`."""
        values = self.data.get_column(found)
        if not variable.is_discrete:
            self._check_one_hot_labels(variable, found)
        if not variable.is_discrete or found.values == variable.values:
            return values
        codes = variable.get_mapper_from(found)(np.array(values, np.float64))
        unseen = _find_lost_labels(found, values, codes)
        self._check_labels(variable.name, variable.values, unseen, found, codes)
        return codes

    def _retype(self, variable: Variable, found: Variable) -> Floats:
        """Orange guesses types from each file's own values: a few rows of 0 and 1 are categories
        to it, and a few different words are text. Such a column is read by its values."""
        refusal = (
            f"'{variable.name}' is {_type_of(found)} here, but was {_type_of(variable)} in training"
        )
        is_computed = found.is_continuous and found.compute_value is not None
        is_scaled = variable.is_continuous and get_scale_step(variable) is not None
        if variable.is_string or is_computed or is_scaled:
            raise ColumnError(refusal)
        values = self.data.get_column(found)
        labels, rows = factorize(found, values)
        if not labels:
            return np.full(len(self.data), np.nan)
        if variable.is_time or found.is_time:
            raise ColumnError(refusal + " (write dates as 2024-12-31)" * variable.is_time)
        if variable.is_continuous:
            return _numbers(labels, refusal)[rows]
        codes, unseen = AsCategory(found, tuple(variable.values)).encode(found, values)
        if found.is_continuous and np.isnan(codes).all():
            raise ColumnError(refusal)
        self._check_labels(variable.name, variable.values, unseen, found, codes)
        return codes

    def _compute(self, variable: Variable) -> np.ndarray:
        """Apply the step of `variable` to its inputs as read here, which Orange would not check."""
        step = get_step(variable)
        if isinstance(step, AsCategory):
            return self._categorise(variable.name, step)
        if not len(self.data):  # which scikit-learn's models refuse
            return np.empty(len(self._read_inputs(step)))
        if isinstance(step, SharedComputeValue):  # such as the components of one PCA
            key = id(step.compute_shared), id(step.variable)
            if key not in self._shared_results:
                inputs = self._read_inputs(step)
                self._shared_results[key] = inputs, step.compute_shared(inputs)
            inputs, shared_result = self._shared_results[key]
            result = step(inputs, shared_result)
        else:
            inputs = self._read_inputs(step)
            result = step(inputs)
        # Edit Domain gives a single NaN for a column in which no date parses.
        values = np.broadcast_to(dense(result).ravel(), len(self.data))
        if not variable.is_primitive():
            return values
        values = values.astype(np.float64)
        if isinstance(step, Transformation) and not get_model_inputs(step):
            self._check_conversion(
                variable, step.variable, inputs.get_column(step.variable.name), values
            )
        return values

    def _read_inputs(self, step: Any) -> Table:
        """Return a table of the inputs of `step`, or all of `data` if they are not known."""
        columns = [(source, self.read(source)) for source in get_direct_inputs(step)]
        for source in get_model_inputs(step):
            if id(source) not in self._model_inputs:
                self._model_inputs[id(source)] = self._read_model_input(source)
            columns.append((source, self._model_inputs[id(source)]))
        return _build_table(self.data, columns) if columns else self.data

    def _read_model_input(self, variable: Variable) -> np.ndarray:
        """Read `variable`. Where it encodes an identifier, that is missing, as for a new person."""
        category = find_encoded_category(variable)
        if category is None or category.name not in self.identifiers:
            return self.read(variable)
        values = np.full(1, np.nan)
        encodings = list(
            takewhile(lambda source: source is not category, iterate_lineage(variable))
        )
        for step in map(get_step, reversed(encodings)):
            is_imputer = isinstance(step, ReplaceUnknownsModel)  # which would guess the person
            values = np.zeros(1) if is_imputer else step.transform(values)
        return np.full(len(self.data), values[0], np.float64)

    def _categorise(self, name: str, step: AsCategory) -> Floats:
        domain, source_name = self.data.domain, step.variable.name
        found = step.source_in(domain)
        if found is None:
            source_step = domain[source_name].compute_value if source_name in domain else None
            if isinstance(step, WhichCode) and getattr(source_step, "codes", None):
                raise ColumnError(f"'{name}' is not in the data")  # the codes were removed
            found, values = step.variable, self.read(step.variable)
        else:
            values = self.data.get_column(found)
        codes, unseen = step.encode(found, values)
        self._check_labels(name, step.labels, unseen, found, codes)
        return codes

    def _check_conversion(
        self, variable: Variable, source: Variable, source_values: np.ndarray, values: Floats
    ) -> None:
        """Check the values that a retyping or a mapping of categories has made missing."""
        if not (self.warn and (variable.is_discrete or source.is_string)):
            return
        unseen = _find_lost_labels(source, source_values, values)
        if source.is_discrete:  # its labels were checked when it was read
            _warn_of_unseen_labels(source.name, unseen)
        else:
            levels = variable.values if variable.is_discrete else ()
            self._check_labels(source.name, levels, unseen, source, values)

    def _check_one_hot_labels(self, variable: Variable, found: Variable) -> None:
        """Warn of a new level that the data's own one-hot coding gave a column of its own."""
        if not self.warn or found is variable:
            return
        expected, actual = find_indicator(variable), find_indicator(found)
        if expected is not None and actual is not None:
            levels = set(expected.variable.values)
            unseen = [label for label in actual.variable.values if label not in levels]
            if unseen:
                tell(
                    f"'{actual.variable.name}' was continuized with values that were not in the "
                    f"training data: {_format_labels(unseen)}.",
                    UnseenValuesWarning,
                )

    def _check_labels(
        self, name: str, levels: Sequence[str], unseen: list[str], found: Variable, codes: Floats
    ) -> None:
        """Report the `unseen` labels of the column `found`, which are missing in `codes`.

        A column without a match is accepted if it has one row, which may be of a new category, or
        if its variable declares one of `levels`, as in a subset of a table that matches.
        """
        if not (self.warn and unseen):
            return
        require_same_spelling(name, levels, unseen)
        is_declared = found.is_discrete and not set(levels).isdisjoint(found.values)
        if self.require_match and len(codes) > 1 and np.isnan(codes).all() and not is_declared:
            expected = f", where training had {_format_labels(levels)}" if levels else ""
            raise LabelError(
                f"no value of '{name}' matches the training data: it has "
                f"{_format_labels(unseen)}{expected}"
            )
        _warn_of_unseen_labels(name, unseen)


def _build_table(data: Table, columns: list[tuple[Variable, np.ndarray]]) -> Table:
    """Return the rows of `data` with `columns` as their only variables."""
    values = {variable.name: column for variable, column in columns}
    variables = {variable.name: variable for variable, _ in columns}.values()
    features = [variable for variable in variables if variable.is_primitive()]
    metas = [variable for variable in variables if not variable.is_primitive()]
    X, meta_values = (
        np.reshape([values[variable.name] for variable in part], (len(part), len(data))).T
        for part in (features, metas)
    )
    return with_columns(data, Domain(features, metas=metas), X, metas=meta_values.astype(object))


def _find_lost_labels(source: Variable, source_values: np.ndarray, values: Floats) -> list[str]:
    """Return the labels in `source_values` of the rows that are missing in `values`."""
    labels, _ = factorize(source, source_values[pd.isna(values)])
    return [source.str_val(float(label)) for label in labels] if source.is_time else labels


def _validate_same_preprocessing(variable: Variable, found: Variable) -> None:
    """Raise `ColumnError` if `found` has other units, level numbers or bins than `variable`."""
    if variable.is_continuous:
        is_renumbered = _get_coded_levels(found) not in ((), _get_coded_levels(variable))
        if is_renumbered or not is_same_scale(variable, found):
            raise ColumnError(
                f"'{variable.name}' was normalised or computed differently in training"
            )
    if isinstance(found.compute_value, Discretizer) and found.values != variable.values:
        raise ColumnError(f"'{variable.name}' was cut into other intervals in training")


def is_same(ours: Variable, theirs: Variable) -> bool:
    """Whether the one's values can be taken as they are for the other's."""
    if ours is theirs:
        return True
    categories = find_encoded_category(ours), find_encoded_category(theirs)
    expected, actual = (() if category is None else category.values for category in categories)
    return ours == theirs and expected == actual


def _is_equal(variable: Variable, found: Variable | None) -> bool:
    return found == variable and _get_coded_levels(found) == _get_coded_levels(variable)


def _get_coded_levels(variable: Variable) -> tuple[str, ...]:
    """Return the levels that Continuize numbered in order. Orange's equality ignores them."""
    category = find_encoded_category(variable)
    if category is None or category is variable or find_indicator(variable) is not None:
        return ()
    return category.values


def _is_retyped_already(variable: Variable, found: Variable | None) -> bool:
    """Whether the data has numbers, where training had Edit Domain make them from categories."""
    step = variable.compute_value
    if not isinstance(step, Transformation) or isinstance(step, Identity | Normalizer):
        return False
    both_numeric = variable.is_continuous and found is not None and found.is_continuous
    return both_numeric and step.variable.is_discrete and step.variable.name == variable.name


def _absent(name: str, domain: Domain) -> ColumnError:
    names = (variable.name for variable in domain.variables + domain.metas)
    alike = next((own for own in names if plain_spelling(own) == plain_spelling(name)), None)
    return ColumnError(f"'{name}' is not in the data" + f", which has '{alike}'" * bool(alike))


def _numbers(labels: list[str], refusal: str) -> Floats:
    """The labels' numbers, and last NaN for a missing value."""
    numbers = np.full(len(labels) + 1, np.nan)
    for at, label in enumerate(labels):
        try:
            numbers[at] = float(label)
        except ValueError:
            raise ColumnError(f"{refusal}: '{label}' is not a number such as 1234.5") from None
    return numbers


def read_as(variable: Variable, data: Table) -> Floats:
    """For refit scripts: the column of this name, whichever type Orange guessed for it."""
    step = variable.compute_value
    if isinstance(step, WithoutCodes):
        return step.transform(read_as(step.variable, data))
    if isinstance(step, WhichCode):
        return read(variable, data)
    if variable.name not in data.domain:
        raise _absent(variable.name, data.domain)
    found = data.domain[variable.name]
    if variable.is_discrete:
        return AsCategory(found, tuple(variable.values)).encode(found, data.get_column(found))[0]
    if found.is_continuous:
        return np.asarray(data.get_column(found), np.float64)
    labels, rows = factorize(found, data.get_column(found))
    return _numbers(labels, f"'{variable.name}' must be numeric")[rows]


def require_same_spelling(name: str, levels: Sequence[str], unseen: Iterable[str]) -> None:
    """A value that is only spelt otherwise than in training would pass for a new one."""
    known = {_spelling(level): level for level in levels}
    for label in unseen:
        if level := known.get(_spelling(label)):
            raise LabelError(f"'{name}' has the value '{label}', which was '{level}' in training")


def _spelling(label: str) -> str:
    return plain_spelling(as_number(label))


def _warn_of_unseen_labels(name: str, unseen: list[str]) -> None:
    if unseen:
        tell(
            f"'{name}' has values that were not in the training data, and that count as "
            f"missing: {_format_labels(unseen)}.",
            UnseenValuesWarning,
        )


def _format_labels(labels: Sequence[str]) -> str:
    listed = ", ".join(f"'{label}'" for label in labels[:_MAX_LISTED_LABELS])
    return listed + ", …" * (len(labels) > _MAX_LISTED_LABELS)


def _type_of(variable: Variable) -> str:
    if variable.is_time:
        return "a date or time"
    return (
        "numeric" if variable.is_continuous else "categorical" if variable.is_discrete else "text"
    )
