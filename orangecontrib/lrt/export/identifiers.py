"""Finds the variables whose levels may name individuals, which no export may list."""

from collections.abc import Mapping
from dataclasses import dataclass

from Orange.data import Variable

from ..engine.tree import Tree
from ..lineage import iterate_sources
from ..portable import PortableModel
from ..roles import (
    IDENTIFIER_REASON,
    MIN_IDENTIFIER_LEVELS,
    MIN_LEVEL_CASES,
    MOST_LEVELS,
    Role,
    label,
    predictors,
)
from .transformations import get_step_name


@dataclass(frozen=True)
class Identifiers:
    """`names` are those of the identifiers and their sources.

    `public_levels` are the levels of the predictors and the target, which the tree itself shows.
    """

    names: frozenset[str] = frozenset()
    public_levels: frozenset[str] = frozenset()

    def is_related(self, variable: Variable) -> bool:
        """Return whether `variable` is an identifier, a source of one, or derived from either."""
        return any(source.name in self.names for source in iterate_sources(variable))

    def has_private_levels(self, variable: Variable) -> bool:
        if not variable.is_discrete or get_step_name(variable.compute_value) == "Discretizer":
            return False
        return self.is_related(variable) and not self.public_levels.issuperset(variable.values)


def collect_identifiers(
    model: PortableModel, left_out: Mapping[str, str], trees: Mapping[str, Tree]
) -> Identifiers:
    """Return the identifiers of `model`, whose fit left out `left_out`, a reason by name."""
    domain, original_domain = model.domain, model.original_domain
    row_count = next(iter(trees.values())).nodes[1].n
    merged_names = set(model.merged_identifiers.values())

    def is_identifier(variable: Variable) -> bool:
        role = label(variable, "role")
        if role == Role.GROUP.value or left_out.get(variable.name) == IDENTIFIER_REASON:
            return True
        if not variable.is_discrete:
            return False
        if variable.name in model.identifiers or variable.name in merged_names:
            return True
        # The fit may not have seen a source's column, so the mean rows per level decide.
        level_count = len(variable.values)
        has_rare_levels = (
            level_count >= MIN_IDENTIFIER_LEVELS and row_count < MIN_LEVEL_CASES * level_count
        )
        return role == Role.IGNORE.value or has_rare_levels or level_count > MOST_LEVELS

    variables = [*domain.variables, *original_domain.variables, *original_domain.metas]
    identifiers = filter(is_identifier, iterate_sources(*variables))
    public = [variable for variable in predictors(domain) if variable.name not in left_out]
    public = [variable for variable in [*public, domain.class_var] if variable.is_discrete]
    return Identifiers(
        frozenset(variable.name for variable in iterate_sources(*identifiers)),
        frozenset(level for variable in public for level in variable.values),
    )
