"""The standings as Orange's results and tables."""

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.data.util import get_unique_names
from Orange.evaluation import Results

from ..arrays import with_metas
from ..engine.columns import Floats, Ints
from ..preparing.sampling import find_role_variable
from ..roles import Role
from .diagnostics import Agreement, row_means
from .inference import Estimate
from .scores import SCORES
from .standings import Question, Standings
from .trial import Trial
from .verdict import describe_withheld_scores


def decide(probabilities: Floats, question: Question) -> Floats:
    """By the cut-off between two classes, and otherwise the most probable class."""
    if probabilities.shape[1] > 2:
        return probabilities.argmax(axis=1).astype(float)
    reaches = probabilities[:, question.event] >= question.cut_off
    return np.where(reaches, question.event, 1.0 - question.event)


def evaluation_results(standings: Standings) -> Results:
    trial, models = standings.trial, standings.models
    ends = np.cumsum([len(rows) for rows in trial.tests]).tolist()
    data, case_rows = _expand_counted_rows(trial)
    results = Results(
        data,
        row_indices=case_rows[trial.order],
        folds=[slice(start, end) for start, end in zip([0, *ends], ends, strict=False)],
        score_by_folds=False,
        actual=trial.classes[trial.order].astype(float),
        predicted=np.array([decide(own.probabilities, standings.question) for own in models]),
        probabilities=np.array([own.probabilities for own in models]),
        train_time=np.array([own.seconds * len(own.fits) for own in models]),
        test_time=np.full(len(models), np.nan),
    )
    results.learners = [own.learner for own in models]
    results.learner_names = [own.name for own in models]
    if not trial.cross_validated:
        results.models = np.empty((1, len(models)), object)
        results.models[0] = [own.fits[0].model for own in models]
    return results


def _expand_counted_rows(trial: Trial) -> tuple[Table, Ints]:
    """Return the tested data with a row for each case, and each case's row index in it.

    Confusion Matrix sends out a row for each selected case, and a count would multiply them again.
    """
    domain = trial.source.domain
    count_variable = find_role_variable(domain, Role.COUNT)
    if count_variable is None:
        return trial.source, trial.origins
    features, metas = (
        [variable for variable in variables if variable is not count_variable]
        for variables in (domain.attributes, domain.metas)
    )
    data = trial.source.transform(Domain(features, domain.class_var, metas))[trial.origins]
    data.ids = trial.testing.ids.copy()
    return data, np.arange(len(data))


def predictions_table(standings: Standings, agreement: Agreement) -> Table:
    """Each tested row once, with what each model said of it while it was held out."""
    trial, classes = standings.trial, standings.trial.target.values
    rows = trial.source[agreement.rows]
    taken = [variable.name for variable in rows.domain.variables + rows.domain.metas]

    def unique(name: str) -> str:
        taken.append(get_unique_names(taken, name))
        return taken[-1]

    variables, columns = [], []
    for model in standings.models:
        means = [row_means(trial, values) for values in model.probabilities.T]
        variables.append(DiscreteVariable(unique(model.name), classes))
        variables += [_number(unique(f"{model.name} ({value})")) for value in classes]
        columns += [decide(np.column_stack(means), standings.question), *means]
    variables.append(_number(unique("Disagreement")))
    columns.append(np.ptp(agreement.probabilities, axis=1))
    return with_metas(rows, dict(zip(variables, columns, strict=True)))


def scores_table(standings: Standings) -> Table:
    """A row for each model."""
    gap = f"{SCORES[standings.question.score].name} minus best"
    estimated = [*(score.name for score in SCORES.values()), gap]
    names = [name + part for name in estimated for part in ("", " low", " high")]
    names += ["p-value", "Size", "Fit time (s)", "Cut-off"]
    rows = []
    notes = []
    for model in standings.models:
        value = 0 if model is standings.best else np.nan
        own = standings.differences.get(model.name, Estimate(value))
        scores = [number for key in SCORES for number in model.scores[key][:3]]
        rows.append([*scores, *own[:4], model.size, model.seconds, standings.question.cut_off])
        sentences = describe_withheld_scores([model])
        if own.withheld_reason:
            sentences.append(f"No interval for the difference, as {own.withheld_reason}.")
        notes.append([model.name, " ".join(sentences)])
    variables = [_number(name, 0 if name == "Size" else 4) for name in names]
    table = Table.from_numpy(
        Domain(variables, metas=[StringVariable("Model"), StringVariable("Note")]),
        np.array(rows, float),
        metas=np.array(notes, object),
    )
    table.name = "Scores"
    return table


def _number(name: str, decimals: int = 3) -> ContinuousVariable:
    return ContinuousVariable(name, number_of_decimals=decimals)
