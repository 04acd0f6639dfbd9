"""A model's warnings, as notifications in the corner of Orange's canvas."""

from html import escape

import Orange.canvas
from AnyQt.QtCore import QObject
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtCore import pyqtSlot as Slot
from AnyQt.QtWidgets import QApplication, QStyle
from orangecanvas.utils.overlay import Notification

TITLE = "Check the data to predict"
_MOST_WAITING = 3  # each must be clicked away


class _Relay(QObject):
    """Carries a message from any thread to the window's."""

    told = Signal(str)

    @Slot(str)
    def show(self, message: str) -> None:
        server, text = Orange.canvas.notification_server_instance, f"<p>{escape(message)}</p>"
        waiting = [own.text for own in server.getNotificationQueue() if own.title == TITLE]
        if text not in waiting and len(waiting) < _MOST_WAITING:
            icon = QApplication.style().standardIcon(QStyle.SP_MessageBoxWarning)
            server.registerNotification(Notification(TITLE, text, "OK", icon=icon))


_relay = _Relay()
_relay.moveToThread(QApplication.instance().thread())
_relay.told.connect(_relay.show)
show = _relay.told.emit
