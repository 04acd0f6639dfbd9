"""Reads numbers, text and categories from cells."""

# ruff: noqa: ANN001, ANN201
# mypy: allow-untyped-defs, disable-error-code="var-annotated"

import sys
from math import isfinite, isinf, nan
from unicodedata import normalize

MISSING = dict.fromkeys(["", "?", ".", "~", "NA", "nan", "NaN"], nan)
MATCHED = set()  # the columns in which a value matched the training data
UNMATCHED = {}  # by column, the latest value that did not
WARNED = set()  # the columns whose new values have been reported


class AbsentColumnError(ValueError):
    pass


def get_column(table, name):
    if name not in table:
        similar = [other for other in table if str(other).casefold() == name.casefold()]
        hint = f" (there is {similar[0]!r})" if similar else ""
        raise AbsentColumnError(f"the column {name!r} is absent{hint}")
    return table[name]


def strip_cell(cell):
    """Return `cell` without surrounding whitespace, or None if it is missing."""
    if isinstance(cell, str):
        cell = cell.strip()
        return None if cell in MISSING else cell
    return None if cell is None or cell != cell else cell


def read_numbers(table, name):
    cells = get_column(table, name)
    for texts in cells, map(MISSING.get, cells, cells):  # the first is faster, if none is missing
        try:
            values = list(map(float, texts))
        except (TypeError, ValueError):
            continue
        if isfinite(sum(values)) or not any(map(isinf, values)):
            return values
    return [parse_number(strip_cell(cell), name) for cell in cells]


def parse_number(cell, name):
    try:
        value = nan if cell is None else float(cell)
        if not isinf(value):
            return value
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{name!r} holds {cell!r}, which is not a number such as 1234.5")


def read_texts(table, name):
    cells = get_column(table, name)
    return ["" if cell is None or cell != cell else str(cell).strip() for cell in cells]


def read_categories(table, name, levels):
    return match_levels(get_column(table, name), name, levels)


def match_levels(cells, name, levels):
    distinct = set(cells)
    others = {cell: match_level(strip_cell(cell), name, levels) for cell in distinct - levels}
    if len(others) < len(distinct) or any(others.values()):
        MATCHED.add(name)
    return list(map(others.get, cells, cells)) if others else cells


def match_level(cell, name, levels):
    """Return one of `levels`, or None for a new value. A misspelled level is an error."""
    if cell is None:
        return None
    if str(cell) in levels:
        return str(cell)
    for level in levels:
        if level.strip() == cell or is_same_number(level, cell):
            return level
    spelling = normalize_label(str(cell))
    for level in levels:
        if normalize_label(level) == spelling:
            raise ValueError(f"{name!r} holds {cell!r}, which the model knows as {level!r}")
    report_new_value(name, cell)
    return None


def normalize_label(label):
    return " ".join(normalize("NFKC", label).casefold().split())


def is_same_number(first, second):
    try:
        return float(first) == float(second)
    except (TypeError, ValueError):
        return False


def report_new_value(name, value):
    UNMATCHED[name] = value
    if name not in WARNED:
        WARNED.add(name)
        print(f"{name!r} holds new values, such as {value!r}: taken as missing.", file=sys.stderr)


def find_unmatched_columns():
    """Return the columns that have had values, none of which matched the training data."""
    return [name for name in UNMATCHED if name not in MATCHED]


def format_unmatched_error(name):
    example = UNMATCHED[name]
    return f"no value of {name!r} matches the training data; it holds values such as {example!r}"
