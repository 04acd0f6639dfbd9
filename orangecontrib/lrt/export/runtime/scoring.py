"""Scores a CSV file, or one row from Python."""

# ruff: noqa: ANN001, ANN201, B905
# mypy: allow-untyped-defs, disable-error-code="var-annotated"

import csv
import re
import sys
from itertools import islice, tee

from .cells import UNMATCHED, AbsentColumnError, find_unmatched_columns, format_unmatched_error
from .steps import COLUMN_FORMS

FORMULA_PREFIXES = "=+-@\uff1d\uff0b\uff0d\uff20"  # and their full-width forms
PLAIN_NUMBER = r"[+-](?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
UNMATCHED_HISTORY = {}  # by column, its values in calls from Python while none has matched


def read_row(row, read_columns):
    """Return the tree's arguments for `row`, a mapping by column name.

    One row cannot show that a column never matches, so that takes 20 calls and two values.
    """
    UNMATCHED.clear()
    columns = read_columns({str(name).strip(): [cell] for name, cell in row.items()})
    for name in find_unmatched_columns():
        history = [*UNMATCHED_HISTORY.get(name, [])[-19:], UNMATCHED[name]]
        UNMATCHED_HISTORY[name] = history
        if len(history) == 20 and len(set(history)) > 1:
            raise ValueError(format_unmatched_error(name))
    return [value for (value,) in columns]


def score_file(path, classes, read_columns, compute_probabilities):
    """Copy a CSV file to standard output, with each row's prediction and probabilities."""
    sys.stdout.reconfigure(encoding="utf-8", newline="")
    labels = [format_cell(name).replace("%", "%%") for name in classes]
    layouts = [f",{label}{',%.10g' * len(classes)}\n" for label in labels]
    with open(path, encoding="utf-8-sig", newline="") as file:
        rows = iterate_rows(file)
        line, header, cells = next(rows, (1, "", []))
        names = [name.strip() for name in cells]
        validate_header(line, names, read_columns)
        added = ["prediction", *(format_cell(f"P({name})") for name in classes)]
        pending = [",".join([*escape_rows([(line, header, cells)]), *added]) + "\n"]
        row_count = 0
        while block := list(islice(rows, 250)):
            row_count += len(block)
            scored = list(map(compute_probabilities, read_block(block, names, read_columns)))
            validate_column_forms()
            predicted = map(tuple.index, scored, map(max, scored))
            results = zip(escape_rows(block), predicted, scored)
            pending.append("".join([text + layouts[index] % p for text, index, p in results]))
            if not find_unmatched_columns():  # or else the file may yet be refused
                sys.stdout.writelines(pending)
                pending.clear()
    unmatched_names = find_unmatched_columns()
    if unmatched_names and row_count > 1:  # a single row may have a new category
        raise ValueError(format_unmatched_error(unmatched_names[0]))
    sys.stdout.writelines(pending)


def iterate_rows(file):
    """Yield the line number, the text and the cells of each row that is not empty."""
    lines, copies = tee(file)
    reader, line = csv.reader(lines, strict=True, skipinitialspace=True), 0
    try:
        for cells, text in zip(reader, copies):
            line += 1
            while line < reader.line_num:  # a cell holds a line break
                line, text = line + 1, text + next(copies)
            if text.lstrip(', \t\r\n"'):
                yield line, text.rstrip("\r\n"), cells
    except csv.Error as error:
        raise ValueError(f"line {line + 1}: {error}") from None


def read_block(block, names, read_columns):
    """Return each row's values. On an error the rows are read one by one to find its line."""
    rows = [cells for _, _, cells in block]
    try:
        if set(map(len, rows)) != {len(names)}:
            raise ValueError(f"{len(rows[0])} cells, where the header has {len(names)}")
        columns = read_columns(dict(zip(names, zip(*rows))))
        return zip(*columns) if columns else [()] * len(rows)
    except ValueError as error:
        if len(block) == 1:
            raise ValueError(f"line {block[0][0]}: {error}") from None
    return [values for row in block for values in read_block([row], names, read_columns)]


def validate_header(line, names, read_columns):
    if not names:
        raise ValueError(f"line {line}: the line that should name the columns is empty")
    repeated = sorted({name for name in names if name and names.count(name) > 1})
    if repeated:
        raise ValueError(f"line {line}: the column {repeated[0]!r} appears twice")
    try:
        read_columns(dict.fromkeys(names, ()))
    except ValueError as error:
        advice = ""
        if ";" in names[0] or "\t" in names[0]:
            advice = "; save the file with commas, not semicolons or tabs, and with decimal points"
        elif isinstance(error, AbsentColumnError):
            advice = "; the first line must name the columns"
        raise ValueError(f"line {line}: {error}{advice}") from None


def validate_column_forms():
    for name, examples in COLUMN_FORMS.items():
        if len(examples) > 1:
            values = " and ".join(f"{cell!r} ({form})" for form, cell in sorted(examples.items()))
            raise ValueError(f"{name!r} holds both {values}; change one of the two kinds")


def escape_rows(block):
    """Return each row's text. A row with a cell that would be a formula is written anew."""
    texts = [text for _, text, _ in block]
    joined = "\n".join(["", *texts, ""])
    for prefix in FORMULA_PREFIXES:
        # The search starts with a literal, and skips dates and unquoted numbers, to be fast.
        number = r"(?!(?<=[,\n][+-])\d+(?:\.\d*)?[,\n])"
        pattern = rf'[{prefix}](?<=[\s,"].){number}'
        if prefix in joined and re.search(pattern, joined):
            return [
                ",".join(map(format_cell, cells)) if any(map(is_formula, cells)) else text
                for _, text, cells in block
            ]
    return texts


def is_formula(text):
    """Return whether a spreadsheet would evaluate `text`. A number or a lone sign is no formula."""
    text = text.strip()
    return len(text) > 1 and text[0] in FORMULA_PREFIXES and not re.fullmatch(PLAIN_NUMBER, text)


def format_cell(text):
    """Return `text` as a CSV cell. A leading apostrophe keeps a formula as text."""
    text = "'" + text if is_formula(text) else text
    return '"' + text.replace('"', '""') + '"' if set(text) & set(',"\r\n') else text
