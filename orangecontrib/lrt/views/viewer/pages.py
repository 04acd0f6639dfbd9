"""The viewer's window: pictures of the whole tree on the left, details on the right."""

from collections.abc import Sequence

from AnyQt.QtCore import Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtWidgets import QSplitter, QTabWidget

from orangecontrib.lrt.explaining.placement import Placement

from .bar import ZoomButtons
from .curve_sheets import OverlaySheet, SideBySideSheet
from .drawing import Drawing
from .sheet_view import SheetView
from .sheets import Sheet, TreeSheet
from .side_panels import NodePage, SizePage, SplitPage

SHEETS = {"Tree": TreeSheet, "Curves": SideBySideSheet, "Curves overlaid": OverlaySheet}


class ViewerPages(QSplitter):
    """Only the two pages in sight are kept up to date."""

    chosen = Signal(list)
    toggled = Signal(int)

    def __init__(self) -> None:
        super().__init__(Qt.Horizontal)
        self.drawing: Drawing | None = None
        self._placement: Placement | None = None
        self._selection: list[int] = []
        self.pictures, self.details, self.zoom = QTabWidget(), QTabWidget(), ZoomButtons()
        for name in SHEETS:
            view = SheetView()
            view.chosen.connect(self.chosen)
            view.toggled.connect(self.toggled)
            self.pictures.addTab(view, name)
        self.pictures.setCornerWidget(self.zoom)
        self.node_page, self.split_page, self.size_page = NodePage(), SplitPage(), SizePage()
        self.details.addTab(self.node_page, "Node")
        self.details.addTab(self.split_page, "Why this split")
        self.details.addTab(self.size_page, "Pruning")
        self.addWidget(self.pictures)
        self.addWidget(self.details)
        self.setStretchFactor(0, 1)
        self.setCollapsible(0, False)
        self.setSizes([880, 400])
        self.pictures.currentChanged.connect(self._turn_picture)
        self.details.currentChanged.connect(self._show_details)
        self.zoom.zoomed.connect(self._zoom)

    @property
    def view(self) -> SheetView:
        return self.pictures.currentWidget()

    def draw(
        self, drawing: Drawing | None, placement: Placement | None, selection: Sequence[int],
        anchor: int | None = None,
    ) -> None:  # fmt: skip
        self.drawing, self._placement, self._selection = drawing, placement, list(selection)
        self._show_picture(anchor)
        self._show_details()

    def select(self, selection: Sequence[int]) -> None:
        self._selection = list(selection)
        self.view.select(selection)
        self._show_details()

    def show_rows(self, placement: Placement | None) -> None:
        marked = any(own and own.single_leaf for own in (placement, self._placement))
        self._placement = placement
        if marked:
            self._show_picture(anchor=1)
        self._show_details()

    def sheet_of(self, drawing: Drawing) -> Sheet:
        """A new sheet of the kind in sight."""
        return list(SHEETS.values())[self.pictures.currentIndex()](drawing, self._placement)

    def _turn_picture(self) -> None:
        self._show_picture(anchor=1)
        self.view.setFocus()

    def _show_picture(self, anchor: int | None) -> None:
        self.view.select(self._selection)
        self.view.show_sheet(self.sheet_of(self.drawing) if self.drawing else None, anchor)

    def _show_details(self) -> None:
        row = self._placement.single_leaf if self._placement else None
        number = self._selection[-1] if self._selection else row or 1
        self.details.currentWidget().show_node(self.drawing, number, self._placement)

    def _zoom(self, factor: float) -> None:
        self.view.zoom_by(factor)
