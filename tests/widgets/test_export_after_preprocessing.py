"""Differential tests: an exported script on a raw file, against the model on that file."""

import pickle

import numpy as np
import pytest
from Orange.data import ContinuousVariable, Domain, Table, TimeVariable
from Orange.preprocess import Continuize
from Orange.preprocess.transformation import Identity
from Orange.widgets.data.owdiscretize import Methods
from Orange.widgets.data.oweditdomain import (
    Annotate,
    AsCategorical,
    AsContinuous,
    AsString,
    AsTime,
    CategoriesMapping,
    Rename,
    StrpTime,
    TimeUnit,
    Unlink,
)
from Orange.widgets.data.owfeatureconstructor import (
    ContinuousDescriptor,
    DateTimeDescriptor,
    DiscreteDescriptor,
)
from Orange.widgets.data.owimpute import Method
from Orange.widgets.data.owpurgedomain import OWPurgeDomain
from Orange.widgets.unsupervised.owpca import OWPCA

from orangecontrib.lrt.derived import as_category, time_part, which_code, without_codes
from orangecontrib.lrt.export.recipes import refit_script
from tests.scripts import (
    assert_script_refuses,
    assert_script_scores,
    import_script,
    load_csv,
    run_script,
    write_csv,
)
from tests.tables import fit
from tests.widgets.preprocessing import (
    CITIES,
    add_formulas,
    continuize,
    create_class,
    discretize,
    edit_domain,
    impute,
    make_raw_frame,
    preprocess,
    run_steps,
    run_widget,
    select_columns,
)

pytestmark = pytest.mark.filterwarnings("ignore")


def map_cities(*new_names):
    return CategoriesMapping(list(zip(CITIES, new_names, strict=True)))


def as_formatted_time(label):
    return AsTime(StrpTime(label, *TimeVariable.ADDITIONAL_FORMATS[label]))


def add_variable(make_variable):
    """Return a step that adds `make_variable(data)`, in place of any feature of its name."""

    def run_step(open_widget, data):
        variable = make_variable(data)
        names = [other.name for other in data.domain.attributes if other.name != variable.name]
        values = np.asarray(variable.compute_value(data), float)
        return select_columns(*names)(open_widget, data).add_column(variable, values)

    return run_step


def add_formula(expression, name="derived"):
    return add_formulas(ContinuousDescriptor(name, expression, 3))


def add_category(name, codes=()):
    return add_variable(
        lambda data: as_category(data.domain[name], data.get_column(name), False, codes)[0]
    )


def add_time_part(part):
    return add_variable(lambda data: time_part(data.domain["moment"], part, part))


class Doubled(Identity):
    InheritEq = True

    def transform(self, c):
        return 2 * c


CODES = map_cities("BE", "GE", "ZH")
SWAP = map_cities("Genève", "Bern", "Zürich")
ROOM_WORDS = ["low", "low", "mid", "high", "high"]
BASIC = select_columns("income", "score", "city")
WITH_TIME = select_columns("income", "score", "city", "moment")


def rename_rooms(open_widget, data):
    mapping = CategoriesMapping(list(zip(data.domain["rooms"].values, ROOM_WORDS, strict=True)))
    return edit_domain(rooms=[mapping])(open_widget, data)


def choose_rooms_as_target(_open_widget, data):
    return data.transform(Domain([data.domain["score"], data.domain["y"]], data.domain["rooms"]))


