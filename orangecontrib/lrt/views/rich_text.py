"""The pieces of HTML in panels, tooltips and reports. Each escapes the text that it is given."""

from collections.abc import Iterable, Sequence
from html import escape

from .theme import Theme


def paragraph(text: str, style: str = "") -> str:
    return f'<p style="margin: 4px 0; {style}">{escape(text)}</p>'


def plain_tip(text: str) -> str:
    """A tooltip in which the user's text is not read as HTML."""
    return f'<p style="white-space: pre-wrap">{escape(text)}</p>'


def remark(text: str, theme: Theme) -> str:
    return paragraph(text, f"color: {theme.muted.name()}; font-size: 11px")


def table(
    header: Sequence[str], rows: Iterable[Sequence[str]], theme: Theme, pixels: int = 11
) -> str:
    """The first column holds names, and the others numbers. A newline starts a small remark."""

    def cell(text: str, first: bool) -> str:
        main, _, note = escape(text).partition("\n")
        small = f'<br><span style="color: {theme.muted.name()}; font-size: 10px">{note}</span>'
        return f"<td{'' if first else ' align=right nowrap'}>{main}{small * bool(note)}</td>"

    def line(cells: Sequence[str], shade: float) -> str:
        joined = "".join(cell(text, not at) for at, text in enumerate(cells))
        return f'<tr bgcolor="{theme.tint(theme.ink, shade).name()}">{joined}</tr>'

    body = "".join(line(row, 0.04 * (at % 2)) for at, row in enumerate(rows))
    style = f"font-size: {pixels}px; margin: 4px 0"
    start = f'<table width="99%" cellspacing="0" cellpadding="3" style="{style}">'
    return f"{start}{line(header, 0.1)}{body}</table>"


def tooltip(*lines: str) -> str:
    """Always rich text, so that a value such as <15 is never taken for a tag."""
    return "".join(f'<p style="margin: 2px">{escape(line)}</p>' for line in lines if line)


def preformatted(text: str) -> str:
    return f'<pre style="white-space: pre-wrap">{escape(text)}</pre>'
