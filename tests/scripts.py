"""Runs exported scripts on CSV files, from the command line and as imported modules."""

import csv
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from Orange.data import Domain, Table

BARE_PYTHON = [sys.executable, "-I", "-S"]  # no site-packages, so neither Orange nor NumPy


def write_csv(frame, path):
    frame.to_csv(path, index=False, lineterminator="\n")
    return path


def load_csv(path, target="y"):
    """Read `path` as the File widget does, with the column `target` as the target."""
    data = Table(str(path))
    features = [variable for variable in data.domain.attributes if variable.name != target]
    return data.transform(Domain(features, data.domain[target], data.domain.metas))


def run_script(code, path):
    script_path = path.with_name("model.py")
    script_path.write_text(code, "utf-8")
    command = [*BARE_PYTHON, "-X", "utf8", script_path, path]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def import_script(code):
    namespace = {"__name__": "exported"}
    exec(code, namespace)
    return namespace


def score_rows(code, path, as_text=True):
    """Return the probabilities from `predict_proba`, of shape (row_count, class_count).

    Without `as_text`, the cells have the types that pandas guesses.
    """
    predict_proba = import_script(code)["predict_proba"]
    options = {"dtype": str, "keep_default_na": False} if as_text else {}
    rows = pd.read_csv(path, **options).to_dict("records")
    return np.array([list(predict_proba(row).values()) for row in rows])


def assert_script_scores(model, path, expected, text_only=False):
    code = model.to_python()
    result = run_script(code, path)
    assert result.returncode == 0, result.stderr
    _header, *rows = csv.reader(io.StringIO(result.stdout))
    printed = np.array([row[-expected.shape[1] :] for row in rows], float)
    np.testing.assert_allclose(printed, expected, rtol=0, atol=1e-8)
    for as_text in [True] if text_only else [True, False]:
        np.testing.assert_allclose(score_rows(code, path, as_text), expected, rtol=0, atol=1e-8)


def assert_script_refuses(model, path, message):
    code = model.to_python()
    result = run_script(code, path)
    assert result.returncode == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr
    with pytest.raises(ValueError, match=message):
        score_rows(code, path)
