"""Numbers, counts and names as every message and plot words them."""

from collections.abc import Mapping, Sequence
from math import isnan


def event_words(target: str, event: str) -> str:
    return f"P({target} = {event})"


def count_words(count: float, noun: str, plural: str = "") -> str:
    number = f"{count:,.2f}".rstrip("0").rstrip(".")
    return f"{number} {noun if number == '1' else plural or noun + 's'}"


def names_words(names: Sequence[str], most: int = 100) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def reasons_words(reasons: Mapping[str, str]) -> list[str]:
    """A line for each reason, with the variables that it holds for."""
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names.setdefault(reason, []).append(name)
    return [f"{names_words(own)}: {reason}" for reason, own in names.items()]


def shortened(text: str, longest: int) -> str:
    """Both ends are kept, as long names often differ only in their last letters."""
    tail = longest // 3
    return text if len(text) <= longest else f"{text[: longest - tail - 1]}…{text[-tail:]}"


def with_minus(number: str) -> str:
    """A true minus sign in place of the hyphen."""
    return number.replace("-", "−")


def number_words(value: float) -> str:
    """All the digits of a round value, such as a mark on an axis."""
    return with_minus(format(value + 0.0, ",.14g" if abs(value) >= 10_000 else ".14g"))


def p_value_words(value: float) -> str:
    return "–" if isnan(value) else "< 0.001" if value < 0.001 else f"{value:.3f}"
