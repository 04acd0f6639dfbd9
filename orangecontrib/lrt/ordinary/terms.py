"""A model's terms, and the ways to build on them. Names are data here, and never code."""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from math import comb, inf
from typing import NamedTuple

import numpy as np

from ..engine.columns import Floats

MOST_COEFFICIENTS = 500


class Form(NamedTuple):
    """A transformation of a numeric variable, for values from `lowest` on."""

    pattern: str
    of: Callable[[Floats], Floats]
    lowest: float = -inf
    needs: str = ""
    degree: float = 1  # the form grows as this power of the value


FORMS = {
    "value": Form("{}", np.asarray),
    "log": Form("log({})", np.log, np.nextafter(0, 1), "above 0", degree=0),
    "log1p": Form("log(1 + {})", np.log1p, np.nextafter(-1, 0), "above −1", degree=0),
    "sqrt": Form("√{}", np.sqrt, 0, "of 0 or more", degree=0.5),
    "square": Form("{}²", np.square, degree=2),
    "cube": Form("{}³", lambda values: values * values * values, degree=3),
}


class Factor(NamedTuple):
    """A variable in some form or, with a `level`, the indicator of one of its categories."""

    variable: str
    form: str = "value"
    level: str | None = None

    def __str__(self) -> str:
        if self.level is not None:
            return f"[{self.variable} = {self.level}]"
        return FORMS[self.form].pattern.format(self.variable)


Term = tuple[Factor, ...]  # a product; the empty one is the intercept
Terms = tuple[Term, ...]
Plain = list[list[list[str | None]]]


def product(*factors: Factor | str) -> Term:
    """In one fixed order, so that equal products compare equal. A name stands for its values."""
    own = {Factor(factor) if isinstance(factor, str) else factor for factor in factors}
    for factor in own:
        if factor.form not in FORMS:
            raise ValueError(f"Unknown form {factor.form!r}. Use one of: {', '.join(FORMS)}.")
    return tuple(sorted(own, key=lambda f: (f.level is not None, f.variable, f.form, f.level)))


def as_terms(terms: Iterable[Factor | str | Sequence[Factor | str]]) -> Terms:
    """Without repeats, and with products after the terms that they are made of."""
    own = (product(term) if isinstance(term, Factor | str) else product(*term) for term in terms)
    return tuple(sorted(filter(None, dict.fromkeys(own)), key=len))


def to_plain(terms: Terms) -> Plain:
    return [[list(factor) for factor in term] for term in terms]


def from_plain(terms: list) -> Terms:
    return tuple(tuple(Factor(*factor) for factor in term) for term in terms)


def term_words(term: Term) -> str:
    return " × ".join(map(str, term)) or "Intercept"


def terms_words(terms: Terms) -> str:
    return " + ".join(map(term_words, terms)) or "Intercept only"


def variables_of(terms: Iterable[Term]) -> list[str]:
    return list(dict.fromkeys(factor.variable for term in terms for factor in term))


def interactions(terms: Sequence[Term], most: int) -> Terms:
    """The products of every two of the terms, and so on up to every `most` of them."""
    sizes = range(2, most + 1)
    if (count := sum(comb(len(terms), size) for size in sizes)) > MOST_COEFFICIENTS:
        raise ValueError(
            f"That would be {count:,} interactions, and a model has room for {MOST_COEFFICIENTS} "
            "coefficients.\nSelect fewer terms, or let Stepwise look for the ones that help."
        )
    groups = (group for size in sizes for group in combinations(terms, size))
    products = (product(*(factor for term in group for factor in term)) for group in groups)
    return as_terms(term for term in products if not _repeats_a_category(term))


def own_slopes(terms: Sequence[Term], variable: str, level: str | None) -> Terms:
    """What gives one category, or each, a slope of its own for each of the terms."""
    factor = Factor(variable, level=level)
    return as_terms([variable, *((*term, factor) for term in terms)])


def is_margin(small: Term, large: Term) -> bool:
    """Whether `large` is an interaction that builds on `small`."""
    parts = {*large, *(Factor(own.variable) for own in large if own.level is not None)}
    return len(small) < len(large) and parts.issuperset(small)


def with_margins(terms: Terms) -> Terms:
    """Each interaction together with the lower terms that it builds on."""
    margins = (
        Factor(part[0].variable) if size == 1 and part[0].level is not None else part
        for term in terms
        for size in range(1, len(term))
        for part in combinations(term, size)
    )
    return as_terms([*terms, *margins])


def is_nested(small: Terms, large: Terms, categorical: set[str]) -> bool:
    """Whether the large model can take on every equation of the small one."""

    def spans(outer: Term, inner: Term) -> bool:
        # A categorical factor gives each category its own slope, and so also a common one.
        whole = {own.variable for own in outer if own.variable in categorical and own.level is None}
        rest = ({own for own in term if own.variable not in whole} for term in (outer, inner))
        return next(rest) == next(rest)

    return all(any(spans(outer, term) for outer in large) for term in set(small) - set(large))


def _repeats_a_category(term: Term) -> bool:
    names = [factor.variable for factor in term]
    return any(own.level is not None and names.count(own.variable) > 1 for own in term)
