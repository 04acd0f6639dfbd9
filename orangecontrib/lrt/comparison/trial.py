"""The rows and folds that all models share, with every check on the input."""

from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table, Variable
from Orange.preprocess.discretize import Discretizer
from Orange.preprocess.impute import ReplaceUnknowns, ReplaceUnknownsModel
from Orange.preprocess.preprocess import Preprocess
from Orange.preprocess.transformation import Normalizer

from ..arrays import dense, with_columns
from ..derived import factorize
from ..describing.phrases import count_words, names_words
from ..engine.columns import Floats, Ints
from ..preparing.limits import require_size
from ..preparing.sampling import (
    find_role_variable,
    validate_sampling_roles_kept,
)
from ..preparing.suspects import suspicions
from ..preparing.training import find_identifier_features, target_problem
from ..reading import ColumnError, ColumnReader
from ..roles import MIN_LEVEL_CASES, Role, declared_role, predictors
from .cases import Cases, adopt_sampling_roles, build_cases, select_source_rows, take_cases
from .folds import HeldOutCases, assign_folds, count_units_by_class


@dataclass(frozen=True, eq=False)
class Trial:
    """A row with a count of 3 is three cases here, which may fall into different folds."""

    training_cases: Cases
    test_cases: Cases  # in cross-validation it is `training_cases`
    source: Table  # the table that the tested cases came from
    tests: list[Ints]  # the rows of `testing` in each fold
    repeats: int
    preprocessor: Preprocess | None
    remarks: list[str]
    cautions: list[str]

    @property
    def training(self) -> Table:
        return self.training_cases.table

    @property
    def testing(self) -> Table:
        return self.test_cases.table

    @property
    def origins(self) -> Ints:
        """Each tested case's row index in `source`."""
        return self.test_cases.source_rows

    @property
    def target(self) -> DiscreteVariable:
        return self.training.domain.class_var

    @property
    def cross_validated(self) -> bool:
        return self.test_cases is self.training_cases

    @property
    def folds(self) -> int:
        return len(self.tests) // self.repeats

    @cached_property
    def classes(self) -> Ints:
        return dense(self.testing.Y).ravel().astype(np.int64)

    @cached_property
    def held_out(self) -> HeldOutCases:
        return HeldOutCases(self.classes, self.test_cases.design, self.tests, self.repeats)

    @property
    def order(self) -> Ints:
        """The rows of `testing`, fold after fold."""
        return self.held_out.order

    @cached_property
    def fingerprint(self) -> int:
        """Of the tested rows, to know them again when a workflow is reopened."""
        step = 1 + len(self.testing) // 100
        sample = self.testing[::step]
        if self.cross_validated:
            # With any identifiers, which `testing` lacks.
            domain = Domain(predictors(self.source.domain))
            sample = self.source[self.origins[::step]].transform(domain)
        values = np.nan_to_num(dense(sample.X).astype(np.float32))
        parts = self.origins.astype(np.int64), self.classes, values
        return crc32(b"".join(part.tobytes() for part in parts))

    @property
    def words(self) -> str:
        tested = _describe_cases(self.test_cases)
        if not self.cross_validated:
            return f"trained on {_describe_cases(self.training_cases)}, tested on {tested}"
        repeats = f", repeated {self.repeats} times" * (self.repeats > 1)
        return f"{self.folds}-fold cross-validation on {tested}{repeats}"

    def split(self, fold: int) -> tuple[Table, Table]:
        """Fresh tables, so that no learner can change what another one sees."""
        kept = np.ones(len(self.training), bool)
        if self.cross_validated:
            kept[self.tests[fold]] = False
        training = take_cases(self.training_cases, np.flatnonzero(kept))
        if self.preprocessor is not None:
            training = self.preprocessor(training)
            validate_sampling_roles_kept(self.training.domain, training.domain)
        return training, take_cases(self.test_cases, self.tests[fold])


