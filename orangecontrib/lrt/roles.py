"""What each variable may do in a tree: its declared role, or the default and the reason for it."""

from enum import Enum
from math import inf, nan
from typing import NamedTuple

import numpy as np
import pandas as pd
from Orange.data import Domain, Variable
from Orange.preprocess.discretize import Discretizer
from Orange.preprocess.impute import ReplaceUnknowns
from Orange.preprocess.transformation import Indicator, Indicator1, Normalizer

from .derived import as_number
from .engine.columns import Column, Floats
from .engine.settings import Settings

MOST_MISSING_TO_FIT = 0.2
MOST_LEVELS_TO_FIT = 60
MOST_LEVELS = 65_000  # the forest holds a level in 16 bits
# A category is an identifier if it has so many levels, and most have fewer than so many cases.
MIN_IDENTIFIER_LEVELS, MIN_LEVEL_CASES = 10, 5
IDENTIFIER_REASON = f"an identifier, as most of its values have under {MIN_LEVEL_CASES} rows"
EXPANDED_COUNT_LABEL = "expanded_count"
_PREPROCESSING = (Normalizer, ReplaceUnknowns, Indicator, Indicator1, Discretizer)


class Role(Enum):
    BOTH = "both"
    SPLIT = "split"
    FIT = "fit"
    IGNORE = "ignore"
    COUNT = "count"
    WEIGHT = "weight"
    GROUP = "group"
    PILOT = "pilot"


# A fit reads the variables with these roles, as features or metas, and never as predictors.
AUXILIARY_ROLES = Role.COUNT, Role.WEIGHT, Role.GROUP, Role.PILOT


class Use(NamedTuple):
    """What a predictor does in one fit. `reason` says why that is less than both, or is empty."""

    splits: bool
    fits: bool
    reason: str = ""


class Facts(NamedTuple):
    """All that the default rules need to know of a variable's values."""

    distinct: int
    missing: float  # as a share of the cases
    cases: float  # those with a value
    rare_level_count: int = 0  # the distinct values with under MIN_LEVEL_CASES cases

    @property
    def is_identifier(self) -> bool:
        """Whether the values, taken as categories, would name individuals."""
        return self.distinct >= MIN_IDENTIFIER_LEVELS and 2 * self.rare_level_count > self.distinct


def label(variable: Variable, key: str) -> str:
    """A variable's role or period, as text."""
    if key in variable.attributes:
        return str(variable.attributes[key]).strip().lower()
    return inherited_label(variable, key)


def inherited_label(variable: Variable, key: str) -> str:
    """The label of the variable that Orange made this one from: some steps do not copy labels."""
    step = variable.compute_value
    if not isinstance(step, _PREPROCESSING):
        return ""
    inherited = label(step.variable, key)
    if isinstance(step, Normalizer | ReplaceUnknowns):
        return inherited
    # Bins and indicators have no period, and those of a count are no counts and no predictors.
    if key != "role":
        return ""
    return "ignore" if inherited in (role.value for role in AUXILIARY_ROLES) else inherited


def declared_role(variable: Variable) -> Role | None:
    text = label(variable, "role")
    try:
        return Role(text) if text else None
    except ValueError:
        raise ValueError(
            f"'{variable.name}' has the unknown role '{text}'. In Edit Domain, change its 'role' "
            f"label to one of: {', '.join(role.value for role in Role)}."
        ) from None


def metas_in_use(domain: Domain) -> list[Variable]:
    """Return the metas that a fit reads: those with one of `AUXILIARY_ROLES`.

    An expanded count is returned as a count, so that a refit on the raw file reads it.
    """
    metas = [var for var in domain.metas if declared_role(var) in AUXILIARY_ROLES]
    expanded_counts = [var for var in domain.metas if is_expanded_count(var)]
    if len(expanded_counts) == 1 and not find_role_variables(domain, Role.COUNT):
        count = expanded_counts[0].copy()
        count.attributes = {"role": Role.COUNT.value}
        metas.append(count)
    return metas


def is_expanded_count(variable: Variable) -> bool:
    """Return whether `variable` is the column of ones that `expand_counts` left of a count."""
    is_ignored = label(variable, "role") == Role.IGNORE.value
    return is_ignored and EXPANDED_COUNT_LABEL in variable.attributes


def find_role_variables(domain: Domain, role: Role) -> list[Variable]:
    """Return the features and metas that have `role`."""
    return [var for var in domain.attributes + domain.metas if declared_role(var) is role]


def predictors(domain: Domain) -> list[Variable]:
    """The features whose role lets a model use them."""
    unused = Role.IGNORE, *AUXILIARY_ROLES
    return [variable for variable in domain.attributes if declared_role(variable) not in unused]


