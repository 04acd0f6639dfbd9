"""python -m chapter [DATA] [--output FOLDER]"""

import os
import shutil
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from AnyQt.QtWidgets import QApplication

from benchmarks.datasets import DATA

from .data import require_files
from .report import Report

OUTPUT = Path(__file__).resolve().parents[1] / "build" / "chapter"


def rebuild(folder: Path, output: Path) -> Path:
    """A run that fails leaves the former output as it was."""
    require_files(folder)
    parts = ["# Loh's chapter, rebuilt"]
    with TemporaryDirectory() as scratch:
        for heading, *paragraphs in Report(folder, Path(scratch)).sections():
            print(heading, flush=True)
            parts += f"## {heading}", *paragraphs
        Path(scratch, "chapter.md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")
        output.mkdir(parents=True, exist_ok=True)
        for path in Path(scratch).iterdir():
            shutil.copyfile(path, output / path.name)
    return output / "chapter.md"


def main(arguments: list[str]) -> None:
    parser = ArgumentParser(description="Rebuild the tables and figures of Loh's chapter.")
    parser.add_argument("data", type=Path, nargs="?", default=DATA / "chapter")
    parser.add_argument("--output", type=Path, default=OUTPUT)
    options = parser.parse_args(arguments)
    if sys.platform == "linux":  # elsewhere there is a screen, and off it Qt may find no fonts
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    _application = QApplication.instance() or QApplication([])
    try:
        print(f"Written: {rebuild(options.data.resolve(), options.output)}")
    except (ValueError, OSError) as problem:
        sys.exit(str(problem))


if __name__ == "__main__":
    main(sys.argv[1:])
