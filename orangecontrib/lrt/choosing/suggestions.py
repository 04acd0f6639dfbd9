"""Guesses from a variable's name and values. They are offered, and never applied unasked."""

import re
from math import pi, tau
from typing import NamedTuple

from ..roles import MOST_LEVELS, Facts, repeats_like_categories
from .profiles import Profile

PERIODS = {
    "degrees": 360.0,
    "radians": tau,
    "hours": 24.0,
    "weekdays": 7.0,
    "months": 12.0,
    "days of the year": 365.0,
}
MOST_CLASSES = 50
MIN_NAMED_ID_VALUES = 20
MIN_TEXT_ID_REPEAT_SHARE = 0.1  # fewer repeats are coincidences, as among names

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ANGLE = re.compile(
    r"(angle|ang|direction|azimuth)\b"
    r"|\b(dir|winddir|bearing|heading|aspect|orientation|phase|hue|theta)\b"
)
# Plurals are left out: "hours" and "months" are lengths of time, which do not come round.
_CALENDAR = (
    (re.compile(r"\b(hour|hr|time ?of ?day)\b"), 24, "the hour of the day"),
    (re.compile(r"\b(week ?day|wday|dow|day ?(of ?)?week)\b"), 7, "the day of the week"),
    (re.compile(r"\b(month|mnth|mon)\b"), 12, "the month"),
    (re.compile(r"\b(yday|doy|day ?(of ?)?year)\b"), 365, "the day of the year"),
)
_TIME = re.compile(r"time\b|\b(clock|hhmm)\b")
_IDENTIFIER = re.compile(
    r"\b(id|identifier|key|serial|rownames?)\b"
    r"|^(patient|subject|participant|respondent|person|household|customer)"
    r"( ?(id|no|nr|num|number|code))?$"
)


class Suggestion(NamedTuple):
    reason: str
    role: str
    period: float | None = None
    categories: bool = False


GROUP_SUGGESTION = Suggestion("Looks like an identifier of people or other units", "group")
IGNORE_SUGGESTION = Suggestion("Looks like an identifier", "ignore")
WEIGHT_SUGGESTION = Suggestion("Fractions cannot be counts, but can be sampling weights", "weight")


def suggest(profile: Profile, training_facts: Facts, categorical: bool) -> Suggestion | None:
    """Return a suggestion for a variable with no role. `categorical` is its type in the output."""
    variable, facts = profile.variable, profile.facts
    if profile.place == "target":
        if variable.is_continuous and profile.whole and 2 <= facts.distinct <= MOST_CLASSES:
            return Suggestion("A numeric target with few values", "target", categories=True)
        return None
    if variable.is_time:
        return None
    if _is_group(profile, training_facts, categorical):
        return GROUP_SUGGESTION
    if categorical and not variable.is_discrete:
        return None
    if variable.is_string:
        is_usable = facts.distinct <= MOST_LEVELS and not training_facts.is_identifier
        if is_usable and repeats_like_categories(facts.distinct, facts.cases):
            return Suggestion("Its texts repeat, as categories do", "auto", categories=True)
        return None
    if profile.place == "meta" or facts.distinct < 3:
        return None
    if variable.is_continuous and (cycle := _cycle(profile, _split_name(profile))):
        return Suggestion(f"Looks like {cycle[1]}", "cyclic", float(cycle[0]))
    return IGNORE_SUGGESTION if _is_identifier(profile) else None


def rank_group_candidate(profile: Profile) -> tuple[bool, bool, int]:
    """Return a sort key: repeated values first, then a name like an id, then the fewest groups.

    Of nested units, such as patients in households, the larger keeps the smaller together too.
    """
    return profile.max_level_count < 2, not _has_id_name(profile), profile.facts.distinct


def likely_period(profile: Profile) -> float:
    """The period to start from when a variable is made cyclic."""
    suggestion = suggest(profile, profile.facts, categorical=False)
    if suggestion and suggestion.period:
        return suggestion.period
    span = profile.high - profile.low
    wide_enough = [p for p in PERIODS.values() if p >= span and not (profile.whole and p == tau)]
    return min(wide_enough, default=PERIODS["degrees"])


def _cycle(profile: Profile, words: str) -> tuple[float, str] | None:
    low, high, distinct = profile.low, profile.high, profile.facts.distinct
    span = high - low
    for name, period, meaning in _CALENDAR:
        top = 366 if period == 365 else period
        if low >= 0 and high <= top and span >= period / 2 and name.search(words):
            return period, meaning
    if profile.like_clock and distinct >= 12 and _TIME.search(words):
        return 2400, "a clock time, such as 1745"
    if _ANGLE.search(words):
        if not profile.whole and max(-low, high) <= tau + 0.01 and span > pi:
            return tau, "an angle in radians"
        if max(-low, high) <= 360 and span >= 90:
            return 360, "an angle in degrees"

    # Whatever the name, values that fill a circle and stop at its end.
    if distinct < 24 or _counts_rows(profile):
        return None
    if profile.whole and (low, high) == (0, 23):
        return 24, "the hour of the day"
    if profile.whole and low == 1 and high in (365, 366):
        return 365, "the day of the year"
    for unit in "degrees", "radians":
        turn = PERIODS[unit]
        for start in 0, -turn / 2:
            inside = start - 0.005 <= low and high <= start + turn + 0.005
            if inside and span >= 0.97 * turn and _is_even(profile):
                return turn, f"an angle in {unit}"
    return None


def _is_even(profile: Profile) -> bool:
    """Whether the values reach both ends in number, unlike a measurement with thin tails."""
    return min(profile.bars[0], profile.bars[-1]) >= 0.25 * profile.facts.cases / len(profile.bars)


def _counts_rows(profile: Profile) -> bool:
    facts = profile.facts
    unique = profile.whole and facts.distinct == facts.cases >= 20
    return unique and profile.high - profile.low < 1.5 * facts.cases


def _split_name(profile: Profile) -> str:
    """Return the variable's name as lowercase words with spaces between."""
    return " ".join(_WORD.findall(profile.variable.name)).lower()


def _has_id_name(profile: Profile) -> bool:
    is_code = profile.whole or not profile.variable.is_continuous
    return is_code and bool(_IDENTIFIER.search(_split_name(profile)))


def _is_identifier(profile: Profile) -> bool:
    facts = profile.facts
    has_many_values = facts.distinct >= max(MIN_NAMED_ID_VALUES, facts.cases / 2)
    return _counts_rows(profile) or (has_many_values and _has_id_name(profile))


def _is_group(profile: Profile, training_facts: Facts, categorical: bool) -> bool:
    facts = profile.facts
    if 2 * profile.max_level_count > facts.cases:  # one fold would hold most of the rows
        return False
    has_repeats = profile.max_level_count > 1
    if categorical and training_facts.is_identifier:
        return has_repeats or profile.place == "feature"
    if not has_repeats or not (
        training_facts.is_identifier or facts.distinct >= MIN_NAMED_ID_VALUES
    ):
        return False
    if _has_id_name(profile):
        return True
    repeat_share = 1 - facts.distinct / facts.cases
    is_text_id = profile.variable.is_string and training_facts.is_identifier
    return is_text_id and repeat_share >= MIN_TEXT_ID_REPEAT_SHARE
