"""Importing this module teaches Orange's File widget and `Table` to open a description."""

import os
import warnings
from pathlib import Path

import numpy as np
from Orange.data import Domain, Table
from Orange.data.io import FileFormat

from ..roles import Role, find_role_variables
from .description import Entry, read_description
from .exclusion import exclude_records
from .products import compute_products
from .records import read_records
from .variables import Cells, Filled, find_missing_codes

MOST_REMARKS = 5
_PLACES = {"both": 0, "split": 0, "fit": 0, "target": 1}  # any other role is a meta's


class GuideFileWarning(UserWarning):
    """The file was read, but perhaps not as its author meant."""


class GuideReader(FileFormat):
    """Saved workflows name this class by its module, so it cannot move."""

    EXTENSIONS = (".dsc", ".DSC")
    DESCRIPTION = "GUIDE description file"

    def read(self) -> Table:
        description = read_description(Path(os.path.expanduser(self.filename)))
        records = read_records(description)
        missing_codes = find_missing_codes(description, records.cells)
        records = exclude_records(description, records, missing_codes)
        columns = []
        places: list[list[Filled]] = [[], [], []]
        for entry, cells in zip(description.entries, records.cells.T, strict=True):
            column = Cells(description, entry, cells, records.lines, missing_codes).filled()
            column.variable.attributes.update(_labels(entry))
            places[_PLACES.get(entry.meaning.role, 2)].append(column)
            columns.append(column)
        products, product_remarks = compute_products(description, columns)
        places[0] += products
        remarks = [
            *records.remarks,
            *product_remarks,
            *_unmodelled(description.entries),
            *(column.remark for column in columns if column.remark),
        ]

        domain = Domain(*([column.variable for column in place] for place in places))
        _label_pilot_event(domain)
        X, Y, metas = (
            _matrix(place, len(records.lines), dtype)
            for place, dtype in zip(places, (float, float, object), strict=True)
        )
        table = Table.from_numpy(domain, X, Y, metas)
        table.name = description.path.stem
        if remarks:  # as one warning, since the File widget shows only the last
            more = [f"And {len(remarks) - MOST_REMARKS} more."] * (len(remarks) > MOST_REMARKS)
            text = "\n".join(remarks[:MOST_REMARKS] + more)
            # warnings.warn would keep silent when the same file is opened again.
            warnings.warn_explicit(text, GuideFileWarning, str(description.path), 0)
        return table


def _labels(entry: Entry) -> dict[str, object]:
    role, period = entry.meaning.role, entry.period
    labels: dict[str, object] = {} if role == "target" else {"role": role}
    if period is not None:
        labels["period"] = int(period) if period % 1 == 0 else period
    return labels


def _label_pilot_event(domain: Domain) -> None:
    """Record that the `e` column is P(Y = 1).

    Of two classes other than 0 and 1, either may stand for 1, so a fit infers it from the outcomes.
    """
    target = domain.class_var
    classes = target.values if target is not None and target.is_discrete else ()
    if "1" in classes and (len(classes) != 2 or "0" in classes):
        for variable in find_role_variables(domain, Role.PILOT):
            variable.attributes["event"] = 1


def _unmodelled(entries: list[Entry]) -> list[str]:
    named = ", ".join(
        f"'{entry.name}' ({entry.letter}, {entry.meaning.unmodelled})"
        for entry in entries
        if entry.meaning.unmodelled
    )
    return [f"Kept as metas, as a logistic tree has no such role: {named}."] if named else []


def _matrix(columns: list[Filled], rows: int, dtype: type) -> np.ndarray:
    matrix: np.ndarray = np.empty((rows, len(columns)), dtype)
    for index, column in enumerate(columns):
        matrix[:, index] = column.values
    return matrix


# Orange caches its list of formats at the first use, which comes before it loads any add-on.
for _extension in GuideReader.EXTENSIONS:
    FileFormat.readers.setdefault(_extension, GuideReader)
    FileFormat.names.setdefault(_extension, GuideReader.DESCRIPTION)
