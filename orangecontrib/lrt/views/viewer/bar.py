"""The row of choices above the tree."""

from collections.abc import Iterable

from AnyQt.QtCore import Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtWidgets import QHBoxLayout, QLabel, QToolButton, QWidget

from orangecontrib.lrt.explaining.curves import regressors
from orangecontrib.lrt.explaining.numbering import depth_of
from orangecontrib.lrt.explaining.pruning import chosen_size
from orangecontrib.lrt.views.controls import NarrowCombo

from .drawing import AUTOMATIC, BARS, BY_SCORE, COLUMN, SIDEWAYS, TOP_DOWN, Drawing, Style
from .sheet_view import ZOOM_STEP


class Choice(QWidget):
    """A labelled list. It is hidden while there is nothing to choose."""

    chosen = Signal(object)

    def __init__(self, label: str, tip: str, letters: int) -> None:
        super().__init__(toolTip=tip)
        self.combo = NarrowCombo(letters, accessibleName=label)
        self.combo.activated.connect(self._activated)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 8, 0)
        layout.setSpacing(4)
        layout.addWidget(QLabel(label))
        layout.addWidget(self.combo)

    def offer(self, options: Iterable[tuple[str, object]], current: object) -> None:
        self.combo.clear()
        for words, value in options:
            self.combo.addItem(words, value)
        self.combo.setCurrentIndex(max(self.combo.findData(current), 0))
        self.setVisible(self.combo.count() > 1)

    def _activated(self, index: int) -> None:
        self.chosen.emit(self.combo.itemData(index))


class ZoomButtons(QWidget):
    zoomed = Signal(float)  # a factor; 0 shows everything

    def __init__(self) -> None:
        super().__init__()
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        self.buttons = {}
        for text, tip, factor in (
            ("−", "Zoom out (−)", 1 / ZOOM_STEP),
            ("+", "Zoom in (+, or the mouse wheel). Drag to move.", ZOOM_STEP),
            ("Fit", "Show everything (0)", 0.0),
        ):
            button = QToolButton(text=text, toolTip=tip, autoRaise=True, focusPolicy=Qt.NoFocus)
            button.clicked.connect(lambda _=False, factor=factor: self.zoomed.emit(factor))
            layout.addWidget(button)
            self.buttons[text] = button


class ViewerBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.target = Choice("Class:", "Each class has a tree of its own.", 12)
        self.leaves = Choice("Leaves:", "The size of the tree that is drawn and sent on.", 9)
        self.depth = Choice("Depth:", "How much of the tree is drawn. The model stays whole.", 6)
        self.colour = Choice("Colour by:", "What a leaf's colour tells.", 12)
        self.against = Choice("Show:", "What is drawn for a model with many regressors.", 16)
        self.direction = Choice("Layout:", "Automatic turns a wide tree on its side.", 9)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(4, 2, 4, 2)
        self.choices = (
            self.target,
            self.leaves,
            self.depth,
            self.direction,
            self.colour,
            self.against,
        )
        for choice in self.choices:
            layout.addWidget(choice)
        layout.addStretch()

    def offer(self, drawing: Drawing, style: Style, events: list[str], event: str) -> None:
        """List the choices that suit this tree."""
        tree, kind = drawing.tree, drawing.node_model
        self.target.offer([(name, name) for name in events], event)
        sizes, best = [subtree.leaves for subtree in tree.sequence[::-1]], chosen_size(tree)
        self.leaves.offer([(f"{n}{' (chosen)' * (n == best)}", n) for n in sizes], len(tree.leaves))
        depths = [(str(depth), depth) for depth in range(1, depth_of(max(tree.nodes)))]
        self.depth.offer([("all", 0), *depths], style.depth_limit)
        directions = [(name, name) for name in (AUTOMATIC, TOP_DOWN, SIDEWAYS)]
        self.direction.offer(directions, style.direction)
        colours = [("regressor", True), ("share of events", False)]
        self.colour.offer(
            colours * (kind == "simple" and bool(regressors(tree))), style.by_regressor
        )
        shows = [("curve: linear score", BY_SCORE), ("strongest terms", BARS)]
        shows += [(f"curve: {name}", COLUMN + name) for name in regressors(tree)]
        self.against.offer(shows * drawing.many_terms, style.against)

    def offer_nothing(self) -> None:
        for choice in self.choices:
            choice.offer([], None)
