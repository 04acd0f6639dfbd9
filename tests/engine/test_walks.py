from itertools import combinations

import numpy as np
import pytest

from orangecontrib.lrt.engine.search import walks


def splits(steps, groups):
    """The values on the left at each candidate step, by the step's place."""
    left, found = set(), {}
    for place, step in enumerate(steps.tolist()):
        left ^= {step if step >= 0 else ~step}
        if step >= 0:
            found[place] = frozenset(at for at, group in enumerate(groups) if group in left)
    return found


def either_side(sets, size):
    everything = frozenset(range(size))
    return {
        frozenset([frozenset(own), everything - set(own)]) for own in sets if 0 < len(own) < size
    }


@pytest.mark.parametrize("known", range(1, 7))
@pytest.mark.parametrize("has_missing", [False, True])
def test_each_walk_passes_every_split_of_its_form(known, has_missing):
    size = known + has_missing
    cuts = [set(range(end)) for end in range(known + 1)]
    arcs = [{(start + at) % known for at in own} for start in range(known) for own in cuts]
    for form, expected in (walks.CUTS, cuts), (walks.SECTORS, arcs):
        walked = splits(walks.plan(form, known, has_missing), range(size)).values()
        expected = expected + [own | {known} for own in expected if has_missing]
        assert either_side(walked, size) == either_side(expected, size)
    subsets = [own for count in range(size) for own in combinations(range(size), count)]
    walked = splits(walks.plan(walks.SUBSETS, size, False), range(size)).values()
    assert either_side(walked, size) == either_side(subsets, size)


@pytest.mark.parametrize("form", [walks.CUTS, walks.SECTORS, walks.SUBSETS])
def test_a_condensed_walk_passes_just_the_wanted_splits(form):
    rng = np.random.default_rng(form)
    for _ in range(100):
        known, has_missing = int(rng.integers(2, 10)), form != walks.SUBSETS and rng.random() < 0.5
        size = known + has_missing
        groups = rng.permutation(np.append(np.arange(size), rng.integers(size, size=3)))
        steps = walks.plan(form, known, has_missing)
        walk, _ = walks.admit(steps, groups, np.ones(len(groups)), 1.0)
        walk.wanted[rng.random(len(steps)) < rng.random()] = False
        before = {at: own for at, own in splits(steps, groups).items() if walk.wanted[at]}
        shorter, joined, places = walks.condense(walk.groups, walk.wanted, groups)
        after = splits(shorter, joined)
        assert set(after.values()) == set(before.values())
        assert all(own == before[places[at]] for at, own in after.items())
        if form == walks.CUTS and not has_missing:
            assert joined.max() == len(shorter) == len(before)
