import numpy as np
import pytest

from orangecontrib.lrt.describing.phrases import count_words, number_words, p_value_words


@pytest.mark.parametrize("kind", [float, np.float64, np.float32, np.int64])
def test_numpy_scalars_are_worded_as_pythons_numbers_are(kind):
    assert [number_words(kind(own)) for own in (-0.0, -2500, 25_000)] == ["0", "−2500", "25,000"]
    assert [count_words(kind(own), "row") for own in (1, 1200)] == ["1 row", "1,200 rows"]
    assert [p_value_words(kind(own)) for own in (0, 1)] == ["< 0.001", "1.000"]
