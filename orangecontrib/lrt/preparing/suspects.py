"""Columns that Orange has probably read otherwise than their author meant."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from Orange.data import Table, Variable

from ..describing.phrases import names_words
from ..roles import Role, declared_role

_LOOKED_AT = 1000  # of a column's values
_FEWEST_NUMBERS = 4  # fewer could well be the labels of categories
_NUMBER = re.compile(r"[-+−]?[$€£]? ?[-+−]?\d[\d.,'’\s]*[%$€£]?")
_DATE = re.compile(r"\d+\.\s?\d+\.\s?(\d\d|\d{4})\.?")


def suspicions(data: Table) -> list[str]:
    """A message for each kind of doubt: its first line names the columns, the rest the way out."""
    as_text, spelt_twice = [], []
    for variable, labels in _labelled(data):
        if (odd := _spoils_numbers(labels[:_LOOKED_AT])) and variable is not data.domain.class_var:
            as_text.append(f"'{variable.name}' (it holds '{odd}')")
        elif variable.is_discrete and (twins := _twins(labels)):
            spelt_twice.append(f"'{variable.name}' ('{twins[0]}' and '{twins[1]}')")
    messages = {
        "Numbers were read as text: {}.\nWrite them as 1234.5, leave a missing one empty, and load "
        "the file again. CSV File Import can read decimal commas.": as_text,
        "Two spellings count as two categories: {}.\nIf they mean the same, merge them in Edit "
        "Domain.": spelt_twice,
    }
    return [message.format(names_words(found, 3)) for message, found in messages.items() if found]


def plain_spelling(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).split()).casefold()


def _labelled(data: Table) -> Iterator[tuple[Variable, Sequence[str]]]:
    """The categories that a fit may read, and the texts that it cannot."""
    domain = data.domain
    for variable in (*domain.variables, *(meta for meta in domain.metas if meta.is_string)):
        if variable.is_continuous or declared_role(variable) in (Role.IGNORE, Role.GROUP):
            continue
        if variable.is_discrete:
            yield variable, variable.values
        else:
            texts = data.get_column(variable)[:_LOOKED_AT]
            yield (
                variable,
                list(dict.fromkeys(own for own in texts if isinstance(own, str) and own)),
            )


def _spoils_numbers(labels: Sequence[str]) -> str | None:
    """Where nearly all the labels look like numbers, one that Orange could not take for one."""
    numbers = sum(bool(_NUMBER.fullmatch(own) and not _DATE.fullmatch(own)) for own in labels)
    if numbers < max(_FEWEST_NUMBERS, 0.8 * len(labels)):
        return None
    for label in labels:
        try:
            float(label)
        except ValueError:
            # An open-ended class, such as "5+" or "<1", marks a scale that is meant as categories.
            return None if re.fullmatch(r"[<>≤≥]=? ?\d+|\d+ ?\+", label) else label
    return None


def _twins(labels: Iterable[str]) -> tuple[str, str] | None:
    first: dict[str, str] = {}
    for label in labels:
        if (earlier := first.setdefault(plain_spelling(label), label)) != label:
            return earlier, label
    return None
