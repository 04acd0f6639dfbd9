"""What a tree's function calls."""

# ruff: noqa: ANN001, ANN201
# mypy: allow-untyped-defs, disable-error-code="var-annotated"


def held(value, low, high, mean):
    """The value, kept within the range that the leaf saw. A missing one takes the leaf's mean."""
    if value > high:
        return high
    return value if value >= low else low if value < low else mean


def angle(value, period, scale):
    """The value within one period, rounded to 1/scale."""
    steps = value % period * scale + 2.0**52 - 2.0**52  # rounds as round() does, and NaN too
    return 0.0 if steps >= period * scale + 2.0**52 - 2.0**52 else steps / scale
