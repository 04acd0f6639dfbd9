"""What the user has chosen for a variable, and what else could be chosen."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

from ..derived import PARTS, Codes, is_code, parts_of
from ..preparing.sampling import SAMPLING_ROLES
from ..roles import AUXILIARY_ROLES, MOST_LEVELS, Facts
from .profiles import Place, Profile, obstacle_to_codes
from .suggestions import (
    GROUP_SUGGESTION,
    IGNORE_SUGGESTION,
    MOST_CLASSES,
    WEIGHT_SUGGESTION,
    Suggestion,
    likely_period,
    suggest,
)

MOST_FRACTIONAL_CODES = 100
SAMPLING_ROLE_NAMES = tuple(role.value for role in SAMPLING_ROLES)
_AUXILIARY_ROLE_NAMES = tuple(role.value for role in AUXILIARY_ROLES)
SINGLE_VARIABLE_ROLES = ("target", *SAMPLING_ROLE_NAMES)
_NO_PREDICTORS = ("ignore", *_AUXILIARY_ROLE_NAMES)
_KEEP_PERIOD = ("cyclic", "split", "ignore")


class Choice(NamedTuple):
    """`role` is a Role's value, "auto" (no label), "cyclic" (a period alone) or "target"."""

    role: str = "auto"
    period: float | None = None
    categories: bool = False  # numbers or text made categorical
    parts: tuple[str, ...] = ()  # what a date-time yields
    codes: Codes = ()  # numbers that stand for a missing value
    reference: str | None = None  # the level that odds ratios are against; None for the first

    def has_same_role(self, other: "Choice") -> bool:
        """Compare without `codes` and `reference`, which go with any role."""
        return self._replace(codes=other.codes, reference=other.reference) == other


class Row(NamedTuple):
    profile: Profile
    given: Choice  # as the input has it
    choice: Choice
    training_facts: Facts  # of the rows that a learner fits, with their counts
    assigned_roles: frozenset[str] = frozenset()  # the sampling roles that some variable has

    @property
    def name(self) -> str:
        return self.profile.variable.name

    @property
    def categorical(self) -> bool:
        return self.profile.variable.is_discrete or self.choice.categories

    @property
    def untouched(self) -> bool:
        return self.choice.has_same_role(self.given)

    @property
    def place(self) -> Place:
        """Where the output has it. A former target is no predictor unless it is given a role."""
        role, place = self.choice.role, self.profile.place
        if role == "target":
            return "target"
        if role in _NO_PREDICTORS:  # or Orange's other learners would take it for one
            return "meta"
        if place == "feature":
            return place
        if role in ("both", "split", "fit", "cyclic") and not self.untouched:
            return "feature"
        return "feature" if self.choice.categories and place == "meta" else "meta"

    @property
    def has_reference_level(self) -> bool:
        return self.categorical and self.place == "feature"

    @property
    def suggestion(self) -> Suggestion | None:
        role = self.choice.role
        if role == "count" and self.profile.has_fractions:
            is_possible = not get_sampling_role_error(self.profile, "weight")
            return (
                WEIGHT_SUGGESTION if is_possible and "weight" not in self.assigned_roles else None
            )
        is_made_categorical = role == "auto" and self.choice.categories
        if not (is_made_categorical or (self.untouched and role in ("auto", "target"))):
            return None
        suggestion = suggest(self.profile, self.training_facts, self.categorical)
        if suggestion is GROUP_SUGGESTION and "group" in self.assigned_roles:
            return IGNORE_SUGGESTION
        return suggestion


def with_role(row: Row, role: str) -> Choice:
    period = row.choice.period if role in _KEEP_PERIOD else None
    if role == "cyclic" and period is None:
        period = row.given.period or likely_period(row.profile)
    variable, categories = row.profile.variable, row.choice.categories
    if role == "target":
        categories = not variable.is_discrete
    elif variable.is_string and role in ("both", "split", "fit"):
        categories = True
    elif role == "group":  # any type can be a group, but only categories of text can have codes
        categories = variable.is_string and bool(row.choice.codes)
    elif row.choice.role == "target":  # it was made categorical only to be the target
        categories = False
    return row.choice._replace(role=role, period=period, categories=categories)


def with_period(row: Row, period: float | None) -> Choice:
    role = row.choice.role
    if period is None:
        role = "auto" if role == "cyclic" else role
    elif role != "split":
        role = "cyclic"
    return row.choice._replace(role=role, period=period)


