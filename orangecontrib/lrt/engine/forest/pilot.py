"""Step 1: the pilot estimate p̃, which is the fitted values of a forest."""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np
from numpy.random import SeedSequence
from numpy.typing import NDArray

from ..cases import Cases
from ..columns import Floats
from ..folds import NOTHING, HeldOut, deal
from ..sample import Sample, get_design, thin_sample
from ..threads import once, run_all
from .bins import Binned, bin_cases
from .bootstrap import MAX_CASES, make_bootstrap
from .grower import Grower

TREES, TEXTBOOK_TREES = 100, 500
GROUPS = 10  # the forest is grown in so many tasks, and a fold's own forest is one of them
SAMPLE = 20_000  # a tree draws so many cases, where the table has more rows
# Up to so many rows, a group is grown when a tree asks for it. Its compiled work then runs beside
# interpreted trees, such as a multiple model's folds, two of which would queue for the interpreter.
LATE_UP_TO = 100_000


def pilot_estimates(
    cases: Cases, sample: Sample, held_out: list[HeldOut], textbook: bool, seed: SeedSequence,
    deal_seed: SeedSequence, n_jobs: int | None, advance: Callable[[float], None],
) -> list[Callable[[], Floats]]:  # fmt: skip
    """p̃ for the main tree, then for each fold from trees that never saw its held-out cases.

    Each group of the main forest leaves out a tenth of the cases, so ten folds that were dealt
    with `deal_seed` need no others.
    """
    if textbook:
        main = [NOTHING] * GROUPS
    else:
        main = held_out if len(held_out) == GROUPS else deal(sample, GROUPS, deal_seed)
    groups = main if main is held_out else main + held_out
    trees = (TEXTBOOK_TREES if textbook else TREES) // GROUPS
    tick = partial(advance, 1 / (len(groups) * trees))
    binned = bin_cases(cases, n_jobs, partial(advance, 0.0))

    # As in the forest model, the classes' mean weights multiply the trees' average.
    classes = sample.y.astype(np.int64)
    class_weights, _ = get_design(sample).factor_class_weights(classes, 2)

    def grow_group(without: HeldOut, seed: SeedSequence) -> NDArray:
        training = without.taken_from(sample)
        training = training._replace(w=training.w / class_weights[classes])
        fitted = fitted_values(binned, training, trees, seed, tick)
        return fitted.astype(np.float32)  # all the groups' values are held at once

    seeds = seed.spawn(len(groups))
    fitted = [once(partial(grow_group, *own)) for own in zip(groups, seeds, strict=True)]
    if main is not held_out or len(sample.y) > LATE_UP_TO:
        run_all(fitted, n_jobs)

    def mean(own: list[Callable[[], NDArray]]) -> Floats:
        # Backwards, as other threads take the folds from the first.
        total = reduce(np.add, (group() for group in own[::-1]), np.zeros(len(sample.y)))
        if class_weights[0] == class_weights[1]:
            return total / len(own)
        # Half a tree at even odds keeps a unanimous average from escaping the weights.
        prior = 0.25 / trees
        events, others = total + prior, len(own) - total + prior
        return events / (events + others * (class_weights[0] / class_weights[1]))

    of_folds = fitted[len(groups) - len(held_out) :]
    return [partial(mean, fitted[: len(main)]), *(partial(mean, [own]) for own in of_folds)]


def fitted_values(
    binned: Binned, sample: Sample, trees: int, seed: SeedSequence, tick: Callable[[], None]
) -> Floats:
    """The mean of unpruned trees on bootstrap samples of the cases. `tick` hears of each tree.

    Every row is predicted, whatever its weight.
    """
    row_count = np.count_nonzero(sample.w)
    if row_count > SAMPLE and len(sample.groups):  # drawing fewer groups could leave none
        sample = thin_sample(sample, SAMPLE / row_count, np.random.default_rng(seed))
    bootstrap = make_bootstrap(get_design(sample), SAMPLE if row_count > SAMPLE else MAX_CASES)
    grower = Grower(*binned, bootstrap, 2)
    sums = np.zeros(len(sample.y))
    for batch in grower.batches(sample.y.astype(np.int64), trees, seed):
        grower.add(batch, batch.shares[:, 1].copy(), sums)
        for _ in batch.seeds:
            tick()
    return sums / trees
