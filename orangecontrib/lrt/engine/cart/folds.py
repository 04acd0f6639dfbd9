"""The grower, compiled for the folds of a CART tree."""

from ..compiled_grower import compile_grower
from ..settings import Settings

grow_compiled = compile_grower(Settings("constant", "cart", textbook=True))
