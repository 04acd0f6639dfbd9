"""The description file: where the data is, and each column's name and role."""

import os
import re
from math import inf, nan
from pathlib import Path
from typing import Literal, NamedTuple

from .lines import QUOTED, GuideFileError, read_lines, shown, unquoted

_WORD = re.compile(rf"(?:{QUOTED})(?![^\s,;])|[^\s,;]+")
_SEPARATORS = " \t,;"


class Meaning(NamedTuple):
    type: Literal["numeric", "categorical", "any"]
    role: str  # a Role's value, or "target"
    unmodelled: str = ""  # what the column is, where only other kinds of tree use it


LETTERS = {
    "d": Meaning("any", "target"),
    "n": Meaning("numeric", "both"),
    "s": Meaning("numeric", "split"),
    "f": Meaning("numeric", "fit"),
    "p": Meaning("numeric", "split"),
    "b": Meaning("categorical", "both"),
    "c": Meaning("categorical", "split"),
    "i": Meaning("categorical", "fit"),
    "m": Meaning("categorical", "split"),
    "w": Meaning("numeric", "weight"),
    "e": Meaning("numeric", "pilot"),
    "x": Meaning("any", "ignore"),
    "r": Meaning("any", "ignore", "a treatment"),
    "t": Meaning("any", "ignore", "a survival time"),
    "z": Meaning("any", "ignore", "an offset"),
}


class Entry(NamedTuple):
    line: int
    name: str
    letter: str
    period: float | None

    @property
    def meaning(self) -> Meaning:
        return LETTERS[self.letter]


class ProductLine(NamedTuple):
    """A line `0 i p j q role`: column i to the power p, times column j to the power q."""

    line: int
    factors: list[tuple[str, str]]  # the column number and the power, as written
    letter: str


class Description(NamedTuple):
    path: Path
    data: Path
    missing: str
    first_line: int  # of the first record
    entries: list[Entry]  # in the order of the columns
    products: list[ProductLine]


def read_description(path: Path) -> Description:
    stripped = (text.strip().strip(_SEPARATORS) for text in read_lines(path))
    lines = [(number, text) for number, text in enumerate(stripped, 1) if text]
    products = {number: _parse_product_line(number, text) for number, text in lines[3:]}
    lines = [(number, text) for number, text in lines if not products.get(number)]
    if len(lines) < 4:
        raise GuideFileError(
            path, lines[-1][0] if lines else 1,
            "the description ends here. It needs a line each for the data file's name, the "
            "missing-value code and the line of the first record, and then a line for each column.",
        )  # fmt: skip
    return Description(
        path,
        _data_file(path, *lines[0]),
        _missing_code(path, *lines[1]),
        _first_line(path, *lines[2]),
        _entries(path, lines[3:]),
        list(filter(None, products.values())),
    )


def _parse_product_line(line: int, text: str) -> ProductLine | None:
    match [unquoted(word) for word in _WORD.findall(text)]:
        case ["0", first_column, first_power, second_column, second_power, letter]:
            factors = [(first_column, first_power), (second_column, second_power)]
            return ProductLine(line, factors, letter.lower())
    return None


def _data_file(path: Path, line: int, text: str) -> Path:
    """A description may come from another computer, with its folders and its letter case."""
    written = unquoted(text).replace("\\", "/")
    name = written.rpartition("/")[2]
    # A path that starts with two slashes would make Windows sign in to another computer.
    if not written.startswith("//"):
        for candidate in path.parent / os.path.expanduser(written), path.parent / written:
            if _is_file(candidate):
                return candidate
    beside = [own for own in path.parent.iterdir() if own.name.casefold() == name.casefold()]
    beside = [own for own in beside if own.name == name] or beside
    if len(beside) == 1 and _is_file(beside[0]):
        return beside[0]
    raise GuideFileError(
        path, line,
        f"the data file {shown(name)} was not found. Put it in the description's folder.",
    )  # fmt: skip


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # a name that the system does not allow
        return False


def _missing_code(path: Path, line: int, text: str) -> str:
    if not _WORD.fullmatch(text):
        raise GuideFileError(
            path, line,
            f"{shown(text)} is not one missing-value code, such as NA. Declare further codes in "
            "Variable Roles.",
        )  # fmt: skip
    return unquoted(text)


def _first_line(path: Path, line: int, text: str) -> int:
    if not (number := _whole(unquoted(text))):
        raise GuideFileError(
            path, line,
            f"{shown(text)} is not the line of the first record. Write 1, or 2 if the data has "
            "a header.",
        )  # fmt: skip
    return number


def _whole(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text) else None


def _entries(path: Path, lines: list[tuple[int, str]]) -> list[Entry]:
    by_column: dict[int, Entry] = {}
    by_name: dict[str, Entry] = {}
    for line, text in lines:
        column, entry = _entry(path, line, text)
        if earlier := by_column.get(column):
            raise GuideFileError(path, line, f"line {earlier.line} has column {column} already.")
        if earlier := by_name.get(entry.name):
            cause = f"line {earlier.line} has the name {shown(entry.name)} already."
            raise GuideFileError(path, line, cause)
        by_column[column] = by_name[entry.name] = entry

    entries: list[Entry] = []
    for expected, (column, entry) in enumerate(sorted(by_column.items()), 1):
        if column != expected:
            cause = f"column {expected} has no line. Give it one, with the role x to leave it out."
            raise GuideFileError(path, entry.line, cause)
        if entry.letter == "m" and not entries:
            cause = "the role m marks the codes of the column before it, and there is none."
            raise GuideFileError(path, entry.line, cause)
        # The codes of a column that is left out would bring it back in.
        unused = entry.letter == "m" and entries[-1].meaning.role not in ("both", "split", "fit")
        entries.append(entry._replace(letter="x") if unused else entry)
    return entries


def _entry(path: Path, line: int, text: str) -> tuple[int, Entry]:
    words = [unquoted(word) for word in _WORD.findall(text)]
    column = _whole(words[0]) if words else None
    letter = words[2].lower() if len(words) > 2 else ""
    if letter == "p":
        period = _period(words[3:])
        if not 0 < period < inf:
            cause = "the role p needs one positive period after it, as in 'p 360' or 'p 52.18'."
            raise GuideFileError(path, line, cause)
    if not column or len(words) != 3 + (letter == "p") or not words[1]:
        raise GuideFileError(
            path, line,
            f"{shown(text)} is not a column's number, name and role, as in '2 age n'. Put a name "
            "with spaces in quotes.",
        )  # fmt: skip
    if letter not in LETTERS:
        cause = f"{shown(words[2])} is not a role. The roles are {', '.join(sorted(LETTERS))}."
        raise GuideFileError(path, line, cause)
    return column, Entry(line, words[1], letter, period if letter == "p" else None)


def _period(words: list[str]) -> float:
    try:
        (text,) = words
        return float(text)
    except ValueError:
        return nan
