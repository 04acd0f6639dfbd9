"""Files as Orange reads them: the same probabilities as from a clean one, or a message."""

import numpy as np
import pandas as pd
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.data.table import DomainTransformationError
from Orange.preprocess import Continuize, Discretize, Impute, Normalize
from Orange.preprocess.transformation import Lookup

from benchmarks.datasets import to_table
from orangecontrib.lrt.comparison.trial import plan_trial
from orangecontrib.lrt.notices import DataWarning, UnseenValuesWarning
from orangecontrib.lrt.preparing.suspects import suspicions
from tests.tables import draw, event_probability, fit, table

pytestmark = pytest.mark.filterwarnings("error::orangecontrib.lrt.notices.DataWarning")


def people(n=300):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "income": rng.normal(3, 1, n).round(2),
            "children": rng.integers(0, 5, n),
            "owner": rng.choice(["yes", "no"], n),
            "job": rng.choice(["cook", "nurse", "pilot", "clerk"], n),
            "class": rng.choice(["1", "2", "3"], n),
        }
    )
    logits = frame.income - frame.children + (frame.owner == "yes") + (frame.job == "cook") - 2
    return frame.assign(y=draw(rng, logits + (frame["class"] == "3")))


PEOPLE = people()
TRAINING = to_table(PEOPLE)
# Orange takes their children for categories, their jobs for text and their class for numbers.
FEW = pd.DataFrame(
    [[2.5, 1, "yes", "cook", "3"], [3.25, 2, "no", "nurse", "1"], [np.nan, 1, "yes", "pilot", "2"]],
    columns=PEOPLE.columns[:-1],
)
CLEAN = FEW.to_csv(index=False, lineterminator="\n")


@pytest.fixture(scope="module")
def model():
    return fit(TRAINING, node_model="multiple", max_depth=0)


@pytest.fixture
def load(tmp_path):
    def read(text):
        (tmp_path / "data.csv").write_bytes(text.encode())
        return Table(str(tmp_path / "data.csv"))

    return read


def right(model, rows=FEW):
    typed = Table.from_list(Domain(TRAINING.domain.attributes), rows.to_numpy().tolist())
    return event_probability(model, typed)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n,", "\n?,"),
        CLEAN.replace(",1,", ",1.0,"),
    ],
    ids=["clean", "semicolons", "tabs", "spaces", "excel", "question mark", "decimals"],
)
def test_a_variant_gives_the_same_probabilities(model, load, text):
    assert event_probability(model, load(text)) == pytest.approx(right(model))


@pytest.mark.parametrize(
    "step",
    [
        Impute(), Normalize(), Discretize(), Continuize(),
        Continuize(multinomial_treatment=Continuize.AsOrdinal),
    ],
)  # fmt: skip
def test_guessed_types_are_read_by_value_behind_a_preprocessor(load, step):
    data = load(CLEAN)
    kinds = [type(data.domain[name]).__name__ for name in ("children", "job", "class")]
    assert kinds == ["DiscreteVariable", "StringVariable", "ContinuousVariable"]
    model = fit(TRAINING, node_model="multiple", max_depth=0, preprocessors=step)
    assert event_probability(model, data) == pytest.approx(right(model))


def test_numbers_that_training_made_from_categories_are_read_as_they_are():
    data = table(np.arange(60) % 2, x=["1", "2"] * 30)
    x = ContinuousVariable(
        "x", compute_value=Lookup(data.domain["x"], np.array([1.0, 2.0]))
    )  # as in Edit Domain
    model = fit(data.transform(Domain([x], data.domain.class_var)), max_depth=0)
    numbers = np.array([[1.0], [1.75]])
    test = Table.from_numpy(Domain([ContinuousVariable("x")]), numbers)
    assert event_probability(model, test) == pytest.approx(event_probability(model, numbers))


def test_categories_that_were_numbered_separately_are_refused():
    number = Continuize(multinomial_treatment=Continuize.AsOrdinal)
    model = fit(number(TRAINING), node_model="multiple", max_depth=0)
    with pytest.raises(ValueError, match="'job' was normalised or computed differently"):
        model(number(to_table(PEOPLE[PEOPLE.job != "clerk"])))


