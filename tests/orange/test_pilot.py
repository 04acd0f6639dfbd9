"""The pilot is the probability of the event, whichever class is the event."""

import numpy as np
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from scipy.special import expit

from orangecontrib.lrt.export.recipes import refit_script
from orangecontrib.lrt.notices import DataWarning
from orangecontrib.lrt.preparing.pilot import read_pilot
from orangecontrib.lrt.preparing.training import labelled_rows
from tests.orange.test_guide_files import write
from tests.tables import fit
from tests.trips import with_roles

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 2)).round(3)
PROBABILITIES = expit(2 * X[:, 0] * np.sign(X[:, 1]) - 2).round(4)
OUTCOMES = (RNG.random(400) < PROBABILITIES).astype(int)


def make_table(pilot_values, outcomes=OUTCOMES, classes=("no", "yes"), **labels):
    pilot = ContinuousVariable("p")
    pilot.attributes.update(role="pilot", **labels)
    domain = Domain([*map(ContinuousVariable, "ab")], DiscreteVariable("y", classes), [pilot])
    return Table.from_numpy(domain, X, outcomes, pilot_values[:, None])


def read_guide_table(directory, classes=("0", "1")):
    rows = zip(*X.T, PROBABILITIES, np.take(classes, OUTCOMES), strict=True)
    text = "\n".join(" ".join(map(str, row)) for row in rows)
    return Table(write(directory, "trees.txt\nNA\n1\n1 a n\n2 b n\n3 p e\n4 y d", text))


def get_pilot(data, event):
    rows, classes, design, _ = labelled_rows(data)
    events = [data.domain.class_var.values.index(event)]
    return read_pilot(data, rows, classes, design.weights, events)


@pytest.mark.filterwarnings("ignore:The pilot")
@pytest.mark.parametrize("classes", [("0", "1"), ("1", "2"), ("2", "1"), ("well", "ill")])
def test_read_pilot_from_guide_file(tmp_path, classes):
    data = read_guide_table(tmp_path, classes)
    assert get_pilot(data, classes[1]) == pytest.approx(PROBABILITIES)
    assert get_pilot(data, classes[0]) == pytest.approx(1 - PROBABILITIES)


@pytest.mark.filterwarnings("error:The pilot")
def test_read_pilot_label_survives_variable_roles_and_saving(tmp_path):
    data = with_roles(read_guide_table(tmp_path), {"a": {"role": "split"}})
    data.save(str(tmp_path / "saved.tab"))
    assert get_pilot(Table(str(tmp_path / "saved.tab")), "0") == pytest.approx(1 - PROBABILITIES)


@pytest.mark.parametrize(
    "values",
    [PROBABILITIES, 0.6 + PROBABILITIES / 3],
    ids=["calibrated", "too high"],
)
@pytest.mark.parametrize("labels", [{}, {"event": "a former name"}])
def test_read_pilot_without_usable_label(values, labels):
    data = make_table(values, **labels)
    assert get_pilot(data, "yes") == pytest.approx(values)
    with pytest.warns(DataWarning, match=r"'p' estimates P\(y = yes\)"):
        assert get_pilot(data, "no") == pytest.approx(1 - values)


@pytest.mark.parametrize("values", [np.full(400, 0.9), RNG.random(400)], ids=["constant", "noise"])
def test_read_pilot_without_evidence_is_the_events(values):
    for event in "no", "yes":
        assert get_pilot(make_table(values), event) == pytest.approx(values)


def test_refit_script_keeps_event_label(tmp_path):
    assert "event='1'" in refit_script(fit(read_guide_table(tmp_path), max_depth=1)).code


def test_read_pilot_label_overrides_outcomes():
    data = make_table(PROBABILITIES, event="no")
    assert get_pilot(data, "yes") == pytest.approx(1 - PROBABILITIES)


def test_read_pilot_of_another_of_three_classes():
    data = make_table(PROBABILITIES, np.arange(400) % 3, ("a", "b", "c"), event="b")
    assert get_pilot(data, "b") == pytest.approx(PROBABILITIES)
    with pytest.raises(ValueError, match="of y = 'b', which does not give that of 'c'"):
        get_pilot(data, "c")


def test_fit_mirrors_probabilities_with_other_event(tmp_path):
    data = read_guide_table(tmp_path)
    models = [fit(data, target_class=event, max_depth=2, prune=False) for event in "01"]
    np.testing.assert_allclose(*(model(data, model.Probs) for model in models), atol=1e-6)
