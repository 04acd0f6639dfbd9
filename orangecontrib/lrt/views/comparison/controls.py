"""The controls that put the question: which score, and at which cut-off."""

from AnyQt.QtCore import Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtWidgets import QComboBox, QDoubleSpinBox, QHBoxLayout, QSlider, QWidget

from orangecontrib.lrt.comparison.scores import SCORES
from orangecontrib.lrt.views.controls import explained_combo


def score_combo(chosen: str) -> QComboBox:
    return explained_combo({key: (own.name, own.about) for key, own in SCORES.items()}, chosen)


class CutOffControl(QWidget):
    """The slider moves in hundredths, and the box takes the thousandths that rare events need."""

    changed = Signal(float)

    def __init__(self, cut_off: float) -> None:
        super().__init__()
        self.setToolTip("A row is put in the chosen class when its probability is at least this.")
        self.slider = QSlider(Qt.Horizontal, minimum=1, maximum=99, value=round(100 * cut_off))
        self.number = QDoubleSpinBox(
            decimals=3, singleStep=0.01, keyboardTracking=False, alignment=Qt.AlignRight
        )
        self.number.setRange(0.001, 0.999)
        self.number.setValue(cut_off)
        self.slider.valueChanged.connect(self._slid)
        self.number.valueChanged.connect(self._typed)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.slider, 1)
        layout.addWidget(self.number)

    def _slid(self, hundredths: int) -> None:
        self.number.setValue(hundredths / 100)

    def _typed(self, cut_off: float) -> None:
        self.slider.blockSignals(True)
        self.slider.setValue(round(100 * cut_off))
        self.slider.blockSignals(False)
        self.changed.emit(round(cut_off, 3))