def plan_trial(
    data: Table,
    test_data: Table | None = None,
    folds: int = 10,
    repeats: int = 1,
    preprocessor: Preprocess | None = None,
) -> Trial:
    if problem := target_problem(data.domain):
        raise ValueError(problem)
    for table in data, data if test_data is None else test_data:
        require_size(table)
    if test_data is not None:
        test_data = adopt_sampling_roles(test_data, data.domain)
        data = adopt_sampling_roles(data, test_data.domain)
    remarks: list[str] = []
    classes = dense(data.Y).reshape(len(data))
    rows = select_source_rows(data, classes, "data", remarks)
    domain = _select_predictors(data, np.unique(rows), remarks)
    training = build_cases(data, rows, domain, data.transform(domain).X, classes)
    training_classes = classes[rows].astype(np.int64)
    if np.count_nonzero(np.bincount(training_classes) >= (2 if test_data is None else 1)) < 2:
        raise ValueError(
            f"The target '{domain.class_var.name}' has too few rows outside its commonest class."
            "\nA comparison needs at least two classes with two rows each."
        )
    cautions = suspicions(data)
    if test_data is None:
        cautions += _leaks(domain)
        tests = _plan_folds(training, training_classes, folds, repeats, cautions)
        remarks += _describe_weights(training, training)
        return Trial(training, training, data, tests, repeats, preprocessor, remarks, cautions)
    X, classes = _read_like(domain, test_data)
    rows = select_source_rows(test_data, classes, "test data", remarks)
    testing = build_cases(test_data, rows, domain, X, classes)
    cautions += _describe_overlap(data, test_data)
    remarks += _describe_weights(training, testing)
    source = _with_target(test_data, domain.class_var, classes)
    tests = [np.arange(len(rows))]
    return Trial(training, testing, source, tests, 1, preprocessor, remarks, cautions)


def usual_event(data: Table) -> int:
    """The last class that has rows, which of two is the second, as in the trees."""
    return int(np.fmax.reduce(dense(data.Y).ravel(), initial=0))


def _select_predictors(data: Table, rows: Ints, remarks: list[str]) -> Domain:
    """Return the target and the features that models may use, judged on `rows`."""
    domain = data.domain
    # A pilot is kept from the trees too: it was made with the outcomes that the folds hold out.
    features = predictors(domain)
    used = {var.name for var in features}
    unused = [var.name for var in domain.attributes if var.name not in used]
    unused += [var.name for var in domain.metas if declared_role(var) is Role.PILOT]
    if unused:
        remarks.append(f"Not a predictor in any model, by its role: {names_words(unused, 5)}.")
    identifiers = find_identifier_features(data, rows)
    identifier_remark = (
        f"Left out of all models as an identifier, as most of its values have under "
        f"{MIN_LEVEL_CASES} rows: {names_words(identifiers, 5)}. If rows that share a value belong "
        "together, give it the role 'group' in Variable Roles."
    ) * bool(identifiers)
    if identifiers:
        remarks.append(identifier_remark)
    features = [variable for variable in features if variable.name not in identifiers]
    if not features:
        raise ValueError(
            "The data has no predictor.\nMake a column a feature, in Select Columns or in "
            f"Variable Roles. {identifier_remark}".strip()
        )
    return Domain(features, domain.class_var)


def _plan_folds(
    cases: Cases, classes: Ints, fold_count: int, repeat_count: int, cautions: list[str]
) -> list[Ints]:
    """Return the case indices of each fold, and append to `cautions` where units are few."""
    groups = cases.design.groups
    unit_counts = count_units_by_class(classes, groups)
    if groups is not None and np.count_nonzero(unit_counts >= 2) < 2:
        variable = find_role_variable(cases.table.domain, Role.GROUP)
        members = "Copies of a row" if variable is None else f"Rows with one '{variable.name}'"
        remedy = "more distinct rows" if variable is None else "more groups, or remove the role"
        raise ValueError(
            f"The data has too few groups for cross-validation: {groups.max() + 1}.\n{members} "
            "stay in one fold, so at least two classes must each occur in two groups. Use "
            f"{remedy}."
        )
    folds = assign_folds(classes, groups, fold_count, repeat_count)
    units = "rows" if groups is None else "groups"
    if len(folds) < fold_count * repeat_count:
        fold_count = len(folds) // repeat_count
        cautions.append(f"The data has only enough {units} for {fold_count} folds.")
    names = cases.table.domain.class_var.values
    if rare := [
        f"'{name}'"
        for name, unit_count in zip(names, unit_counts, strict=False)
        if 0 < unit_count < fold_count
    ]:
        cautions.append(
            f"Fewer {units} than folds in class {names_words(rare, 5)}.\nA score that needs the "
            "class comes from the folds that have it, and is rough."
        )
    return folds