def with_categories(row: Row, categories: bool) -> Choice:
    role = row.choice.role
    if categories and role in ("cyclic", *_AUXILIARY_ROLE_NAMES):
        role = "auto"
    if not categories and row.profile.variable.is_string and role in ("both", "split", "fit"):
        role = "auto"
    period = None if categories else row.choice.period
    codes = row.choice.codes if categories or not row.profile.variable.is_string else ()
    reference = row.choice.reference if categories else row.given.reference
    return Choice(role, period, categories, row.choice.parts, codes, reference)


def with_part(row: Row, part: str, wanted: bool) -> Choice:
    parts = tuple(key for key in PARTS if (wanted if key == part else key in row.choice.parts))
    return row.choice._replace(parts=parts)


def with_codes(row: Row, codes: Codes) -> Choice:
    reference = row.choice.reference
    if reference is not None and is_code(reference, codes):
        reference = None
    return row.choice._replace(codes=tuple(sorted(set(codes))), reference=reference)


def with_reference(row: Row, reference: str | None) -> Choice:
    return row.choice._replace(reference=reference)


def as_suggested(row: Row) -> Choice:
    if not (found := row.suggestion):
        return row.choice
    if found.role in ("group", "ignore"):
        return with_role(row, found.role)
    return row.choice._replace(role=found.role, period=found.period, categories=found.categories)


def obstacle(row: Row, choice: Choice) -> str | None:
    """Why the variable cannot have this choice, or None if it can."""
    profile = row.profile
    if choice.codes and (problem := _obstacle_to_codes(profile, choice)):
        return problem
    if choice.has_same_role(row.given):
        return None
    variable, facts = profile.variable, profile.facts
    numeric = variable.is_continuous and not choice.categories
    if choice.role == "target" and (choice.categories or not variable.is_discrete):
        if variable.is_time or not 2 <= facts.distinct <= MOST_CLASSES:
            return f"a target needs 2 to {MOST_CLASSES} classes"
        if not choice.categories:
            return "a target must be categorical"
    if choice.role == "target" and facts.distinct < 2:
        return "a target needs at least two classes"
    if choice.categories and (problem := _obstacle_to_categories(profile)):
        return problem
    if choice.period is not None and not (numeric and not variable.is_time):
        return "only a numeric variable can be cyclic"
    if choice.period is not None and not 0 < choice.period < inf:
        return "a period is a positive number"
    if choice.role in ("count", "weight") and not numeric:
        return f"{choice.role}s are numbers"
    if choice.role in SAMPLING_ROLE_NAMES and (
        problem := get_sampling_role_error(profile, choice.role)
    ):
        return problem
    if choice.role in ("both", "split", "fit") and variable.is_string and not choice.categories:
        return "text must be made categories"
    if not set(choice.parts) <= set(parts_of(variable)):
        return "the variable has no such date or time"
    return None


def _obstacle_to_codes(profile: Profile, choice: Choice) -> str | None:
    if profile.source:
        return "it is computed from another variable"
    if choice.role in ("count", "weight", "pilot"):
        return f"a {choice.role} cannot be missing"
    if profile.variable.is_string and not choice.categories:
        return "text must be made categories"
    return obstacle_to_codes(profile.variable)


def _obstacle_to_categories(profile: Profile) -> str | None:
    variable, distinct = profile.variable, profile.facts.distinct
    if variable.is_time:
        return "a date or time cannot be made categories"
    if variable.is_discrete:
        return "it is categorical already"
    if not distinct:
        return "all values are missing"
    codes = variable.is_string or profile.whole
    if distinct > (MOST_LEVELS if codes else MOST_FRACTIONAL_CODES):
        return "too many different values for categories"
    return None


def get_sampling_role_error(profile: Profile, role: str) -> str | None:
    """Return why the values cannot have `role`, a count, weight or group, or None if they can."""
    if role == "group":
        return "groups need two or more different values" if profile.facts.distinct < 2 else None
    if not profile.variable.is_continuous or profile.variable.is_time:
        return f"{role}s are numbers"
    # Undoing a normalisation can leave a 0 slightly negative.
    in_range = profile.low >= -1e-12 * profile.high and 0 < profile.high < inf
    if profile.facts.missing or not in_range:
        return f"{role}s are numbers, none missing or negative"
    if role == "count" and profile.has_fractions:
        return "counts are whole numbers; for sampling weights, choose Weight"
    return None


def role_obstacle(rows: list[Row], role: str) -> str | None:
    """Why none of the rows can take the role, or None if some can."""
    if role in SINGLE_VARIABLE_ROLES and len(rows) > 1:
        return "for one variable only"
    return shared_obstacle(rows, lambda row: with_role(row, role))


def shared_obstacle(rows: list[Row], change: Callable[[Row], Choice]) -> str | None:
    problem: str | None = "no variable is selected"
    for row in rows:
        if not (problem := obstacle(row, change(row))):
            break
    return problem
