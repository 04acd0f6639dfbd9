"""The standings in plain sentences, which claim no more than the tests show."""

from math import isnan

import numpy as np

from ..describing.phrases import count_words
from .scores import SCORES
from .standings import Standing, Standings

_LEVEL = 1e-12  # a gap that is mere rounding
_ENOUGH_FOLDS = 10  # counting those of all repeats


def verdict(standings: Standings) -> list[str]:
    if not standings.models:
        return []
    key, best = standings.question.score, standings.best
    score = _score_words(standings)
    if best is None:
        return [f"There is no {score}, as {standings.models[0].scores[key].withheld_reason}."]
    value = f"{best.scores[key].value:.3f}"
    others = [model for model in standings.models if model is not best]
    if not others:
        return [f"{best.name} is the only model with a result. Its {score} is {value}."]
    for difference in standings.differences.values():
        if isnan(difference.p_value):
            return [
                f"{best.name} has the best {score} here ({value}), but there is no test of whether "
                f"that is chance, as {difference.withheld_reason}."
            ]
    worse = [model for model in others if standings.is_worse(model)]
    close = [model for model in others if model not in worse]
    level = [model for model in close if abs(standings.differences[model.name].value) < _LEVEL]
    if not close:
        sentences = [
            f"{best.name} predicts best, by {score} ({value}).",
            f"Its lead over {_listed(worse)} is more than chance would explain.",
        ]
    else:
        have = "share" if level else "has"
        sentences = [f"{_listed([best, *level])} {have} the best {score} here ({value})."]
        if behind := [model for model in close if model not in level]:
            sentences.append(
                f"{_listed(behind)} cannot be told apart from {'them' if level else 'it'}: the gap "
                "may be chance, though more data could show a real one."
            )
        if worse:
            verb = "predicts" if len(worse) == 1 else "predict"
            sentences.append(f"{_listed(worse)} {verb} worse, by more than chance would explain.")
        sentences.append(_simplest(standings, [best, *close], bool(worse)))
        if behind and 1 < len(standings.trial.tests) < _ENOUGH_FOLDS:
            sentences.append("With so few folds the test is weak: more would sharpen it.")
    if key in ("sensitivity", "specificity"):
        other = "specificity" if key == "sensitivity" else "sensitivity"
        sentences.append(f"Look at {other} too: a model can gain one by giving up the other.")
    return sentences


def headline(sentences: list[str] | None, models: int, fitting: bool, stopped: bool) -> str:
    """The verdict, marked as provisional while some models are missing from it."""
    if sentences:
        start = "So far: " if fitting else "Of the models that finished: " * stopped
        return start + " ".join(sentences)
    if not models:
        return "Tick a model, or connect a learner."
    return "Comparing…" if fitting else "No model has a result."


def method_words(standings: Standings) -> str:
    """What the numbers in the table rest on."""
    trial = standings.trial
    words = f"{trial.words[0].upper()}{trial.words[1:]}. Under each score is its 95% interval."
    if len(trial.target.values) > 2:
        words += (
            " AUC is the mean over the classes. Accuracy, sensitivity and specificity are for "
            f"{standings.event_words} against the rest."
        )
    return " ".join([words, *describe_withheld_scores(standings.models)])


def describe_withheld_scores(models: list[Standing]) -> list[str]:
    """Return a sentence for each reason why one of `models` lacks a score or its interval."""
    score_names: dict[tuple[str, str], list[str]] = {}
    for key, score in SCORES.items():
        estimates = (model.scores[key] for model in models)
        for cause in dict.fromkeys(
            ("value" if isnan(estimate.value) else "interval", estimate.withheld_reason)
            for estimate in estimates
            if estimate.withheld_reason
        ):
            score_names.setdefault(cause, []).append(score.words)
    return [
        f"No {subject} for {' or '.join(names)}, as {reason}."
        for (subject, reason), names in score_names.items()
    ]


def _score_words(standings: Standings) -> str:
    score = SCORES[standings.question.score]
    if not score.at_cut_off:
        return score.words
    return f"{score.words} for {standings.event_words} at cut-off {standings.question.cut_off:g}"


def _simplest(standings: Standings, leaders: list[Standing], others_are_worse: bool) -> str:
    group = "these"
    if others_are_worse:
        group = f"the leading {len(leaders) if len(leaders) > 2 else 'two'}"
    sized = [model for model in leaders if not isnan(model.size)]
    unsized = [model for model in leaders if model not in sized]
    if len(sized) < 2:
        return (
            f"Which of {group} is simplest is not known: there is no size for {_listed(unsized)}."
        )
    least = min(model.size for model in sized)
    simplest = [model for model in sized if model.size == least]
    verb = "is the simplest" if len(simplest) == 1 else "are the simplest"
    aside = f" (there is no size for {_listed(unsized)})" if unsized else ""
    size = count_words(least, "fitted number") + " each" * (len(simplest) > 1)
    prices = "".join(_price(standings, model, len(simplest) > 1) for model in simplest)
    return f"Of {group}, {_listed(simplest)} {verb}, with {size}{aside}.{prices}"


def _price(standings: Standings, model: Standing, by_name: bool) -> str:
    """What choosing the model may cost: a weak test lets even a poor one tie with the best."""
    gap = standings.differences.get(model.name)
    if gap is None or abs(gap.value) < _LEVEL:
        return ""
    most = max(gap.low, gap.high, key=abs)
    return (
        f" But {model.name if by_name else 'it'} scored {_gap_words(gap.value)} worse here, and "
        f"the true gap may be as large as {_gap_words(most)}."
    )


def _gap_words(gap: float) -> str:
    return (
        f"{abs(gap):.3f}"
        if abs(gap) >= 0.001
        else np.format_float_positional(abs(gap), 1, fractional=False)
    )


def _listed(models: list[Standing]) -> str:
    *first, last = (model.name for model in models)
    return f"{', '.join(first)} and {last}" if first else last
