"""Scripts that a released version exported still run."""

from pathlib import Path

from tests.orange.test_missing_codes import CHOICES, QUICK, raw
from tests.scripts import import_script
from tests.tables import fit
from tests.trips import with_roles


def test_refit_script_from_first_release():
    code = Path(__file__).with_name("refit-0.1.0.txt").read_text("utf-8")
    expected = fit(with_roles(raw(), CHOICES), **QUICK).pruned(4)
    assert str(import_script(code)["refit"](raw())) == str(expected)