def declared_period(variable: Variable) -> float | None:
    """The period of a cyclic variable. One that has been made categorical keeps only the label."""
    text = label(variable, "period")
    if not text or not variable.is_continuous:
        return None
    try:
        period = float(text)
    except ValueError:
        period = nan
    if not 0 < period < inf:
        raise ValueError(
            f"'{variable.name}' has the period '{text}'. In Edit Domain, change its 'period' label "
            "to a positive number, such as 360 for degrees."
        )
    return period


def get_reference_index(variable: Variable) -> int | None:
    """Return the index of the level that the label `reference` names, or None without a label."""
    if not variable.is_discrete:
        return None
    if "reference" not in variable.attributes:
        step = variable.compute_value
        return get_reference_index(step.variable) if isinstance(step, ReplaceUnknowns) else None
    # Orange parses a label from a file, so `reference=1` arrives as a number.
    reference = str(variable.attributes["reference"]).strip()
    if not reference:
        return None
    if reference in variable.values:
        return variable.values.index(reference)
    for index, level in enumerate(variable.values):
        if as_number(level.strip()) == as_number(reference):
            return index
    raise ValueError(
        f"'{variable.name}' has the reference level '{reference}', which is none of its "
        "categories.\nChoose another in Variable Roles, or change its 'reference' label in Edit "
        "Domain."
    )


def measure(values: Floats, counts: Floats, count_levels: bool) -> Facts:
    """Return the facts of `values`, whose rows hold `counts` cases.

    Without `count_levels`, which takes longer, `distinct` stops at 2 and no level is rare.
    """
    unknown = np.isnan(values)
    if unknown.all():
        return Facts(0, 1.0, 0.0)
    rare_level_count = 0
    if count_levels:
        level_counts = np.bincount(pd.factorize(values)[0] + 1, counts)[1:]
        distinct = len(level_counts)
        rare_level_count = int(np.count_nonzero(level_counts < MIN_LEVEL_CASES))
    else:
        distinct = 1 if np.fmin.reduce(values) == np.fmax.reduce(values) else 2
    total, missing = counts.sum(), counts.compress(unknown).sum()
    return Facts(distinct, float(missing / total), float(total - missing), rare_level_count)


def repeats_like_categories(distinct: int, known: float) -> bool:
    return 2 <= distinct <= known / 3


def decide_use(variable: Variable, facts: Facts, settings: Settings) -> Use:
    """Apply the variable's role, or the default rules, to the facts of its training rows."""
    role = declared_role(variable)
    # The period of a variable that is left out is never read, so a faulty one does no harm.
    use = use_for(role, facts, settings, categorical=variable.is_discrete, cyclic=False)
    if (use.splits or use.fits) and declared_period(variable) is not None:
        return use_for(role, facts, settings, categorical=False, cyclic=True)
    return use


def use_for(
    role: Role | None, facts: Facts, settings: Settings, *, categorical: bool, cyclic: bool
) -> Use:
    node_model, levels = settings.node_model, facts.distinct if categorical else 0
    if role is Role.IGNORE:
        return Use(False, False, "the role is 'ignore'")
    if not facts.distinct:
        return Use(False, False, "all values are missing")
    if facts.distinct == 1 and not facts.missing:
        return Use(False, False, "only one value")
    if levels > MOST_LEVELS:
        return Use(False, False, f"over {MOST_LEVELS:,} categories")
    if role is None and categorical and facts.is_identifier:
        return Use(False, False, IDENTIFIER_REASON)

    if role is Role.SPLIT:
        return Use(True, False, "" if node_model == "constant" else "the role is 'split'")
    splits = role is not Role.FIT
    if node_model == "constant":
        return Use(splits, False, "" if splits else "a constant model has no regressors")
    if cyclic and (node_model == "simple" or settings.is_plain):
        return Use(splits, False, "cyclic")
    if categorical and settings.method == "lotus":
        return Use(splits, False, "categorical, and LOTUS fits numeric variables")
    if categorical and node_model == "simple" and not (settings.method == "mob" and role):
        return Use(splits, False, "categorical, and this leaf model fits numeric variables")
    if role is None and levels > MOST_LEVELS_TO_FIT:
        return Use(splits, False, f"{levels:,} categories")
    if role is None and not categorical and facts.missing > MOST_MISSING_TO_FIT + 1e-12:
        return Use(splits, False, f"{facts.missing:.0%} missing")
    return Use(splits, True)


def as_column(variable: Variable, use: Use, values: Floats) -> Column:
    period = declared_period(variable)
    is_time = variable.is_time and period is None and bool(variable.have_date or variable.have_time)
    reference = get_reference_index(variable)
    if reference is None:  # the first level that has rows
        reference = int(np.nanmin(values)) if variable.is_discrete else 0
    return Column(
        name=variable.name,
        levels=tuple(variable.values) if variable.is_discrete else None,
        period=period,
        splits=use.splits,
        fits=use.fits,
        is_time=is_time,
        has_date=not is_time or bool(variable.have_date),
        reference=reference,
    )
