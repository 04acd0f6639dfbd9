"""The viewer as a user meets it: by mouse, keyboard and what is written on it."""

import pytest
from AnyQt.QtCore import Qt
from AnyQt.QtGui import QPainter, QTextDocument
from AnyQt.QtTest import QTest
from orangewidget.utils.signals import LazyValue


class Viewer:
    def __init__(self, bench):
        self.bench, self.widget = bench, bench.widget
        self.send, self.messages = bench.send, bench.messages
        self.bar, self.pages = self.widget.bar, self.widget.pages
        self.widget.resize(1200, 760)

    @property
    def view(self):
        return self.pages.view

    @property
    def items(self):
        return self.view.sheet.items

    def output(self, name):
        value = self.bench.output(name)
        return value.get_value() if LazyValue.is_lazy(value) else value

    def point(self, number, part="body"):
        item = self.items[number]
        rect = getattr(item, part, item.boundingRect())
        return self.view.mapFromScene(item.mapToScene(rect.center()))

    def click(self, number, modifier=Qt.NoModifier, part="body"):
        QTest.mouseClick(self.view.viewport(), Qt.LeftButton, modifier, self.point(number, part))

    def press(self, *keys):
        for key in keys:
            QTest.keyClick(self.view, key)

    def choose(self, choice, words):
        combo = getattr(self.bar, choice).combo
        wanted = combo.findText(words, Qt.MatchStartsWith)
        assert wanted >= 0
        assert combo.isVisible()
        while combo.currentIndex() != wanted:
            QTest.keyClick(combo, Qt.Key_Down if wanted > combo.currentIndex() else Qt.Key_Up)
        self.bench.wait()

    def turn_to(self, name):
        for tabs in self.pages.pictures.tabBar(), self.pages.details.tabBar():
            for at in range(tabs.count()):
                if tabs.tabText(at) == name:
                    QTest.mouseClick(tabs, Qt.LeftButton, pos=tabs.tabRect(at).center())
        QTest.qWait(1)

    def written(self):
        """All the text that is painted on the picture in sight."""
        words, draw = [], QPainter.drawText
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(
                QPainter, "drawText", lambda *given: (words.append(given[-1]), draw(*given))
            )
            self.view.grab()
        return [text.replace("\xa0", " ") for text in words]

    def all_in_sight(self):
        drawn = self.view.mapFromScene(self.view.scene().itemsBoundingRect()).boundingRect()
        return self.view.viewport().rect().contains(drawn)


def plain(html):
    document = QTextDocument()
    document.setHtml(html)
    return document.toPlainText()
