"""Reading a GUIDE description with its data, beside Orange's CSV reader on the same rows."""

import csv
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from Orange.data import Table

import orangecontrib.lrt.guide_files.reader  # noqa: F401

from .timing import timed

ROWS, NUMERIC, CATEGORICAL, RUNS = 100_000, 15, 5, 3
FORMS = {
    "commas": {},
    "spaces, quoted text": {"sep": " ", "quoting": csv.QUOTE_NONNUMERIC},
}


def seconds(path: Path) -> float:
    return median(timed(lambda: Table(str(path)), time.process_time)[0] for _ in range(RUNS))


def main() -> None:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {f"n{at}": rng.normal(50, 10, ROWS).round(at % 7) for at in range(NUMERIC)}
        | {f"c{at}": rng.choice(["oak", "ash", "elm", "fir"], ROWS) for at in range(CATEGORICAL)}
    )
    frame = frame.mask(rng.random(frame.shape) < 0.05)
    columns = [f"{at} {name} {name[0]}" for at, name in enumerate(frame, 1)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data.dsc").write_text("\n".join(["data.txt", "NA", "2", *columns]), "utf-8")
        frame.to_csv(folder / "data.csv", index=False, na_rep="NA")
        oranges = seconds(folder / "data.csv")
        print(f"{ROWS:,} rows, {frame.shape[1]} columns. Orange's CSV reader: {oranges:.2f} s")
        for form, options in FORMS.items():
            frame.to_csv(folder / "data.txt", index=False, na_rep="NA", **options)
            ours = seconds(folder / "data.dsc")
            print(f"{form}: {ours:.2f} s, {ours / oranges:.2f} of that")


if __name__ == "__main__":
    main()
