"""The controls that several widgets have."""

from collections.abc import Mapping

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QComboBox, QWidget
from Orange.data import Table

from orangecontrib.lrt.comparison.trial import usual_event
from orangecontrib.lrt.preparing.training import target_problem


class NarrowCombo(QComboBox):
    """As wide as so many letters, however long the names in the user's data are."""

    def __init__(self, letters: int, **properties: str) -> None:
        super().__init__(minimumContentsLength=letters, **properties)
        self.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)


class EventCombo(NarrowCombo):
    def __init__(self) -> None:
        super().__init__(16)

    def list_classes(self, data: Table | None, preferred: str) -> None:
        self.clear()
        if data is None or target_problem(data.domain):
            return
        target = data.domain.class_var
        for value in target.values:
            self.addItem(f"{target.name} = {value}", value)
        at = self.findData(preferred)
        self.setCurrentIndex(at if at >= 0 else usual_event(data))


def explained_combo(choices: Mapping[str, tuple[str, str]], chosen: str) -> QComboBox:
    """`choices` holds a label and a tooltip for each key, and an item's data is its key."""
    combo = QComboBox()
    for at, (key, (label, tip)) in enumerate(choices.items()):
        combo.addItem(label, key)
        combo.setItemData(at, tip, Qt.ToolTipRole)
    combo.setCurrentIndex(combo.findData(chosen))
    return combo


def open_roomy(window: QWidget) -> None:
    """Qt would hold the size hint to two thirds of the screen, which is too little on a laptop."""
    window.resize(window.sizeHint().boundedTo(window.screen().availableSize() * 0.9))
