"""The chapter's two data sets, from the folder that the reader names."""

from pathlib import Path

import numpy as np
from Orange.data import ContinuousVariable, Domain, Table

from benchmarks import datasets
from orangecontrib.lrt.guide_files.reader import GuideReader

# GUIDE's example has more predictors than the chapter, and fits some that the chapter only splits.
_NOT_IN_CHAPTER = "OCCTYP", "MAKED", "MODELD"
_CLEARANCES = "HH", "KB"  # the first and the last
_SPLIT_ONLY = "OCCAGE", "OCCHT", "OCCWT", "CURBWT"
_HINT = "Run `make chapter DATA=folder`. docs/chapter.md says where to get the data."


def require_files(folder: Path) -> None:
    if not folder.is_dir():
        raise ValueError(f"There is no folder {folder}.\n{_HINT}")
    if not (folder / "blowdown.csv").is_file():
        raise ValueError(f"{folder} has no blowdown.csv.\n{_HINT}")
    if not (_has_crash_csv(folder) or (folder / "withest.dsc").is_file()):
        raise ValueError(
            f"{folder} has neither withest.dsc, nor crash.csv with crash-roles.csv.\n{_HINT}"
        )


def blowdown(folder: Path) -> Table:
    frame = datasets.read(folder / "blowdown.csv")
    if absent := [name for name in "DLSY" if name not in frame]:
        raise ValueError(f"blowdown.csv has no column {', '.join(absent)}.\n{_HINT}")
    if list(frame[list("DLS")].select_dtypes("number")) != ["D", "L"]:
        raise ValueError(f"In blowdown.csv, D and L must be numbers, and S the species.\n{_HINT}")
    return datasets.to_table(frame[list("DLSY")])


def crash(folder: Path) -> Table:
    """With the chapter's predictors and roles."""
    if _has_crash_csv(folder):
        return datasets.to_table(*datasets.crash(folder))
    data = GuideReader(str(folder / "withest.dsc")).read()
    first, last = map(data.domain.index, _CLEARANCES)
    features = data.domain.attributes[:first] + data.domain.attributes[last + 1 :]
    kept = [variable for variable in features if variable.name not in _NOT_IN_CHAPTER]
    return splitting_only(data.transform(Domain(kept, data.domain.class_var)), *_SPLIT_ONLY)


def splitting_only(data: Table, *names: str) -> Table:
    features = [variable.copy() for variable in data.domain.attributes]
    domain = Domain(features, data.domain.class_var)
    for name in names:
        domain[name].attributes["role"] = "split"
    return Table.from_numpy(domain, data.X, data.Y)


def with_guides_forest(data: Table, path: Path) -> Table | None:
    """With the GUIDE program's fitted values as the pilot, where the folder has them."""
    if not path.is_file():
        return None
    pilot = ContinuousVariable("forest")
    pilot.attributes["role"] = "pilot"
    return data[~np.isnan(data.Y)].add_column(pilot, datasets.read(path)["p"].to_numpy())


def _has_crash_csv(folder: Path) -> bool:
    return all((folder / name).is_file() for name in ("crash.csv", "crash-roles.csv"))