EDITS = {
    "retype and merge the target": [
        edit_domain(rooms=[AsCategorical()]),
        rename_rooms,
        choose_rooms_as_target,
    ],
    "rename variables": [edit_domain(income=[Rename("pay")], moment=[Rename("when")])],
    "swap variables": [edit_domain(income=[Rename("score")], score=[Rename("income")])],
    "annotate": [edit_domain(city=[Annotate([("unit", "town")])])],
    "rename levels": [edit_domain(city=[CODES])],
    "rename one level": [edit_domain(city=[map_cities("BE", "Genève", "Zürich")])],
    "rename variable and levels": [edit_domain(city=[Rename("town"), CODES])],
    "swap levels": [edit_domain(city=[SWAP])],
    "merge": [edit_domain(city=[map_cities("other", "other", "Zürich")])],
    "merge into a level": [edit_domain(city=[map_cities("Bern", "Bern", "Zürich")])],
    "drop": [edit_domain(city=[map_cities("Bern", None, "Zürich")])],
    "reorder and add": [
        edit_domain(city=[CategoriesMapping([(None, "Chur"), *((c, c) for c in CITIES[::-1])])])
    ],
    "rename twice": [
        edit_domain(city=[CODES]),
        edit_domain(city=[CategoriesMapping([("BE", "west"), ("GE", "west"), ("ZH", "east")])]),
    ],
    "rename numeric levels": [edit_domain(flag=[CategoriesMapping([("1", "2"), ("2", "3")])])],
    "rename target": [edit_domain(y=[Rename("paid")])],
    "rename classes": [edit_domain(y=[CategoriesMapping([("yes", "good"), ("no", "bad")])])],
    "number to category": [edit_domain(rooms=[AsCategorical()])],
    "number to merged category": [edit_domain(rooms=[AsCategorical()]), rename_rooms],
    "category to number": [edit_domain(size=[AsContinuous()], flag=[AsContinuous()])],
    "category to renamed number": [edit_domain(size=[AsContinuous(), Rename("area")])],
    "category to text to category": [
        edit_domain(city=[AsString()]),
        edit_domain(city=[AsCategorical()]),
        BASIC,
    ],
    "text to number": [edit_domain(amount=[AsContinuous()]), select_columns("score", "amount")],
    "time to number": [edit_domain(moment=[AsContinuous()])],
    "time to category": [edit_domain(quarter=[AsCategorical()])],
    "unlink a reordering": [
        edit_domain(city=[CategoriesMapping([(c, c) for c in CITIES[::-1]]), Unlink()])
    ],
    "unlink a category": [edit_domain(rooms=[AsCategorical(), Unlink()])],
    "unlink a number": [edit_domain(flag=[AsContinuous(), Unlink()])],
    "rename and impute": [
        edit_domain(city=[CODES], income=[Rename("pay")]),
        impute(Method.Default, default_numeric_value=1500.0),
    ],
}

REPEATED = EDITS | {
    "unlink classes": [edit_domain(y=[CategoriesMapping([("no", "0"), ("yes", "1")]), Unlink()])],
    "unlink one level": [edit_domain(city=[map_cities("BE", "Genève", "Zürich"), Unlink()])],
    "text to time": [
        edit_domain(signed=[as_formatted_time("25.11.2021 00:00:00")]),
        select_columns("score", "signed"),
    ],
    "text to detected time": [edit_domain(slashed=[AsTime()]), select_columns("score", "slashed")],
    "category to time": [edit_domain(dotted=[as_formatted_time("25.11.2021")])],
    "category to detected time": [edit_domain(dotted=[AsTime()])],
    **{
        f"number to time in {unit}": [edit_domain(**{name: [AsTime(TimeUnit(unit, unit))]})]
        for name, units in {
            "year": ["Y0"],
            "rooms": ["Y"],
            "income": ["M", "D", "h", "m", "s", "ms", "us"],
        }.items()
        for unit in units
    },
    **{
        f"impute {method.name}": [BASIC, impute(method, default_numeric_value=-5.0)]
        for method in (Method.Leave, Method.Average, Method.AsValue, Method.Drop, Method.Default)
    },
    **{
        f"continuize {treatment.name}": [BASIC, continuize(treatment.value)]
        for treatment in Continuize.MultinomialTreatment
        if treatment.name != "ReportError"
    },
    **{
        f"scale {method}": [BASIC, continuize(Continuize.Leave.value, method)]
        for method in range(1, 6)
    },
    **{
        f"discretize {method.name}": [WITH_TIME, discretize(method, *arguments)]
        for method, arguments in {
            Methods.MDL: [],
            Methods.EqualFreq: [3],
            Methods.EqualWidth: [4],
            Methods.Binning: [4],
            Methods.FixedWidth: ["500"],
            Methods.FixedWidthTime: ["1", 0],
            Methods.Custom: ["0, 2000"],
        }.items()
    },
    **{
        f"preprocess {name} {method}": [BASIC, preprocess(name, method=method)]
        for name, methods in {"discretize": [1, 2, 3], "impute": [2, 5], "scale": range(5)}.items()
        for method in methods
    },
    "impute at random": [BASIC, impute(Method.Random)],
    "preprocess random": [BASIC, preprocess("impute", method=4)],
    "preprocess cur": [select_columns("score", "rooms", "year"), preprocess("cur")],
    "preprocess continuize": [BASIC, preprocess("continuize")],
    "preprocess relevant features": [preprocess("fss", k=3)],
    "preprocess sparse features": [preprocess("remove_sparse")],
    "preprocess randomize": [BASIC, preprocess("randomize")],
    "preprocess pca": [BASIC, preprocess("pca", n_components=3)],
    "pca": [BASIC, run_widget(OWPCA, "transformed_data", ncomponents=3)],
    "purge": [
        edit_domain(city=[map_cities("z", "y", "x")]),
        lambda _, data: data[data.get_column("city") != 1],
        run_widget(OWPurgeDomain, "data"),
    ],
    "formula": [add_formula("log(income) * (city == 'Bern') + pow(score, 2)")],
    "formula in place": [add_formula("sqrt(income)", "income")],
    "formula of text": [add_formula("len(note.split()[0])")],
    "formula of time": [add_formula("(moment - quarter) / 86400")],
    "formula of category names": [
        add_formulas(DiscreteDescriptor("derived", "'a' if score > 0 else city", (), False))
    ],
    "formula of category indices": [
        add_formulas(DiscreteDescriptor("derived", "big if rooms > 2 else 0", ("no", "big"), False))
    ],
    "class from category": [create_class("city", [("e", "E"), ("rest", "")])],
    "class from text": [create_class("note", [("e", "RN NO."), ("z", "zür")])],
    "class from prefix": [
        create_class("note", [("b", "B"), ("n", "n"), ("rest", "")], match_beginning=True)
    ],
    "class from regex": [
        create_class("note", [("odd", "[13579]$"), ("b", "^b")], regular_expressions=True)
    ],
    "roles category": [add_category("rooms", (5.0,))],
    "roles category after rename": [
        edit_domain(rooms=[Rename("beds")]),
        add_category("beds", (5.0,)),
    ],
    "roles category after formula": [add_formula("rooms // 2", "rooms"), add_category("rooms")],
    "roles codes": [
        add_variable(lambda data: which_code(data.domain["rooms"], (5.0,), "which")),
        add_variable(lambda data: without_codes(data.domain["rooms"], (5.0,))),
    ],
    **{f"roles {part}": [add_time_part(part)] for part in ("hour", "weekday", "day")},
    "long chain": [
        edit_domain(city=[Rename("town"), CODES], rooms=[AsCategorical()]),
        rename_rooms,
        add_formula("income / 100 if town == 'BE' else score"),
        impute(Method.AsValue),
        discretize(Methods.EqualFreq, 3),
        continuize(Continuize.FirstAsBase.value),
        preprocess("scale"),
    ],
}

