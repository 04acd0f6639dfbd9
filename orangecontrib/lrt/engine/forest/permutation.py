"""The cases of the importance test, and the permutations under which they are exchangeable."""

import numpy as np

from ..columns import Ints
from ..sampling import SamplingDesign

MAX_CASES = 50_000


def draw_cases(
    classes: Ints, design: SamplingDesign, rng: np.random.Generator
) -> tuple[Ints, list[Ints]]:
    """Return the row of each tested case, and the blocks that `permute_cases` takes.

    A large table is thinned class by class, which spares a rare one. Sampling weights thin the
    cases too, and never repeat one, which would pass for evidence.
    """
    expected = design.counts
    if design.has_sampling_weights:
        typical = [design.take(classes == code).typical_weight for code in range(classes.max() + 1)]
        expected = np.minimum(design.weights / np.take(typical, classes), design.counts)
    class_sizes = np.bincount(classes, expected)
    expected = expected * np.minimum(MAX_CASES / len(class_sizes) / class_sizes, 1)[classes]
    rows = np.arange(len(classes)).repeat((expected + rng.random(len(classes))).astype(np.int64))
    if design.groups is None:
        return rows, []

    # Only groups of one size can exchange outcomes, so each is cut to 1, 2, 3, 4, 6, 8, 12… cases.
    rows = rows[np.lexsort((rng.random(len(rows)), design.groups[rows]))]
    _, starts, sizes = np.unique(design.groups[rows], return_index=True, return_counts=True)
    dropped_bits = np.maximum(np.log2(sizes).astype(np.int64) - 1, 0)
    sizes = sizes >> dropped_bits << dropped_bits
    kept_rows, blocks = rows[:0], []
    for size in np.unique(sizes):
        indices = starts[sizes == size, None] + np.arange(size)
        blocks.append(len(kept_rows) + np.arange(indices.size).reshape(indices.shape))
        kept_rows = np.append(kept_rows, rows[indices])
    return kept_rows, blocks


def permute_cases(case_count: int, blocks: list[Ints], rng: np.random.Generator) -> Ints:
    """Return a random order of the cases, in which any groups move whole.

    Each of `blocks` holds the cases of the groups of one size, with shape (group_count, size).
    """
    if not blocks:
        return rng.permutation(case_count)
    return np.concatenate(
        [rng.permuted(rng.permutation(block), axis=1).ravel() for block in blocks]
    )
