"""Every kind of learner, set to fit quickly. One that is added here meets the rest of Orange in
tests/widgets/test_rest_of_orange.py, and awkward data in tests/orange/test_awkward_data.py."""

from functools import partial

from orangecontrib.lrt import GuideForestLearner, LogisticTreeLearner

_tree = partial(LogisticTreeLearner, folds=2, n_jobs=1)

LEARNERS = {
    "simple": _tree,
    "multiple": partial(_tree, "multiple"),
    "stepwise": partial(_tree, "stepwise"),
    "lotus": partial(_tree, method="lotus"),
    "mob": partial(_tree, method="mob"),
    "cart": partial(_tree, method="cart"),
    "forest": partial(GuideForestLearner, n_trees=30, n_jobs=1),
}
