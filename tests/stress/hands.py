"""Using whichever control of a widget is in sight, with no knowledge of what it does."""

from AnyQt.QtCore import QPoint, Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QGraphicsView,
    QLineEdit,
    QSlider,
    QSpinBox,
    QTabBar,
)

from tests.stress.generated import pick

KEYS = Qt.Key_Up, Qt.Key_Down, Qt.Key_Left, Qt.Key_Right, Qt.Key_Space
TEXTS = "", "24", "0, 1", "-99", "<b>&", "x"
OPENS_A_DIALOG = ("Save…",)


def use_a_control(rng, widget):
    """Returns what was used."""
    areas = (getattr(widget, own, None) for own in ("controlArea", "mainArea", "buttonsArea"))
    offered = [
        (use, control)
        for area in filter(None, areas)
        for kind, use in _USES.items()
        for control in area.findChildren(kind)
        if control.isVisible() and control.isEnabled()
    ]
    use, control = pick(rng, *offered)
    words = f"{type(control).__name__} {control.text() if hasattr(control, 'text') else ''}"
    use(rng, control)
    while popup := QApplication.activePopupWidget():
        _choose_in_menu(rng, popup)
        popup.close()
    return words


def _press(rng, button):
    if menu := getattr(button, "menu", lambda: None)():
        _choose_in_menu(rng, menu)
    elif button.text() not in OPENS_A_DIALOG:
        button.click()


def _choose_in_menu(rng, menu):
    menu.aboutToShow.emit()
    if actions := [own for own in menu.actions() if own.isEnabled() and not own.isSeparator()]:
        action = pick(rng, *actions)
        submenu = action.menu()
        _choose_in_menu(rng, submenu) if submenu else action.trigger()


def _choose(rng, combo):
    key = pick(rng, Qt.Key_Up, Qt.Key_Down)
    for _ in range(rng.integers(1, 4)):
        QTest.keyClick(combo, key)


def _spin(rng, spin):
    if isinstance(spin, QSpinBox):  # low, as folds, repeats and trees take time
        spin.setValue(spin.minimum() + pick(rng, 0, 0, 1, 2))
    else:
        spin.stepBy(int(rng.integers(-9, 10)))
    QTest.keyClick(spin, Qt.Key_Enter)


def _type(rng, line):
    if not isinstance(line.parent(), QAbstractSpinBox):
        line.selectAll()
        QTest.keyClick(line, Qt.Key_Delete)
        QTest.keyClicks(line, pick(rng, *TEXTS))
        QTest.keyClick(line, Qt.Key_Enter)


def _point_at(rng, view):
    area = view.viewport()
    height = area.height()
    if isinstance(view, QAbstractItemView):  # its rows may fill little of it
        height = min(height, 30 * view.model().rowCount(view.rootIndex()) + 1)
    point = QPoint(int(rng.random() * area.width()), int(rng.random() * height))
    modifier = pick(rng, Qt.NoModifier, Qt.NoModifier, Qt.ControlModifier, Qt.ShiftModifier)
    QTest.mouseClick(area, Qt.LeftButton, modifier, point)
    if rng.random() < 0.3:
        QTest.mouseDClick(area, Qt.LeftButton, modifier, point)
        QTest.mouseRelease(area, Qt.LeftButton, modifier, point)
    if rng.random() < 0.5:
        QTest.keyClick(view, pick(rng, *KEYS))


_USES = {
    QAbstractButton: _press,
    QComboBox: _choose,
    QAbstractSpinBox: _spin,
    QLineEdit: _type,
    QSlider: lambda rng, slider: slider.setValue(int(rng.integers(slider.maximum()))),
    QTabBar: lambda rng, tabs: tabs.setCurrentIndex(int(rng.integers(tabs.count()))),
    QAbstractItemView: _point_at,
    QGraphicsView: _point_at,
}
