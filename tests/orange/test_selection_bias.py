"""The sixth lab's lesson holds in other samples than the bundled one."""

from benchmarks.selection_bias import first_splits


def test_cart_takes_the_noise_and_the_default_takes_the_signal():
    assert first_splits("CART", 12)["Town"] >= 10
    assert first_splits("Default", 12)["Smoker"] >= 10


def test_on_noise_alone_only_the_default_is_fair():
    assert first_splits("Textbook", 5, without="Smoker") == {"Town": 5}
    assert set(first_splits("Default", 15, without="Smoker")) == {"Sex", "Age", "Town"}
