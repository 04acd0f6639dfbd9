"""Description lines such as `0 8 2 8 0 f`, which declare a product of two columns' powers."""

from collections import defaultdict
from math import isfinite

import numpy as np
from Orange.data import ContinuousVariable

from ..derived import number_label
from .description import LETTERS, Description, Entry, ProductLine
from .variables import Filled, parse_number


def compute_products(
    description: Description, columns: list[Filled]
) -> tuple[list[Filled], list[str]]:
    """Return a column for each of `description.products`, and a remark on each line skipped."""
    products: list[Filled] = []
    remarks = []
    for product_line in description.products:
        try:
            product = _compute_product(product_line, description.entries, columns)
            if any(column.variable.name == product.variable.name for column in columns + products):
                raise ValueError(f"there is a column '{product.variable.name}' already")
        except ValueError as error:
            remarks.append(
                f"{description.path.name}, line {product_line.line} declares a power or product, "
                f"and was skipped: {error}."
            )
        else:
            products.append(product)
    return products, remarks


def _compute_product(
    product_line: ProductLine, entries: list[Entry], columns: list[Filled]
) -> Filled:
    if product_line.letter not in ("n", "s", "f"):
        raise ValueError("its role must be n, s or f")
    exponents: dict[int, float] = defaultdict(float)
    for column_text, exponent_text in product_line.factors:
        exponent = parse_number(exponent_text)
        if not isfinite(exponent):
            raise ValueError(f"the power '{exponent_text}' is not a number")
        if exponent:
            exponents[_get_column_index(column_text, entries, columns)] += exponent
    if not any(exponents.values()):
        raise ValueError("its powers make it constant")

    with np.errstate(all="ignore"):  # an undefined or infinite result becomes a missing value
        values = np.prod([columns[i].values ** power for i, power in exponents.items()], axis=0)
    name = "*".join(
        columns[i].variable.name + ("" if power == 1 else f"^{number_label(power)}")
        for i, power in exponents.items()
    )
    variable = ContinuousVariable(name)
    variable.attributes["role"] = LETTERS[product_line.letter].role
    return Filled(variable, np.where(np.isfinite(values), values, np.nan))


def _get_column_index(text: str, entries: list[Entry], columns: list[Filled]) -> int:
    number = parse_number(text)
    if number not in range(1, len(columns) + 1):
        raise ValueError(f"there is no column {text}")
    index = int(number) - 1
    if entries[index].letter == "d" or not columns[index].variable.is_continuous:
        raise ValueError(f"'{entries[index].name}' is not a numeric predictor")
    return index
