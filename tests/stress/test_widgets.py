"""Each widget in a real workflow, in the hands of a user who never waits."""

import gc
import sys
import threading
import time
from collections import Counter
from functools import partial

import numpy as np
import psutil
import pytest
from AnyQt.QtCore import QObject
from AnyQt.QtWidgets import QAbstractButton, QApplication
from Orange.base import Learner, Model
from Orange.data import Table
from Orange.evaluation import Results

from orangecontrib.lrt import GuideForestLearner, LogisticTreeLearner
from orangecontrib.lrt.comparison.baselines import SoundForestLearner
from orangecontrib.lrt.comparison.entrants import BUILT_IN
from tests.canvas import WIDGETS, Canvas
from tests.stress import IS_LONG
from tests.stress.generated import pick
from tests.stress.hands import use_a_control
from tests.stress.sources import STEPS, Source, tables

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ACTIONS, BETWEEN_CHECKS, REFITS = (1000, 25, 200) if IS_LONG else (12, 12, 4)
QUICK = {
    "Logistic Tree": {"folds": 2},
    "GUIDE Forest": {"n_trees": 5},
    "Compare Classifiers": {"folds": 2, "built_in": ["logistic"]},
    "Logistic Models": {"saved_models": {"models": [["One", [[["x", "value", None]]]]]}},
}
# For each input, the nodes and outputs that may feed it.
FEEDS = {
    "Data": [("First", "Data"), ("Second", "Data")],
    "Test Data": [("First", "Data"), ("Second", "Data")],
    "Preprocessor": [("First", "Preprocessor")],
    "Model": [("Tree", "Model"), ("Other tree", "Model")],
    "Learner": [("Tree", "Learner")],
}
OPTIONAL = "Test Data", "Preprocessor"


@pytest.fixture(autouse=True)
def quick_entrants(monkeypatch):
    for key, make in {
        "simple": partial(LogisticTreeLearner, folds=2),
        "multiple": partial(LogisticTreeLearner, "multiple", folds=2),
        "forest": partial(SoundForestLearner, 3),
        "guide_forest": partial(GuideForestLearner, 3),
    }.items():
        monkeypatch.setitem(BUILT_IN, key, BUILT_IN[key]._replace(make=make))


class Session:
    """The widget under test, "It", beside a tree that fits whenever its data changes."""

    def __init__(self, name):
        self.name, self.canvas = name, Canvas(more=[Source])
        self.rng = np.random.default_rng(list(WIDGETS).index(name))
        self.canvas.add("First", "Source")
        self.canvas.add("Second", "Source", {"table": 1})
        self.canvas.add("Tree", "Logistic Tree", QUICK["Logistic Tree"])
        self.canvas.link("First", "Data", "Tree", "Data")
        if hasattr(WIDGETS[name].Inputs, "model"):  # it waits for one fit, so two need another
            self.canvas.add(
                "Other tree", "Logistic Tree", {"node_model": "multiple", "prune": False}
            )
            self.canvas.link("First", "Data", "Other tree", "Data")
        self.add(QUICK.get(name))

    def add(self, settings):
        self.canvas.add("It", self.name, settings)
        for channel in self.canvas.node("It").input_channels():
            if channel.name not in OPTIONAL:
                self.canvas.link(*FEEDS[channel.name][0], "It", channel.name)
        self.canvas["It"].show()

    def use_it(self):
        return use_a_control(self.rng, self.canvas["It"])

    def use_the_tree(self):
        self.canvas["Tree"].show()
        return use_a_control(self.rng, self.canvas["Tree"])

    def change_data(self):
        chosen = int(self.rng.integers(len(tables()))), int(self.rng.integers(len(STEPS)))
        self.canvas[pick(self.rng, "First", "First", "Second")].choose(*chosen)
        return chosen

    def connect_or_disconnect(self):
        node, scheme = self.canvas.node("It"), self.canvas.scheme
        channel = pick(self.rng, *node.input_channels())
        links = scheme.find_links(sink_node=node, sink_channel=channel)
        for link in links:
            scheme.remove_link(link)
        if self.rng.random() < (0.3 if channel.name in OPTIONAL else 0.8):
            self.canvas.link(*pick(self.rng, *FEEDS[channel.name]), "It", channel.name)
        return channel.name

    def delete_and_undo(self):
        node = self.canvas.node("It")
        self.canvas.scheme.remove_node(node)
        self.add(node.properties)

    def save_and_reopen(self):
        saved = self.canvas.save()
        self.canvas.close()
        self.canvas = Canvas(saved, [Source])
        self.canvas["It"].show()

    def finish(self):
        """Take up what was stopped or is waiting for Apply, and wait."""
        for title in "Tree", "It":
            widget = self.canvas[title]
            if not getattr(widget, "auto_apply", True):
                widget.controls.auto_apply.click()
            self.canvas.settle()
            for button in widget.findChildren(QAbstractButton):
                if button.text() in ("Fit again", "Continue"):
                    button.click()
            self.canvas.settle()

    def state(self):
        widget = self.canvas["It"]
        assert not widget.isInvalidated()
        assert not widget.processingState
        assert getattr(widget.Error, "fitting_failed", None) not in widget.Error.active
        sent = {name: contents(own) for name, own in self.canvas.outputs("It").items()}
        return sent | {
            "errors": sorted(map(str, widget.Error.active)),
            "text": vars(widget).get("text"),
        }


