"""The package layout and the help pages, which need code; the rest is in pyproject.toml."""

from pathlib import Path
from runpy import run_path

from setuptools import find_namespace_packages, setup
from setuptools.command.build_py import build_py

PROJECT = Path(__file__).resolve().parent
DATA_FOLDERS = {"orangecontrib.lrt.icons": "icons", "orangecontrib.lrt.tutorials": "tutorials"}


class BuildWithHelp(build_py):
    def run(self) -> None:
        super().run()
        build_help = run_path(str(PROJECT / "docs" / "build_help.py"))["build"]
        build_help(PROJECT if self.editable_mode else Path(self.build_lib))


CODE = find_namespace_packages(include=["orangecontrib.lrt*"], exclude=["*.help.html*"])

setup(
    packages=[*CODE, *DATA_FOLDERS],
    package_dir=DATA_FOLDERS,
    package_data={"": ["*.svg", "*.ows", "*.tab", "*.md"]},
    cmdclass={"build_py": BuildWithHelp},
)
