"""What a stored model or workflow must give again. None of it depends on growing a tree."""

import pickle
from pathlib import Path

from Orange.data import Domain, Table

from orangecontrib.lrt import LogisticTreeModel
from tests.canvas import WIDGETS

HOME = Path(__file__).parent
_ORANGES_OWN = "savedWidgetGeometry", "controlAreaVisible", "__version__", "context_settings"


def model_results(model, folder):
    new = Table(str(folder / "new.tab"))
    new = new.transform(Domain(new.domain.attributes, metas=new.domain.metas))
    results = {"text": str(model).splitlines()}
    sizes = {"": model}
    if isinstance(model, LogisticTreeModel):
        sizes |= {" in full": model.pruned(1000), " of the root": model.pruned(1)}
        results["leaves"] = [str(model.apply(new, event).tolist()) for event in model.trees]
    for size, own in sizes.items():
        columns = own(new, own.Probs).T
        results[f"probabilities{size}"] = [" ".join(f"{p:.12g}" for p in ps) for ps in columns]
    return results


def feed(canvas, folder):
    """Stand in for File and Load Model, whose settings hold this machine's paths."""
    data, viewer = Table(str(folder / "training.tab")), canvas["Logistic Tree Viewer"]
    canvas["Variable Roles"].set_data(data)
    viewer.set_model(pickle.loads((folder / "classes.pkcls").read_bytes()))
    viewer.set_data(data)
    viewer.handleNewSignals()
    canvas.settle()


def settings_of(widget):
    settings = widget.settingsHandler.pack_data(widget)
    return {name: value for name, value in settings.items() if name not in _ORANGES_OWN}


def workflow_results(canvas):
    titles = [node.title for node in canvas.scheme.nodes if node.title in WIDGETS]
    sent = {title: canvas.outputs(title) for title in titles}
    roled = sent["Variable Roles"]["Data"].domain
    return {
        "settings": {title: settings_of(canvas[title]) for title in titles},
        "errors": [str(error) for title in titles for error in canvas[title].Error.active],
        "roles": [f"{own!r} {own.attributes}" for own in roled.variables + roled.metas],
        "tree": repr(sent["Logistic Tree"]["Learner"]),
        "forest": repr(sent["GUIDE Forest"]["Learner"]),
        "ordinary model": str(sent["Logistic Models"]["Model"]).splitlines(),
        "compared rows": sent["Compare Classifiers"]["Selected Data"].get_column("z").tolist(),
        "viewed model": str(sent["Logistic Tree Viewer"]["Model"]).splitlines(),
        "viewed rows": len(sent["Logistic Tree Viewer"]["Selected Data"]),
        "rules": canvas["Export Model"].text.splitlines(),
    }