CANNOT_REPEAT = "by a step that this script cannot repeat"
CANNOT_IMPUTE = "cannot repeat Orange's model-based imputation"
REFUSED = {
    "impute by model": ([BASIC, impute(Method.Model)], CANNOT_IMPUTE),
    "unlink levels": ([edit_domain(city=[CODES, Unlink()])], "no value of 'city' matches"),
    "unlink a name": ([edit_domain(income=[Rename("pay"), Unlink()])], "'pay' is absent"),
    "unlink intervals": (
        [discretize(Methods.EqualFreq, 3), edit_domain(score=[Unlink()])],
        "no value of 'score' matches",
    ),
    "unlink days": (
        [
            edit_domain(rooms=[AsTime(TimeUnit("D", "D")), Unlink()]),
        ],
        "not an unambiguous date",
    ),
    "unlink a text time": (
        [edit_domain(dotted=[as_formatted_time("25.11.2021"), Unlink()])],
        "not an unambiguous date",
    ),
    "number to text to category": (
        [
            edit_domain(rooms=[AsString()]),
            edit_domain(rooms=[AsCategorical()]),
            select_columns("rooms"),
        ],
        CANNOT_REPEAT,
    ),
    "formula with NumPy": ([add_formula("nanmean(income, score)")], CANNOT_REPEAT),
    "formula with NumPy in place": ([add_formula("mean(score, rooms)", "income")], CANNOT_REPEAT),
    "formula for a time": (
        [add_formulas(DateTimeDescriptor("moment", "moment + 1e7"))],
        CANNOT_REPEAT,
    ),
    "subclass of a known step": (
        [add_variable(lambda data: data.domain["score"].copy(Doubled(data.domain["score"])))],
        CANNOT_REPEAT,
    ),
    "function as a step": (
        [
            add_variable(
                lambda _: ContinuousVariable("score", compute_value=lambda t: t.X[:, 1] * 2)
            )
        ],
        CANNOT_REPEAT,
    ),
}


class Pipeline:
    """Fits models to a raw file after preprocessing steps."""

    def __init__(self, open_widget, directory):
        self.open_widget = open_widget
        self.directory = directory
        self.raw = load_csv(write_csv(make_raw_frame(0), directory / "train.csv"))

    def fit_model(self, steps):
        self.prepared = run_steps(self.open_widget, self.raw, steps)
        # Every column is then a regressor, so a misread one changes the probabilities.
        return fit(self.prepared, node_model="multiple", max_depth=1, prune=False, n_jobs=1)

    def write_file(self, frame):
        return write_csv(frame, self.directory / "test.csv")


@pytest.fixture
def pipeline(open_widget, tmp_path):
    return Pipeline(open_widget, tmp_path)


def predict_file(model, path):
    data = load_csv(path)
    domain = Domain(data.domain.variables, None, data.domain.metas)
    return model(data.transform(domain), model.Probs)