def contents(value):
    if isinstance(value, Table):
        variables = value.domain.variables + value.domain.metas
        return {
            "domain": [str(value.domain), *(own.attributes for own in variables)],
            **{own.name: value.get_column(own) for own in variables if own.name != "Fit time (s)"},
        }
    if isinstance(value, Results):
        return value.learner_names, value.probabilities
    if isinstance(value, Model | Learner):
        return value.name, str(value) if isinstance(value, Model) else repr(value)
    assert value is None
    return None


def assert_same(ours, theirs, where=""):
    if isinstance(ours, dict) and isinstance(theirs, dict):
        assert list(ours) == list(theirs), where
        for name in ours:
            assert_same(ours[name], theirs[name], f"{where}/{name}")
    else:
        np.testing.assert_equal(ours, theirs, where)


def threads():
    return {own for own in threading.enumerate() if not own.name.startswith(("Dummy", "lrt-comp"))}


@pytest.mark.parametrize("name", WIDGETS)
def test_random_actions_leave_nothing_stale(qtbot, name):
    before, session, seen = threads(), Session(name), Counter()
    actions = [
        *[session.use_it] * 24, *[session.change_data] * 6, *[session.connect_or_disconnect] * 4,
        *[session.use_the_tree] * 3, session.delete_and_undo, session.save_and_reopen,
    ]  # fmt: skip
    try:
        for done in range(1, ACTIONS + 1):
            action, at_work = pick(session.rng, *actions), session.canvas.at_work()
            seen.update({action.__name__: bool(at_work), "two at once": len(at_work) > 1})
            print(done, action.__name__, action())
            session.canvas.step()
            if (patience := session.rng.random()) < 0.15:
                session.canvas.settle()
            elif patience < 0.4:
                time.sleep(0.01)
            if done % BETWEEN_CHECKS == 0:
                session.finish()
                used = session.state()
                session.save_and_reopen()
                session.canvas.settle()
                assert_same(used, session.state())
    finally:
        session.canvas.close()
    print("While a task ran:", dict(seen))
    assert all(seen.values()) or not IS_LONG
    qtbot.waitUntil(lambda: threads() <= before, timeout=30_000)


@pytest.mark.parametrize("name", WIDGETS if IS_LONG else ["Logistic Tree"])
def test_refits_leave_nothing_behind(qtbot, name):
    session = Session(name)

    def refit(times):
        for at in range(times):
            session.canvas["First"].choose(at % 2, 0)
            session.canvas.settle()
        gc.collect()
        session.canvas.step()
        parts = session.canvas["It"].findChildren(QObject), QApplication.allWidgets()
        memory = sys.getallocatedblocks(), psutil.Process().memory_info().rss
        return np.array([*map(len, parts), *memory])

    try:
        end = refit(20 if IS_LONG else 2)
        # The allocator's pools may take hundreds of refits to fill. A leak grows in every round.
        for _ in range(3 if IS_LONG else 1):
            start, end = end, refit(REFITS)
            children, widgets, objects, resident = end - start
            print(f"Grown by {objects} Python objects and {resident / 1e6:.1f} MB")
            if resident < 10e6:
                break
    finally:
        session.canvas.close()
    assert children <= 0
    assert widgets <= 0
    if IS_LONG:  # in a few refits, caches are still filling
        assert objects < 20 * REFITS
        assert resident < 10e6
