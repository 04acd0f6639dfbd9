"""A variable and the choice for it, in words."""

from math import isclose, isfinite

from ..derived import Codes, number_label
from ..describing.phrases import count_words, shortened
from ..engine.settings import Settings
from ..roles import Role, use_for
from .profiles import Profile
from .suggestions import PERIODS, Suggestion
from .variable_choice import Choice, Row, get_sampling_role_error

# The title and meaning of each role that can be chosen.
ROLES = {
    "auto": ("Automatic", "The tree decides from the variable's type and values."),
    "both": ("Split and fit", "May divide the rows, and may enter a leaf's logistic regression."),
    "split": ("Split only", "May divide the rows, and stays out of the regressions."),
    "fit": ("Fit only", "May enter a leaf's logistic regression, and never divides the rows."),
    "cyclic": ("Cyclic", "Comes round to its start, as an angle or the hour of the day does."),
    "ignore": ("Ignore", "Stays in the data as a meta, which no model uses."),
    "count": ("Count", "How many cases each row stands for, in a table of frequencies."),
    "weight": ("Weight", "A sampling weight, as in a survey. It does not add to the sample size."),
    "group": ("Group", "Rows that share a value, such as a patient's visits, are not independent."),
    "target": ("Target", "What the tree predicts."),
}
_SIMPLE, _MULTIPLE = Settings(node_model="simple"), Settings(node_model="multiple")
_SPECIAL_USES = {
    "count": "cases that each row stands for",
    "weight": "sampling weight of each row",
    "group": "keeps related rows together",
    "pilot": "a ready estimate of the probability",
    "ignore": "not used",
}


def type_words(row: Row) -> str:
    variable = row.profile.variable
    if row.categorical:
        return "categorical"
    return "date or time" if variable.is_time else "text" if variable.is_string else "numeric"


def missing_words(share: float) -> str:
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}" if share else ""


def values_words(row: Row) -> str:
    profile = row.profile
    if not profile.facts.distinct:
        return "none"
    if row.categorical:
        return count_words(profile.facts.distinct, "category", "categories")
    if profile.variable.is_string:
        return count_words(profile.facts.distinct, "text")
    return " to ".join(dict.fromkeys(_number(profile, end) for end in (profile.low, profile.high)))


def period_words(period: float) -> str:
    """With the preset's name, as in "360 degrees"."""
    for unit, preset in PERIODS.items():
        if isclose(period, preset, rel_tol=1e-12):
            return f"{'2π' if unit == 'radians' else f'{preset:g}'} {unit}"
    return f"{period:.12g}"


def codes_words(codes: Codes) -> str:
    return ", ".join(map(number_label, codes))


def code_counts_words(profile: Profile) -> str:
    """As in "-99 in 12 rows, -98 in no row", which shows up a mistyped code."""
    return ", ".join(
        f"{number_label(code)} in {count_words(count, 'row') if count else 'no row'}"
        for code, count in zip(profile.codes, profile.code_counts, strict=True)
    )


def role_words(choice: Choice) -> str:
    title = ROLES[choice.role][0] if choice.role in ROLES else choice.role.capitalize()
    if choice.period is None:
        return title
    period = period_words(choice.period).split()[0]
    return f"Cyclic, period {period}" if choice.role == "cyclic" else f"{title}, period {period}"


def suggestion_words(suggestion: Suggestion) -> str:
    if suggestion.categories:
        return "Make categories"
    return role_words(Choice(suggestion.role, suggestion.period))


def format_role(row: Row) -> str:
    """Return the text of the Role column, with any reference level."""
    text = role_words(row.choice)
    if row.has_reference_level and row.choice.reference is not None:
        return f"{text}, reference {shortened(row.choice.reference, 16)}"
    return text


def use_words(row: Row) -> str:
    """What the tree will do with the variable, with the reason if a default rule decides it."""
    choice = row.choice
    if choice.role == "target":
        return "predicted" if row.categorical else "numeric: cannot be predicted"
    if choice.role in ("count", "weight") and get_sampling_role_error(row.profile, choice.role):
        return f"invalid {choice.role}s: no tree is fitted"
    if choice.role in _SPECIAL_USES:
        return _SPECIAL_USES[choice.role]
    if row.place == "meta":
        if row.profile.place == "target":
            return "not used: the former target"
        return "not used: text" if row.profile.variable.is_string else "not used: a meta"

    role = None if choice.role in ("auto", "cyclic") else Role(choice.role)
    facts = row.training_facts
    simple, multiple = (
        use_for(role, facts, model, categorical=row.categorical, cyclic=choice.period is not None)
        for model in (_SIMPLE, _MULTIPLE)
    )
    if not (multiple.splits or multiple.fits):
        return f"not used: {multiple.reason}"
    if not multiple.fits:
        return "split only" if role is Role.SPLIT else f"{multiple.reason}: split only"
    if simple.fits:
        return "split and fit" if simple.splits else "fit only"
    return f"{'split; ' if multiple.splits else ''}fit in multiple models only"


def _number(profile: Profile, value: float) -> str:
    if profile.variable.is_time and isfinite(value):
        text = profile.variable.repr_val(value)
        return text.split()[0] if profile.variable.have_date else text
    return f"{value:.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"