def test_an_empty_column_is_missing_whatever_its_type(model, load):
    rows = FEW.assign(job=np.nan)
    assert event_probability(model, load(rows.to_csv(index=False))) == pytest.approx(
        right(model, rows)
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace(",", ";").replace(".", ","), "'income' is .*'2,5' is not a number"),
        (CLEAN.replace("\n,", "\nunknown,"), "'income' is .*'unknown' is not a number"),
        (CLEAN.replace("yes", "Yes"), "'owner' has the value 'Yes', which was 'yes'"),
        (CLEAN.replace("cook", "COOK"), "'job' has the value 'COOK', which was 'cook'"),
        (CLEAN.replace("income", "Income"), "'income' is not in the data, which has 'Income'"),
        (CLEAN.replace("yes", "7").replace("no,", "9,"), "'owner' is numeric here"),
    ],
    ids=range(6),
)
def test_a_variant_that_cannot_be_read_is_named(model, load, text, message):
    with pytest.raises(ValueError, match=message):
        model(load(text))


@pytest.mark.parametrize(("old", "new"), [("cook", "judge"), (",3\n", ",4\n"), ("no,", "maybe,")])
def test_a_new_value_is_told_whatever_the_type(model, load, old, new):
    test = load(CLEAN.replace(old, new))
    with pytest.warns(UnseenValuesWarning, match=f"'{new.strip(chr(10) + ',')}'"):
        found = event_probability(model, test)
    emptied = load(CLEAN.replace(old, old.replace(old.strip(",\n"), "")))
    assert found == pytest.approx(event_probability(model, emptied))
    with pytest.warns(UnseenValuesWarning):
        plan_trial(TRAINING, test.add_column(TRAINING.domain.class_var, np.array([0.0, 1, 1])))


def with_target(target, values):
    return Table.from_numpy(Domain(TRAINING.domain.attributes, target), TRAINING.X, values)


def test_a_target_of_another_type_does_not_matter(model):
    expected = model(TRAINING, model.Probs)
    made = DiscreteVariable("y", ["1", "0"], compute_value=lambda data: 1 - data.get_column("y"))
    assert model(with_target(made, 1 - TRAINING.Y), model.Probs) == pytest.approx(expected[:, ::-1])
    for test in (
        with_target(ContinuousVariable("y"), TRAINING.Y),
        with_target(DiscreteVariable("y"), TRAINING.Y * np.nan),
    ):
        assert model(test, model.Probs) == pytest.approx(expected)
        assert model(test[3]) == expected[3].argmax()
    with pytest.raises(DomainTransformationError, match="cannot predict 'other'"):
        model(with_target(DiscreteVariable("other", "01"), TRAINING.Y))


def test_a_target_with_other_classes_is_told(model):
    with pytest.raises(ValueError, match=r"'y' has the value '1\.0', which was '1'"):
        model(with_target(DiscreteVariable("y", ["0", "1.0"]), TRAINING.Y))
    with pytest.raises(ValueError, match="none of the classes"):
        model(with_target(DiscreteVariable("y", ["no", "yes"]), TRAINING.Y))
    with pytest.raises(ValueError, match="lacks the class '0'"):
        model(with_target(DiscreteVariable("y", ["1"]), TRAINING.Y * 0))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace(",", ";").replace(".", ","), "read as text: 'income'"),
        (lambda text: text.replace(",4,", ",many,"), "'children' .it holds 'many'"),
        (lambda text: text.replace("yes", "Yes", 3), "'owner' .'Yes' and 'yes'"),
    ],
)
def test_training_data_that_was_misread_is_named(load, change, message):
    data = load(change(PEOPLE.to_csv(index=False)))
    features = [own for own in data.domain.attributes if own.name != "y"]
    data = data.transform(Domain(features, data.domain["y"], data.domain.metas))
    with pytest.warns(DataWarning, match=message):
        fit(data, max_depth=0)
    assert suspicions(data)[0] in plan_trial(data).cautions


@pytest.mark.parametrize(
    "levels",
    ["0 1 2 3 4+", "10 20 30 40 50", "0-9 10-19 20-29 30-39", "1.2.2024 2.2.2024 3.2.24 4.2.2024"],
)
def test_categories_that_only_look_like_numbers_are_left_alone(levels):
    assert suspicions(table(np.arange(20) % 2, x=np.resize(levels.split(), 20))) == []
