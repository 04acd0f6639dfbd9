"""What our models share: they read columns by name, and are saved without their training rows."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from itertools import compress
from types import MappingProxyType
from typing import Any, Self

import numpy as np
import scipy.sparse
from Orange.classification import Model
from Orange.data import Domain, Instance, Table, Variable
from Orange.util import dummy_callback

from . import storage
from .arrays import by_column, require_finite, with_columns
from .engine.columns import Column, Floats, Ints
from .notices import is_canvas_running, tell
from .preparing.identifiers import find_identifiers, find_merged_identifiers
from .preparing.row_keepers import TrainingRowsWarning
from .reading import ColumnError, ColumnReader, in_original_units, is_same, read
from .roles import Role, declared_role, predictors
from .saved_domains import (
    find_identifier_refusal,
    get_unused_name,
    restore_distributions,
    saved_domains,
)
from .stacking import StackedCall, check_converted_columns, find_stacked_call
from .target_mapping import (
    find_target,
    format_absent_class,
    map_class_codes,
    map_probabilities,
    validate_class_labels,
)

_BLOCK_CELLS = 10_000_000
_MOST_PROBLEMS = 10
RAREST = 1e-13  # the least probability, as of a class that had no rows


class PortableModel(Model):
    _CONTENT: tuple[str, ...] = ()  # the attributes that `_restore` sets
    identifiers: Sequence[str] = ()  # names of the identifiers among the inputs of the predictors
    # Those that the training table no longer had, by the name of the variable computed from each.
    merged_identifiers: Mapping[str, str] = MappingProxyType({})

    def __init__(self, domain: Domain, name: str, class_counts: list[float]) -> None:
        """`class_counts` are those of the training rows."""
        super().__init__(domain)
        self.name, self.class_counts = name, class_counts
        self.used_vals = [np.flatnonzero(class_counts)]
        self.original_data = self.instances = None

    def __call__(self, data: Any, ret: int = Model.Value) -> Any:
        """Predict. Class codes and probability columns follow the target of `data`, if it has one.

        If that target lacks a class, only `ValueProbs` in a script is answered, since Orange's
        evaluation would score uninitialised arrays after an error. The other callers rescale the
        probabilities or look the codes up in the target, so they get `ColumnError`.
        """
        self._require_readable()
        if isinstance(data, Instance):
            result = self(Table.from_list(data.domain, [data]), ret)
            return tuple(part[0] for part in result) if ret == Model.ValueProbs else result[0]
        if isinstance(data, Table):
            if call := find_stacked_call(data):
                data = self._read_stacked_data(data, call)
            self._validate_target(data.domain, ret == Model.ValueProbs and not is_canvas_running())
        return super().__call__(data, ret)

    def get_backmappers(self, data: Table) -> tuple[list[Callable] | None, list[int]]:
        """How Orange turns our classes into the table's. Ours stay if the table has no classes.

        Predictions calls this after it has predicted, and handles no error. So where its scores
        would be wrong, the classes map to NaN, which withholds the scores and not the predictions.
        """
        ours, names = self.domain.class_var, [own.name for own in data.domain.class_vars]
        if names and names != [ours.name]:
            return super().get_backmappers(data)  # which refuses another target
        target = find_target(data.domain, ours.name)
        if target is None or target.values == ours.values:
            return None, []
        codes = map_class_codes(ours.values, target)
        try:
            self._validate_target(data.domain, not is_canvas_running())
        except ColumnError as error:
            tell(f"The predictions cannot be scored. {error}")
            codes[codes >= len(target.values)] = np.nan
        return [lambda indices: codes[np.asarray(indices, int)]], [len(target.values)]

    def backmap_probs(self, probs: Floats, n_values: list[int], backmappers: Any) -> Floats:
        if backmappers is None:
            return probs
        return map_probabilities(probs, backmappers[0](range(probs.shape[1])), n_values[0])

    def backmap_value(self, value: Any, mapped_probs: Any, n_values: Any, backmappers: Any) -> Any:
        codes = value if backmappers is None else backmappers[0](value)
        return codes if np.isnan(codes).any() else codes.astype(np.int64)

    def data_to_model_domain(self, data: Table, progress_callback: Any = dummy_callback) -> Table:
        """Match columns and categories by name, and name each needed column that is amiss."""
        ours, theirs = self.domain.attributes, data.domain.attributes
        if len(ours) == len(theirs) and all(a is b for a, b in zip(ours, theirs, strict=True)):
            return data
        if len(ours) == len(theirs) and all(map(is_same, ours, theirs)):
            X = data.X
        elif scipy.sparse.issparse(data.X):
            X = self._sparse_features(data)
        else:
            X = self._dense_features(data)
        try:
            classes = read(self.domain.class_var, data, warn=False)
        except ColumnError:
            classes = np.full(len(data), np.nan)
        return with_columns(data, self.domain, X, classes)

    def get_predictors(self) -> list[Variable]:
        """Return the features that the fit could use as predictors."""
        names = {variable.name for variable in predictors(self.domain)} & self._offered()
        names |= self._needed()
        return [variable for variable in self.domain.attributes if variable.name in names]

    def record_identifiers(self, data: Table) -> None:
        """Find the identifiers in `data`, the training table before the learner's preprocessors."""
        auxiliary = [
            variable
            for variable in self.domain.attributes + self.domain.metas + data.domain.metas
            if declared_role(variable) in (Role.COUNT, Role.WEIGHT, Role.PILOT)
        ]
        variables = [*self.get_predictors(), self.domain.class_var, *auxiliary]
        self.identifiers = find_identifiers(variables, data)
        self.merged_identifiers = find_merged_identifiers(variables, data)
        if message := self.format_identifier_warning():
            warnings.warn(message, TrainingRowsWarning, stacklevel=3)

    def format_identifier_warning(self) -> str | None:
        """Return a warning if an identifier prevents saving. Save Model would empty its file."""
        if not (self.identifiers or self.merged_identifiers):
            return None
        features = self.get_predictors()
        reason = find_identifier_refusal(features, self.identifiers, self.merged_identifiers)
        return reason and f"This model cannot be saved.\n{reason}"

    def predict_storage(self, data: Table) -> tuple[Ints, Floats]:
        """Return classes too: Orange would choose them among the classes of the data's target."""
        probabilities = self._in_blocks(self.predict, data.X)
        return probabilities.argmax(axis=1), probabilities

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.domain.class_var.name!r}>"

    def __copy__(self) -> Self:
        model = object.__new__(type(self))
        model.__dict__.update(self.__dict__)
        return model

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Share the domains and the training table. A copy is not saved, so it is never refused."""
        model = copy(self)
        for name, value in vars(self).items():
            if not isinstance(value, Domain | Table):
                setattr(model, name, deepcopy(value, memo))
        return model

    def __getstate__(self) -> dict[str, Any]:
        """A versioned, plain description. The training rows that Orange attaches stay behind."""
        if "_unreadable" in self.__dict__:
            return self._unreadable
        used = {variable.name for variable in self.get_predictors()}
        description = self._describe()
        if notes := description.get("notes"):  # the names must match the saved domain's
            notes["left_out"] = {
                get_unused_name(self.domain[name]): reason
                for name, reason in notes["left_out"].items()
            }
        return {
            "format": storage.FORMAT,
            "name": self.name,
            "identifiers": list(self.identifiers),
            **saved_domains(
                self.domain, self.original_domain, used, self.identifiers, self.merged_identifiers
            ),
            **description,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format"] > storage.FORMAT:
            # Load Model hides an error raised here, so the refusal waits for the first use.
            Model.__init__(self, state.get("domain"))
            self.name, self._unreadable = state.get("name", ""), state
            return
        for domain in state["domain"], state["original_domain"]:
            restore_distributions(domain)
        self._restore(state)
        self.identifiers = state.get("identifiers", [])
        self.name, self.original_domain = state["name"], state["original_domain"]

    def __getattr__(self, name: str) -> Any:
        if name in self._CONTENT:
            self._require_readable()
        return object.__getattribute__(self, name)

    def _require_readable(self) -> None:
        if "_unreadable" in self.__dict__:
            raise ValueError(
                f"This model was saved by a newer Orange3-LRT (format {self._unreadable['format']}"
                f", not {storage.FORMAT}). Update the add-on under Options → Add-ons."
            )

    def _validate_target(self, domain: Domain, allow_absent_class: bool) -> None:
        """Raise `ColumnError` if the target of `domain` cannot hold this model's predictions."""
        classes = self.domain.class_var.values
        target = find_target(domain, self.domain.class_var.name)
        if target is None:
            return
        validate_class_labels(classes, target)
        fitted = compress(classes, self.class_counts)
        absent = [value for value in fitted if value not in target.values]
        if absent and not allow_absent_class:
            raise ColumnError(format_absent_class(target, absent[0]))

    def _read_stacked_data(self, data: Table, call: StackedCall) -> Table:
        """Return our features from the argument of a stacked model, with that model's target."""
        if call.source is None:
            needed = self._needed()
            check_converted_columns(data, [self.domain[name] for name in sorted(needed)])
        source = data if call.source is None else call.source
        self._validate_target(source.domain, allow_absent_class=False)
        X = self.data_to_model_domain(source).X
        domain = Domain(self.domain.attributes, call.domain.class_var)
        return with_columns(data, domain, X, np.full(len(data), np.nan))

    def _read(self, data: Table, variables: Iterable[Variable]) -> Iterator[tuple[int, Floats]]:
        """Each variable that the data can supply, by its index among our features."""
        needed, problems = self._needed(), []
        strict_reader = ColumnReader(data, require_match=True, identifiers=self.identifiers)
        silent_reader = replace(strict_reader, warn=False)
        for variable in variables:
            is_needed = variable.name in needed
            try:
                values = (strict_reader if is_needed else silent_reader).read(variable)
            except ColumnError as problem:
                problems += [str(problem)] * is_needed
                continue
            yield self.domain.index(variable.name), values
        if problems:
            *named, last = list(dict.fromkeys(problems))[: _MOST_PROBLEMS + 1]
            raise ColumnError(
                f"The model cannot read this data: {'; '.join(named)}{'; ' * bool(named)}"
                f"{last if len(named) < _MOST_PROBLEMS else 'and more'}. Give it the columns as "
                "they were in training, before any preprocessing. The File widget and Edit Domain "
                "can change a name, a type or a value."
            )

    def _dense_features(self, data: Table) -> Floats:
        ours, theirs = self.domain.attributes, data.domain.attributes
        places = {variable.name: at for at, variable in enumerate(theirs)}
        ready = {
            index: places[own.name]
            for index, own in enumerate(ours)
            if own.name in places and is_same(own, theirs[places[own.name]])
        }
        rest = {index: own for index, own in enumerate(ours) if index not in ready}
        sources = [ready.get(index, 0) for index in range(len(ours))]
        X = by_column(data.X, sources) if ready else np.empty((len(ours), len(data)))
        X[list(rest)] = np.nan
        for index, values in self._read(data, rest.values()):
            X[index] = values
        return X.T

    def _sparse_features(self, data: Table) -> scipy.sparse.csr_matrix:
        """Only the needed columns are filled in, and one at a time is dense."""
        needed, ours = self._needed(), self.domain.attributes
        data = with_columns(data, data.domain, data.X.tocsc(), data.Y, data.metas)
        columns = [scipy.sparse.csc_matrix((len(data), 1))] * len(ours)
        for index, values in self._read(data, (own for own in ours if own.name in needed)):
            columns[index] = scipy.sparse.csc_matrix(values[:, None])
        return scipy.sparse.hstack(columns, "csc").tocsr()

    def _of_all_classes(self, by_event: Mapping[str, Floats], n_rows: int) -> Floats:
        """Probabilities that sum to 1, from those of each event against the rest."""
        names = self.domain.class_var.values
        probabilities = np.zeros((n_rows, len(names)))
        if len(by_event) == 1:  # the other classes share the rest as they did in training
            ((event, own),) = by_event.items()
            others = np.where(np.arange(len(names)) == names.index(event), 0, self.class_counts)
            for at, share in enumerate(others / others.sum()):
                probabilities[:, at] = (1 - own) * share
        for event, own in by_event.items():
            probabilities[:, names.index(event)] = own
        if len(names) == 2:
            return probabilities
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        np.maximum(probabilities, RAREST, out=probabilities)
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def _in_blocks(self, compute: Callable[[Any], np.ndarray], X: Any) -> np.ndarray:
        """Blocks of rows bound the memory that a long or a sparse table needs."""
        rows = min(self._block_rows(), _BLOCK_CELLS // max(len(self._needed()), 1))
        if X.shape[0] <= rows:
            return compute(X)
        X = X.tocsr() if scipy.sparse.issparse(X) else X
        return np.concatenate([compute(X[at : at + rows]) for at in range(0, X.shape[0], rows)])

    def _block_rows(self) -> int:
        """How many rows are predicted quickest together."""
        return _BLOCK_CELLS

    def _require_width(self, X: Any) -> None:
        if X.shape[1] != len(self.domain.attributes):
            raise ValueError(
                f"The model has {len(self.domain.attributes)} features, and the array has "
                f"{X.shape[1]} columns. Pass a Table to have the columns matched by name."
            )

    def _values(self, X: Any, columns: Iterable[Column]) -> dict[str, Floats]:
        """The engine's values, by name, from a matrix in the model's domain."""
        self._require_width(X)
        places = {column: self.domain.index(column.name) for column in columns}
        if scipy.sparse.issparse(X):
            X = by_column(X, list(places.values())).T
            places = {column: at for at, column in enumerate(places)}
        X = np.asarray(X, np.float64)
        if np.isinf(X).any():
            for column, at in places.items():
                require_finite(column.name, X[:, at])
        return {column.name: self._decoded(column, X[:, at]) for column, at in places.items()}

    def _decoded(self, column: Column, values: Floats) -> Floats:
        if column.period is not None:
            return in_original_units(self.domain[column.name], values)
        if column.levels is not None:  # a raw array may hold any number
            codes = np.round(values)
            return np.where((codes >= 0) & (codes < len(column.levels)), codes, np.nan)
        return values

    def _needed(self) -> set[str]:
        """The names of the features that predictions depend on."""
        raise NotImplementedError

    def _offered(self) -> set[str]:
        """The names of the features that the fit could use."""
        return self._needed()

    def _describe(self) -> dict[str, Any]:
        """The content, as dictionaries, lists, numbers and text."""
        raise NotImplementedError

    def _restore(self, state: dict[str, Any]) -> None:
        raise NotImplementedError
