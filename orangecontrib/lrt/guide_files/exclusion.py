"""Leaves out the records that GUIDE does not fit, by their weight and their `e` value."""

from itertools import compress

import numpy as np

from .description import Description
from .lines import GuideFileError, shown
from .records import Records
from .variables import Cells


def exclude_records(description: Description, records: Records, codes: set[str]) -> Records:
    """Return `records` without those that have a negative or missing `w`, or a missing `e`.

    `codes` are the spellings of the missing-value code. Each cause adds a remark.
    """
    masks = {}
    for entry, cells in zip(description.entries, records.cells.T, strict=True):
        if entry.letter not in ("w", "e"):
            continue
        values = Cells(description, entry, cells, records.lines, codes).filled().values
        if entry.letter == "w":
            masks[f"the weight {shown(entry.name)} is negative or missing"] = ~(values >= 0)
        else:
            masks[f"the estimate {shown(entry.name)} is missing"] = np.isnan(values)
    masks = {cause: mask for cause, mask in masks.items() if mask.any()}
    if not masks:
        return records

    is_kept = ~np.any(list(masks.values()), axis=0)
    if not is_kept.any():
        raise GuideFileError(
            description.data,
            records.lines[0],
            f"in every record, {' or '.join(masks)}. Correct the data, or give that column the "
            f"role x in {description.path.name}.",
        )
    remarks = [
        f"{description.data.name}: left out {mask.sum():,} of {len(mask):,} records, in which "
        f"{cause}. The first is in line {records.lines[mask.argmax()]}."
        for cause, mask in masks.items()
    ]
    lines = list(compress(records.lines, is_kept))
    return Records(records.cells[is_kept], lines, remarks + records.remarks)