@pytest.mark.parametrize("case", REPEATED)
def test_to_python_repeats_step(pipeline, case):
    model = pipeline.fit_model(REPEATED[case])
    frame = make_raw_frame(1)
    frame.loc[[7, 300], "city"] = "Lugano"
    frame.loc[8, "income"] = -5.5  # on which a formula fails
    path = pipeline.write_file(frame)
    assert model.script().computed == []
    assert_script_scores(model, path, predict_file(model, path))
    assert pickle.loads(pickle.dumps(model)).to_python() == model.to_python()


@pytest.mark.parametrize("case", REFUSED)
def test_to_python_refuses_raw_file(pipeline, case):
    steps, message = REFUSED[case]
    assert_script_refuses(
        pipeline.fit_model(steps), pipeline.write_file(make_raw_frame(1)), message
    )


def test_to_python_with_imputer_and_complete_file(pipeline):
    model = pipeline.fit_model([BASIC, impute(Method.Model)])
    path = pipeline.write_file(make_raw_frame(1).dropna())
    assert_script_scores(model, path, predict_file(model, path))


def test_to_python_with_new_level_names_in_file(pipeline):
    model = pipeline.fit_model(EDITS["merge"])
    frame = make_raw_frame(1)
    expected = predict_file(model, pipeline.write_file(frame))
    frame["city"] = frame.city.replace({"Bern": "other", "Genève": "other"})
    assert_script_scores(model, pipeline.write_file(frame), expected)
    frame.loc[399, "city"] = "Bern"
    result = run_script(model.to_python(), pipeline.write_file(frame))
    assert result.returncode == 1
    assert "'city' holds both 'other' (a name from Edit Domain) and 'Bern'" in result.stderr


def test_to_python_with_new_number_in_retyped_category(pipeline):
    model = pipeline.fit_model(EDITS["category to number"])
    frame = make_raw_frame(1)
    frame["size"] = frame["size"].replace("unknown", "27.5")
    path = pipeline.write_file(frame)
    assert_script_scores(model, path, predict_file(model, path))


@pytest.mark.parametrize(
    ("expression", "column_name", "dropped"),
    [
        ("income * score", "derived", ["income"]),
        ("nanmean(income, score)", "derived", ["income"]),
        ("nanmean(income, score)", "derived (computed)", []),
    ],
)
def test_to_python_with_computed_column_in_file(pipeline, expression, column_name, dropped):
    model = pipeline.fit_model([add_formula(expression), select_columns("derived", "score")])
    frame = make_raw_frame(0).assign(**{column_name: pipeline.prepared.get_column("derived")})
    path = pipeline.write_file(frame.drop(columns=dropped))
    assert_script_scores(model, path, model(pipeline.prepared, model.Probs))


def test_to_python_with_second_date_format_in_text(pipeline):
    model = pipeline.fit_model(REPEATED["text to detected time"])
    frame = make_raw_frame(1)
    frame.loc[[0, 9], "slashed"] = "01/02/2016", "25/11/2016"
    assert_script_refuses(model, pipeline.write_file(frame), "not a date such as 12/31/2024")


AMBIGUOUS_EDITS = "swap variables", "swap levels"


@pytest.mark.parametrize("case", EDITS)
def test_refit_script_after_edit_domain(pipeline, case):
    model = pipeline.fit_model(EDITS[case])
    refit = import_script(refit_script(pickle.loads(pickle.dumps(model))).code)["refit"]
    saved_path = str(pipeline.directory / "saved.tab")
    pipeline.prepared.save(saved_path)
    assert str(refit(pipeline.prepared)) == str(model)
    for data, is_raw in (pipeline.raw, True), (Table(saved_path), False):
        assert str(refit(data, is_raw)) == str(model)
        if case in AMBIGUOUS_EDITS:
            with pytest.raises(ValueError, match="before or after preprocessing"):
                refit(data)
        else:
            assert str(refit(data)) == str(model)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (REPEATED["unlink one level"], "'Bern', which is not among its categories"),
        (REPEATED["unlink classes"], "'y' has the value 'no'"),
        (REPEATED["number to time in D"], "'income' is not a date or time"),
        (REPEATED["category to time"], "'dotted' is not a date or time"),
        (REFUSED["unlink a name"][0], "'pay' is not in the data"),
        (REFUSED["impute by model"][0], "'income' has missing values"),
        ([edit_domain(city=[CODES]), add_formula("score * 2")], "'Bern', which is not among"),
        *(
            (
                [BASIC, edit_domain(city=[SWAP]), preprocess("scale", method=method)],
                "may be from before preprocessing",
            )
            for method in range(5)
        ),
    ],
)
def test_refit_script_refuses_raw_data(pipeline, steps, message):
    model = pipeline.fit_model(steps)
    refit = import_script(refit_script(model).code)["refit"]
    assert str(refit(pipeline.prepared)) == str(model)
    with pytest.raises(ValueError, match=message):
        refit(pipeline.raw)
