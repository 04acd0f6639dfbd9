"""The data file, cut into records of one cell for each described column."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from .description import Description
from .lines import QUOTED, GuideFileError, read_lines, shown, unquoted

_LINES_SAMPLED = 50


class Separator:
    """Cuts a line into cells, which keep their quotes. No `sign` stands for white space."""

    def __init__(self, sign: str | None) -> None:
        self.sign = sign
        self._cell = re.compile(
            rf"(?:^|{sign})( *(?:{QUOTED}) *(?![^{sign}])|[^{sign}]*)"
            if sign
            else rf"(?:{QUOTED})(?!\S)|\S+"
        )

    def cells(self, line: str) -> list[str]:
        if '"' not in line and "'" not in line:
            return line.split(self.sign)
        # findall would take a leading separator for the start of the first cell.
        return self._cell.findall(f" {line}" if line[0] == self.sign else line)


_TAB, _SEMICOLON, _COMMA, _SPACE = _SEPARATORS = tuple(map(Separator, ("\t", ";", ",", None)))


class Records(NamedTuple):
    cells: np.ndarray  # of text, a row for each record
    lines: list[int]  # where each record starts
    remarks: list[str]


def read_records(description: Description) -> Records:
    path, start = description.data, description.first_line
    names = [entry.name.casefold() for entry in description.entries]
    texts = read_lines(path)
    lines = [(at, text) for at, text in enumerate(texts, 1) if text.strip(" \t,;\x1a")]
    above = [line for line in lines[: start - 1] if line[0] < start]
    body = lines[len(above) :]
    separator = _separator(description, above[-1:] + body[:_LINES_SAMPLED])

    remarks, header = [], None
    if body and _as_names(separator, body[0][1]) == names:  # line 3 overlooks the header
        above.append(body.pop(0))
    if not body:
        cause = f"there is no record from this line on. Check line 3 of {description.path.name}."
        raise GuideFileError(path, start, cause)
    if above:
        at, header = above[-1]
        remarks += _check_header(description, at, _as_names(separator, header))
        if _as_names(separator, header) == names:  # as when two files have been joined
            body = [line for line in body if line[1] != header] or body

    starts, records, spans = [], [], []
    for first, last, cells in _records(description, separator, body):
        starts.append(first)
        records.append(cells)
        if last > first:
            spans.append((first, last))
    if 0 < 2 * len(spans) <= len(records):
        remarks.append(
            f"{path.name}, lines {spans[0][0]} to {spans[0][1]} were read as one record. If they "
            f"are several, write {description.missing} in their empty cells."
        )
    return Records(np.array(records, object), starts, remarks)


def _separator(description: Description, sample: list[tuple[int, str]]) -> Separator:
    """The one that cuts the most lines into as many cells as there are columns."""
    width = len(description.entries)
    counts = {own: [len(own.cells(text)) for _, text in sample] for own in _SEPARATORS}
    fits = {own: found.count(width) for own, found in counts.items()}
    if width > 1 and fits[_COMMA] == fits[_SPACE] == len(sample) > 0:
        line, text = sample[-1]
        if not any(re.search(r",\s|\s,", own) for _, own in sample):
            raise GuideFileError(
                description.data, line,
                f"in {shown(text)}, either the commas or the spaces could part the cells. Write "
                "decimals with a point, and put text that has spaces in quotes.",
            )  # fmt: skip
    best = max(_SEPARATORS, key=fits.__getitem__)
    if 2 * fits[best] > len(sample):
        return best
    # Records that span lines, or a faulty file.
    signs = (own for own in (_SEMICOLON, _COMMA) if max(counts[own], default=0) > 1)
    return next(signs, _SPACE)


def _as_names(separator: Separator, line: str) -> list[str]:
    names = [unquoted(cell).casefold() for cell in separator.cells(line)]
    while names and not names[-1]:
        names.pop()
    return names


def _check_header(description: Description, line: int, header: list[str]) -> list[str]:
    """Columns go by number, so a header serves only to catch a description that is out of step."""
    entries, source = description.entries, description.path.name
    places = {name: column for column, name in enumerate(header, 1)}
    if len(header) < len(entries):  # a title, or the last line of a longer header
        return []
    for column, (entry, name) in enumerate(zip(entries, header, strict=False), 1):
        own = entry.name.casefold()
        if own != name and own in places:
            raise GuideFileError(
                description.data, line,
                f"{shown(entry.name)} is column {places[own]} here, but column {column} in line "
                f"{entry.line} of {source}. Correct the description.",
            )  # fmt: skip
    if any(entry.name.casefold() in places for entry in entries):
        return []
    return [
        f"{description.data.name}, line {line} was skipped as a header, but has none of the "
        f"columns' names. If it is a record, correct line 3 of {source}."
    ]


def _records(
    description: Description, separator: Separator, body: list[tuple[int, str]]
) -> Iterator[tuple[int, int, list[str]]]:
    """Each record's first line, last line and cells. A record ends where a line does."""
    width = len(description.entries)
    rows = [separator.cells(text) for _, text in body]
    # Spreadsheets may add empty columns, and then do so on every line.
    if len(rows[0]) > width and all(
        len(row) == len(rows[0]) and not "".join(islice(row, width, None)).strip() for row in rows
    ):
        rows = [row[:width] for row in rows]

    begun: list[str] = []
    first = size = 0
    for (line, _), cells in zip(body, rows, strict=True):
        if not begun:
            first, size = line, len(cells)
        else:
            cells = begun + cells
        if len(cells) > width:
            raise _wrong_size(description, first, size)
        if len(cells) == width:
            begun = []
            yield first, line, cells
        else:  # a separator may stand before the line break
            begun = cells if cells[-1:] and cells[-1].strip() else cells[:-1]
    if begun:
        raise _wrong_size(description, first, size)


def _wrong_size(description: Description, line: int, size: int) -> GuideFileError:
    width = len(description.entries)
    way_out = (
        "Describe every column, write decimals with a point, and put text that has spaces or "
        "commas in quotes."
        if size > width
        else f"Write {description.missing or 'a code'} for each missing value, and part the cells "
        "by commas or spaces."
    )
    return GuideFileError(
        description.data, line,
        f"the line has {size} {'cell' if size == 1 else 'cells'}, and {description.path.name} "
        f"describes {width}. {way_out}",
    )  # fmt: skip
