"""Repeats preprocessing steps on columns."""

# ruff: noqa: ANN001, ANN002, ANN201, B905
# mypy: allow-untyped-defs, disable-error-code="var-annotated"

import re
from bisect import bisect_right
from math import nan

from .cells import MATCHED, get_column, is_same_number, parse_number, report_new_value, strip_cell

COLUMN_FORMS = {}  # by column, an example of each of two forms that must not be mixed


def find_computed_column(table, name, source_names):
    """Return the name of the column that supplies `name`, which this script cannot compute.

    A file with all of `source_names` is raw, so a column called `name` is not the computed one.
    """
    explicit_name = f"{name} (computed)"
    if explicit_name in table:
        return explicit_name
    if name in table and not all(source in table for source in source_names):
        return name
    raise ValueError(
        f"Orange computed {name!r} by a step that this script cannot repeat; save the data after "
        f"that step, with that column named {explicit_name!r}"
    )


def is_precomputed(table, name, source_names):
    return name in table and not all(source in table for source in source_names)


def is_renamed(table, name, new_levels, unchanged_levels):
    """Return whether the column already has the category names that Edit Domain gave it."""
    labels = {str(cell) for cell in map(strip_cell, set(table.get(name, ()))) if cell is not None}
    for label in labels - unchanged_levels:
        form = "a name from Edit Domain" if label in new_levels else "a raw value"
        COLUMN_FORMS.setdefault(name, {})[form] = label
    return not labels.isdisjoint(new_levels)


def read_numeric_levels(table, name, levels):
    """Edit Domain's categories as numbers. Next to text, Orange takes a new number for missing."""
    cells = get_column(table, name)
    distinct = list(set(cells))
    numbers = dict(zip(distinct, parse_numbers(distinct, name)))
    for cell, number in numbers.items():
        if number != number and strip_cell(cell) is not None:
            COLUMN_FORMS.setdefault(name, {})["text"] = cell
            if strip_cell(cell) not in levels:
                report_new_value(name, cell)
                continue
        elif number != number:
            continue
        elif cell not in levels and not any(is_same_number(level, cell) for level in levels):
            COLUMN_FORMS.setdefault(name, {})["a number that training did not have"] = cell
        MATCHED.add(name)
    return list(map(numbers.get, cells))


def lookup(values, mapping, default):
    return [mapping.get(value, default) for value in values]


def lookup_numbers(values, name, mapping):
    """Return the category of each number. One that is not in `mapping` is new, and missing."""
    for value in set(values):
        if value in mapping:
            MATCHED.add(name)
        elif value == value:
            report_new_value(name, value)
    return list(map(mapping.get, values))


def parse_numbers(values, name):
    """Return each value as a number, or NaN if it is not one."""
    numbers = []
    for value in values:
        try:
            number = float(value)
        except (TypeError, ValueError):
            number = nan
        numbers.append(parse_number(number, name))
    return numbers


def encode_indicator(values, level, otherwise):
    return [nan if value is None else 1.0 if value == level else otherwise for value in values]


def remove_codes(values, codes):
    return [nan if value in codes else value for value in values]


def identify_codes(cells, levels):
    """Return the missing-value code in each cell. `levels[0]` stands for any other value."""
    level_by_cell = {}
    for cell in set(cells):
        codes = [level for level in levels[1:] if is_same_number(level, cell)]
        level_by_cell[cell] = None if strip_cell(cell) is None else (codes or levels)[0]
    return list(map(level_by_cell.get, cells))


def impute(values, default):
    return [default if value is None or value != value else value for value in values]


def label_missing(values, missing_label, known_label):
    return [missing_label if value != value else known_label for value in values]


def require_complete(values, name):
    if any(value is None or value != value for value in values):
        raise ValueError(
            f"{name!r} is missing or new, and this script cannot repeat Orange's model-based "
            "imputation; fill the cell, or export a model that was fitted without Impute"
        )
    return values


def rescale(values, offset, factor):
    return [(value - offset) * factor for value in values]


def undo_rescale(values, offset, factor):
    return [value / factor + offset for value in values]


def discretize(values, edges, labels):
    return [None if value != value else labels[bisect_right(edges, value)] for value in values]


def project(columns, means, weights):
    """Return one principal component of `columns`."""
    return [
        sum([(value - mean) * weight for value, mean, weight in zip(row, means, weights)])
        for row in zip(*columns)
    ]


def apply_formula(formula, *columns):
    """Return `formula` of each row. As in Orange, a row on which it fails is missing."""
    results = []
    for row in zip(*columns):
        try:
            results.append(formula(*row))
        except Exception:
            results.append(nan)
    return results


def match_patterns(texts, rules, is_lowered):
    """Return for each text the label of the first of `rules`, (pattern, label), that matches."""
    texts = map(str.lower, texts) if is_lowered else texts
    return [
        next((label for pattern, label in rules if re.search(pattern, text)), None)
        for text in texts
    ]
