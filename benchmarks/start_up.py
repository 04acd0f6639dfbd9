"""`python -m benchmarks.start_up`: what the add-on adds to the start of Orange."""

import pickle
import subprocess
import sys
import tempfile
import time
from compileall import compile_dir
from importlib.resources import files
from pathlib import Path
from statistics import median

RUNS = 5


def discover(cache_file: Path) -> None:
    """As the canvas does: Orange's own widgets first, and each with its signals' types."""
    import AnyQt.QtWebEngineWidgets  # noqa: F401  (must precede the QApplication)
    from AnyQt.QtWidgets import QApplication
    from Orange.canvas.config import Config
    from orangecanvas.registry import WidgetRegistry
    from orangecanvas.scheme.link import resolve_types

    application = QApplication(["orange", "-platform", "offscreen"])
    cache = pickle.loads(cache_file.read_bytes()) if cache_file.exists() else None
    registry = WidgetRegistry()
    discovery = Config.widget_discovery(registry, cached_descriptions=cache)
    points = list(Config.widgets_entry_points())
    for project in "Orange3", "Orange3-LRT":
        wall, cpu = time.perf_counter(), time.process_time()
        discovery.run([point for point in points if point.dist.name == project])
        signals = [own for widget in registry.widgets() for own in widget.inputs + widget.outputs]
        resolve_types({name for signal in signals for name in signal.types})
        print(time.perf_counter() - wall, time.process_time() - cpu)
    assert registry.widgets("Logistic Trees")
    cache_file.write_bytes(pickle.dumps(discovery.cached_descriptions))
    application.quit()


def main() -> None:
    compile_dir(str(files("orangecontrib.lrt")), quiet=1)  # as pip does
    cold, warm = [], []
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "benchmarks.start_up", Path(folder, "registry")]
            for runs in cold, warm:
                runs.append([float(taken) for taken in subprocess.check_output(command).split()])
    print("| Registry cache | Orange's widgets | The add-on | The add-on, CPU |\n|---|---|---|---|")
    for name, runs in {"Cold": cold, "Warm": warm}.items():
        orange, _, ours, cpu = map(median, zip(*runs, strict=True))
        print(f"| {name} | {orange:.2f} s | {ours:.3f} s | {cpu:.3f} s |")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        discover(Path(sys.argv[1]))
    else:
        main()
