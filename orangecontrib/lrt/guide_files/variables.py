"""A column of cells, as an Orange variable and its values."""

from math import inf, isfinite, nan
from typing import NamedTuple

import numpy as np
import pandas as pd
from Orange.data import ContinuousVariable, DiscreteVariable, StringVariable, Variable

from ..derived import as_number, number_label
from ..preparing.suspects import plain_spelling
from .description import Description, Entry
from .lines import GuideFileError, shown, unquoted

MOST_NUMBERED_CLASSES = 10
MOST_UNUSED_LEVELS = 100  # the File widget warns of more
_LIKE_MISSING = {"?", ".", "na", "n/a", "#n/a", "nan", "null"}


class Filled(NamedTuple):
    variable: Variable
    values: np.ndarray
    remark: str = ""


def find_missing_codes(description: Description, cells: np.ndarray) -> set[str]:
    """Return the spellings of the missing-value code in `cells`, which has a row for each record.

    Another letter case may be a category, as `Na` is beside the code `NA`. The code in all upper or
    all lower case counts if a numeric column has it, and the former also if the code never occurs.
    """
    code = description.missing
    numeric_cells = cells[:, [entry.meaning.type == "numeric" for entry in description.entries]]
    variants = {code.upper(), code.lower()} - {code}
    codes = {variant for variant in variants if (numeric_cells == variant).any()}
    if code.upper() in variants and code not in map(unquoted, set(cells.flat)):
        codes.add(code.upper())
    return codes | {code}


class Cells:
    """A column. Each different cell is read once; None is a missing one."""

    def __init__(
        self,
        description: Description,
        entry: Entry,
        cells: np.ndarray,
        lines: list[int],
        missing_codes: set[str],
    ) -> None:
        self._description, self._entry, self._lines = description, entry, lines
        self._rows, self._found = pd.factorize(cells)
        self._missing_codes = missing_codes
        self._missing_number = parse_number(description.missing)

    def filled(self) -> Filled:
        meaning = self._entry.meaning
        if meaning.type == "numeric":
            return self._numeric()
        texts = self._texts()
        if meaning.type == "categorical":
            return self._categorical(texts)
        known = {text for text in texts if text is not None}
        numbers = [number for number in map(parse_number, known) if isfinite(number)]
        if meaning.role != "target":
            if len(numbers) == len(known):
                return self._numeric()
            if len(known) > MOST_UNUSED_LEVELS:
                column = np.array([text or "" for text in texts], object)[self._rows]
                return Filled(StringVariable(self._entry.name), column)
            return self._categorical(texts)._replace(remark="")
        # GUIDE asks for the kind of tree, so the description does not say what the target is.
        if len(set(numbers)) > MOST_NUMBERED_CLASSES or any(number % 1 for number in numbers):
            return self._numeric()
        if len(numbers) == len(known):
            texts = [text and number_label(float(text)) for text in texts]
        return self._categorical(texts)

    def _text(self, at: int) -> str | None:
        cell = self._found[at]
        text = unquoted(cell)
        if text[:1] == '"' and text == cell.strip():
            raise self._error(at, f"{shown(text)} has a quote that is not closed.")
        absent = not text or text in self._missing_codes
        return None if absent or parse_number(text) == self._missing_number else text

    def _texts(self) -> list[str | None]:
        return [self._text(at) for at in range(len(self._found))]

    def _numeric(self) -> Filled:
        numbers = np.fromiter(map(parse_number, self._found), float, len(self._found))
        for at in np.flatnonzero(~np.isfinite(numbers)).tolist():
            text = self._text(at)
            if text and text.casefold() == self._description.missing.casefold():
                text = None  # among numbers, no spelling of the code can be a category
            numbers[at] = nan if text is None else parse_number(text)
            if text is not None and not isfinite(numbers[at]):
                raise self._error(at, self._no_number(text))
        numbers[numbers == self._missing_number] = nan
        return Filled(ContinuousVariable(self._entry.name), numbers[self._rows])

    def _no_number(self, text: str) -> str:
        way_out = (
            "Write it as 1234.5, with a decimal point and no other marks."
            if any(letter.isdigit() for letter in text)
            else f"The missing-value code is {shown(self._description.missing)}."
        )
        if self._entry.letter in "nsf":
            way_out += " For categories, give the column the role c."
        return f"{shown(self._entry.name)} holds {shown(text)}, which is not a number. {way_out}"

    def _categorical(self, texts: list[str | None]) -> Filled:
        levels = sorted({text for text in texts if text is not None}, key=_numbers_first)
        codes: dict[str | None, float] = {level: code for code, level in enumerate(levels)}
        values = np.array([codes.get(text, nan) for text in texts], float)[self._rows]
        return Filled(DiscreteVariable(self._entry.name, levels), values, self._doubt(texts))

    def _doubt(self, texts: list[str | None]) -> str:
        """Of the first category that may be another one, or a missing value, spelt otherwise."""
        spellings: dict[str, str] = {}
        for at, text in enumerate(texts):
            if text is None:
                continue
            other = spellings.setdefault(as_number(plain_spelling(text)), text)
            if other != text:
                doubt = f"apart from {shown(other)}"
            elif text.casefold() in _LIKE_MISSING:
                doubt = f"as the missing-value code is {shown(self._description.missing)}"
            else:
                continue
            cause = f"{shown(text)} was read as a category of {shown(self._entry.name)}, {doubt}."
            return str(self._error(at, cause))
        return ""

    def _error(self, at: int, cause: str) -> GuideFileError:
        line = self._lines[int(np.argmax(self._rows == at))]
        return GuideFileError(self._description.data, line, cause)


def _numbers_first(level: str) -> tuple[float, str]:
    number = parse_number(level)
    return number if isfinite(number) else inf, level


def parse_number(text: str) -> float:
    try:
        return nan if "_" in text else float(text)  # Python reads 1_2 as 12
    except ValueError:
        return nan
