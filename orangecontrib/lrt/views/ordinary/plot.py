"""An ordinary model's fitted curves."""

from orangecontrib.lrt.describing.phrases import shortened
from orangecontrib.lrt.ordinary.picture import Picture
from orangecontrib.lrt.views.key import Key, Look
from orangecontrib.lrt.views.plots import QUARTERS, Plot
from orangecontrib.lrt.views.theme import Theme


class CurvesPlot(Plot):
    def __init__(self) -> None:
        super().__init__()
        self.key = Key(self)
        self.setMinimumHeight(110)

    def draw(self, picture: Picture | None, probability: str, dots: bool, theme: Theme) -> None:
        axis = picture and picture.axis
        self.start(theme, shortened(axis.label, 60) if axis else "", shortened(probability, 36))
        self.key.start(len(picture.lines) if picture else 0, theme)
        self.show_axes(bool(axis))
        if not picture or not axis:
            return
        self.plotItem.getAxis("bottom").setTicks([axis.ticks(8)])
        self.plotItem.getAxis("left").setTicks(QUARTERS)
        keyed = []
        for place, line in enumerate(picture.lines):
            look = Look.at(place, theme)
            if line.band is not None:
                self.band(line.x, line.band, look.colour, theme)
            self.line(line.x, line.p, look.colour, width=2.2, style=look.line)
            if dots:
                self.dots(
                    line.observed_x, line.observed_p, symbol=look.symbol, size=8, pen=theme.paper,
                    brush=look.colour,
                )  # fmt: skip
            keyed.append((line, look))
        if picture.view.groups:
            for line, look in sorted(keyed, key=lambda own: -own[0].height):
                self.key.add(line.name, look, theme)
        self.plotItem.setRange(xRange=axis.span, yRange=(0, 1), padding=0.03)
        self.lay_out()
