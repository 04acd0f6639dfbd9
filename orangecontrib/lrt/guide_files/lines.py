"""What both files share: numbered lines, quoted cells, and errors that name the line."""

import re
from pathlib import Path

# Some of GUIDE's own examples end their lines with CR CR LF.
_LINE_END = re.compile(r"\r*\n|\r")
QUOTED = r""""(?:[^"]|"")*+"|'(?:[^']|'')*+'"""
_QUOTED = re.compile(QUOTED)


class GuideFileError(ValueError):
    def __init__(self, path: Path, line: int, cause: str) -> None:
        super().__init__(f"{path.name}, line {line}: {cause}")


def read_lines(path: Path) -> list[str]:
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as problem:
        line = len(_split(problem.object[: problem.start].decode()))
        raise GuideFileError(path, line, "the text is not UTF-8. Save the file as UTF-8.") from None
    if "\0" in text:  # pandas would take it for the end of a cell
        line = len(_split(text.partition("\0")[0]))
        raise GuideFileError(path, line, "this is not plain text. Save the file as UTF-8 text.")
    return _split(text)


def _split(text: str) -> list[str]:
    return _LINE_END.split(text) if "\r" in text else text.split("\n")


def unquoted(cell: str) -> str:
    cell = cell.strip()
    if cell[:1] in "\"'" and _QUOTED.fullmatch(cell):
        return cell[1:-1].replace(2 * cell[0], cell[0]).strip()
    return cell


def shown(text: str) -> str:
    """A user's text, short enough for a message."""
    return repr(text if len(text) <= 60 else f"{text[:60]}…")
