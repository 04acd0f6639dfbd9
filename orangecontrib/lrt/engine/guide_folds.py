"""The grower, compiled for the folds of a GUIDE tree with simple or constant node models."""

from .compiled_grower import compile_grower
from .settings import Settings

grow_compiled = compile_grower(Settings())
