"""Make the pictures in docs/images: python docs/screenshots.py (without a screen, in xvfb-run)."""

from importlib.resources import files
from pathlib import Path

from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication
from Orange.data import Table
from Orange.widgets.widget import OWWidget
from orangewidget.io import PngFormat

from orangecontrib.lrt.ordinary.terms import Factor, as_terms, product
from orangecontrib.lrt.widgets.owcompareclassifiers import OWCompareClassifiers
from orangecontrib.lrt.widgets.owexportmodel import OWExportModel
from orangecontrib.lrt.widgets.owguideforest import OWGuideForest
from orangecontrib.lrt.widgets.owlogisticmodels import OWLogisticModels
from orangecontrib.lrt.widgets.owlogistictree import OWLogisticTree
from orangecontrib.lrt.widgets.owlogistictreeviewer import OWLogisticTreeViewer
from orangecontrib.lrt.widgets.owvariableroles import OWVariableRoles

IMAGES = Path(__file__).parent / "images"


def tutorial_data(name: str) -> Table:
    return Table(str(files("orangecontrib.lrt.tutorials") / f"{name}.tab"))


def forget_settings(widget_class: type[OWWidget]) -> None:
    """Orange would start each widget with the settings that were last used on this computer."""
    for subclass in widget_class.__subclasses__():
        if subclass.settingsHandler is not None:
            subclass.settingsHandler.defaults = {}
        forget_settings(subclass)


def send(widget: OWWidget, name: str, value: object) -> None:
    getattr(widget, getattr(widget.Inputs, name).handler)(value)
    widget.handleNewSignals()
    settle(widget)


def settle(widget: OWWidget) -> None:
    QTest.qWait(200)
    while widget.isInvalidated():
        QTest.qWait(50)


def shoot(widget: OWWidget, name: str) -> None:
    """Without the status bar, whose symbols depend on the fonts at hand."""
    widget.show()
    settle(widget)
    area = widget.rect().adjusted(0, 0, 0, -widget.statusBar().height())
    widget.grab(area).save(str(IMAGES / f"{name}.png"))


def viewer_of(learner: OWLogisticTree) -> OWLogisticTreeViewer:
    viewer = OWLogisticTreeViewer()
    viewer.resize(1320, 860)
    viewer.show()
    send(viewer, "model", learner.model)
    return viewer


def shoot_comparison(data: Table) -> None:
    comparison = OWCompareClassifiers()
    send(comparison, "data", data)
    shoot(comparison, "compare-classifiers")


def shoot_models(credit: Table) -> None:
    small = as_terms([Factor("Income", "log"), "Seniority", "Amount"])
    large = as_terms([*small, "Job"])
    widget = OWLogisticModels()
    widget.models.add_terms(small[:1])
    for terms in small, large, (*large, product("Seniority", Factor("Job", level="partime"))):
        widget.models.append(terms)
    widget.missing_combo.setCurrentIndex(1)
    widget.missing_combo.activated.emit(1)
    send(widget, "data", credit)
    shoot(widget, "logistic-models")
    widget.page.table.setCurrentCell(2, 1)
    widget.page.tabs.setCurrentIndex(2)
    shoot(widget, "logistic-models-curves")


def shoot_forest(data: Table) -> None:
    forest = OWGuideForest()
    send(forest, "data", data)
    shoot(forest, "guide-forest")


def main() -> None:
    application = QApplication([])
    application.setStyle("fusion")
    forget_settings(OWWidget)
    IMAGES.mkdir(exist_ok=True)
    credit, flights = tutorial_data("credit"), tutorial_data("flights")

    learner = OWLogisticTree()
    send(learner, "data", credit)
    shoot(learner, "logistic-tree")
    export = OWExportModel()
    send(export, "model", learner.model.pruned(leaves=4))
    shoot(export, "export-model")
    viewer = viewer_of(learner)
    view = viewer.pages.view
    leaf = view.sheet.items[learner.model.tree.leaves[0]]
    point = view.mapFromScene(leaf.mapToScene(leaf.body.center()))
    QTest.mouseClick(view.viewport(), Qt.LeftButton, pos=point)
    shoot(viewer, "viewer-credit")
    viewer.pages.pictures.setCurrentIndex(1)
    viewer.pages.details.setCurrentIndex(2)
    shoot(viewer, "viewer-credit-curves")

    send(learner, "data", flights)
    viewer = viewer_of(learner)
    viewer.bar.leaves.chosen.emit(6)
    settle(viewer)
    PngFormat.write_image(str(IMAGES / "viewer-flights-saved.png"), viewer.picture)
    send(viewer, "data", flights[7:8])
    viewer.pages.details.setCurrentIndex(1)
    QTest.keyClick(viewer.pages.view, Qt.Key_Down)
    shoot(viewer, "viewer-flights")

    roles = OWVariableRoles()
    send(roles, "data", flights)
    shoot(roles, "variable-roles")

    shoot_comparison(credit)
    shoot_forest(flights)
    shoot_models(credit)


if __name__ == "__main__":
    main()
