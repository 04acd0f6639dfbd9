"""Colours and fonts. The hues are Okabe and Ito's, which colour-blind readers can tell apart."""

from dataclasses import dataclass
from functools import cache, lru_cache

from AnyQt.QtCore import Qt
from AnyQt.QtGui import QColor, QFont, QFontMetricsF, QPalette, QPen
from AnyQt.QtWidgets import QApplication

_LIGHT_HUES = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#8C8200")
_DARK_HUES = ("#56B4E9", "#F07F2E", "#19BE90", "#E394C0", "#F0E442", "#3D7FE0", "#D9D0B0")


@dataclass(frozen=True)
class Theme:
    paper: QColor
    ink: QColor

    @classmethod
    def of(cls, palette: QPalette) -> "Theme":
        return cls(*(palette.color(QPalette.Active, r) for r in (QPalette.Base, QPalette.Text)))

    @classmethod
    def for_print(cls) -> "Theme":
        return cls(QColor("white"), QColor("#111111"))

    @property
    def is_dark(self) -> bool:
        return self.paper.lightness() < 128

    @property
    def hues(self) -> list[QColor]:
        return [QColor(hue) for hue in (_DARK_HUES if self.is_dark else _LIGHT_HUES)]

    @property
    def muted(self) -> QColor:
        return self.tint(self.ink, 0.66)

    @property
    def line(self) -> QColor:
        return self.tint(self.ink, 0.42)

    @property
    def grid(self) -> QColor:
        return self.tint(self.ink, 0.12)

    @property
    def marker(self) -> QColor:
        """For one row's path and point. It differs from every hue, and is drawn thicker too."""
        return QColor("#C9A2FF" if self.is_dark else "#6A1FB5")

    def tint(self, colour: QColor, strength: float) -> QColor:
        """Opaque, as transparency is lost in some journals' PDF."""
        pairs = zip(colour.getRgb()[:3], self.paper.getRgb()[:3], strict=True)
        return QColor(*(round(strength * own + (1 - strength) * back) for own, back in pairs))


@cache
def font(pixels: int, bold: bool = False) -> QFont:
    """Sized in pixels and unhinted, so that text keeps its width at any zoom and in any file."""
    own = QFont(QApplication.font())
    own.setPixelSize(pixels)
    own.setBold(bold)
    own.setHintingPreference(QFont.PreferNoHinting)
    return own


@lru_cache(maxsize=4096)
def width_of(text: str, style: QFont) -> float:
    return QFontMetricsF(style).horizontalAdvance(text)


def pen(colour: QColor, width: float = 1.0, style: Qt.PenStyle = Qt.SolidLine) -> QPen:
    return QPen(colour, width, style, Qt.RoundCap, Qt.RoundJoin)