def _describe_cases(cases: Cases) -> str:
    design = cases.design
    noun = "weighted row" if design.has_sampling_weights else "row"
    text = count_words(len(cases.table), noun)
    if design.groups is not None:
        text += f" in {count_words(int(design.groups.max()) + 1, 'group')}"
    return text


def _describe_weights(training: Cases, testing: Cases) -> list[str]:
    """Return remarks on where sampling weights do not apply."""
    if testing.design.has_sampling_weights:
        return [
            "All scores and plots here are weighted. Orange's widgets that take Evaluation "
            "Results, such as ROC Analysis, ignore weights and count each row once."
        ]
    if training.design.has_sampling_weights:
        return ["The models are trained with weights, but the test data has none for the scores."]
    return []


def _describe_overlap(data: Table, test_data: Table) -> list[str]:
    """Return a caution if `test_data` shares rows or groups with `data`."""
    shared = []
    if row_count := int(np.isin(test_data.ids, data.ids).sum()):
        shared.append(count_words(row_count, "row"))
    if group_count := len(_read_group_labels(data) & _read_group_labels(test_data)):
        shared.append(count_words(group_count, "group"))
    if not shared:
        return []
    return [
        f"The training data holds {' and '.join(shared)} of the test data."
        "\nThat flatters the models, and the flexible ones most."
    ]


def _read_group_labels(data: Table) -> set[str]:
    variable = find_role_variable(data.domain, Role.GROUP)
    if variable is None:
        return set()
    labels, codes = factorize(variable, data.get_column(variable))
    return {labels[code] for code in np.unique(codes[codes >= 0])}


def _leaks(domain: Domain) -> list[str]:
    def was_fitted(variable: Variable | None) -> bool:
        step = getattr(variable, "compute_value", None)
        if isinstance(step, Discretizer | Normalizer | ReplaceUnknowns | ReplaceUnknownsModel):
            return True
        return step is not None and was_fitted(getattr(step, "variable", None))

    names = [variable.name for variable in domain.attributes if was_fitted(variable)]
    if not names:
        return []
    return [
        f"Preprocessed before the folds were made: {names_words(names, 3)}.\nThat can flatter the "
        "scores. Connect the raw data, and Preprocess to the Preprocessor input."
    ]


def _read_like(domain: Domain, test_data: Table) -> tuple[Floats, Floats]:
    """The test data's features and classes, with columns and categories matched by name."""
    columns, problems = [], []
    for variable in domain.variables:
        reader = ColumnReader(test_data, require_match=variable is not domain.class_var)
        try:
            columns.append(np.asarray(reader.read(variable), float))
        except ColumnError as problem:
            problems.append(str(problem))
    if problems:
        raise ValueError(
            "The test data does not match the data.\n"
            f"In the test data, {'; '.join(list(dict.fromkeys(problems))[:10])}."
        )
    return np.column_stack(columns[:-1]), columns[-1]


def _with_target(data: Table, target: DiscreteVariable, classes: Floats) -> Table:
    """The table with the training data's classes, which may be in another order than its own."""
    features, metas = (
        [variable for variable in part if variable.name != target.name]
        for part in (data.domain.attributes, data.domain.metas)
    )
    rest = data.transform(Domain(features, None, metas))
    return with_columns(data, Domain(features, target, metas), rest.X, classes, rest.metas)
