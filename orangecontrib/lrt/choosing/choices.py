"""The choices for all variables of a table, and how a workflow stores them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ..derived import Codes
from ..roles import Facts, declared_period, declared_role, is_expanded_count
from .profiles import CODE_PART, Profile
from .references import read_reference
from .suggestions import GROUP_SUGGESTION, rank_group_candidate
from .variable_choice import (
    SAMPLING_ROLE_NAMES,
    SINGLE_VARIABLE_ROLES,
    Choice,
    Row,
    as_suggested,
    get_sampling_role_error,
    obstacle,
    with_role,
)

Stored = dict[str, dict[str, Any]]  # by variable name, in literals that a workflow can hold


def stored_codes(stored: Stored) -> dict[str, Codes]:
    return {name: tuple(saved["codes"]) for name, saved in stored.items() if saved.get("codes")}


class Sheet:
    """A table's variables with the stored choices applied. An edit gives new stored choices.

    Choices for absent variables, and those that do not suit this data, stay stored and unused.
    `training_facts` holds, by name, the facts that differ from those of the profiles.
    """

    def __init__(
        self,
        profiles: list[Profile],
        stored: Mapping[str, dict[str, Any]],
        training_facts: Mapping[str, Facts] | None = None,
    ) -> None:
        self.profiles, self._stored = profiles, dict(stored)
        self.unsuited: dict[str, str] = {}  # the obstacle, by name
        self.mislabelled: list[str] = []  # variables with an invalid role, period or reference
        rows: dict[str, Row] = {}
        for profile in profiles:
            if not profile.source or _yields(rows[profile.source], profile.part):
                name = profile.variable.name
                rows[name] = self._row(profile, (training_facts or {}).get(name, profile.facts))
        for role in SINGLE_VARIABLE_ROLES:
            self._leave_to_last_chosen(rows, role)
        assigned = frozenset(row.choice.role for row in rows.values()) & set(SAMPLING_ROLE_NAMES)
        self.rows = [row._replace(assigned_roles=assigned) for row in rows.values()]

    def with_role(self, role: str) -> list[Row]:
        return [row for row in self.rows if row.choice.role == role]

    def edited(self, rows: Iterable[Row], change: Callable[[Row], Choice]) -> Stored:
        """The stored choices after changing those of the rows that can take the change."""
        stored = dict(self._stored)
        for row in rows:
            choice = change(row)
            if obstacle(row, choice):
                continue
            if choice.role in SINGLE_VARIABLE_ROLES:
                for rival in self.rows:
                    if stored.get(rival.name, {}).get("role") == choice.role:
                        del stored[rival.name]
                        if choice.role != "target" and rival.choice.role == choice.role:
                            stored[rival.name] = _serialize_choice(rival, _drop_role(rival))
            stored.pop(row.name, None)
            if choice != row.given or (choice.role in SINGLE_VARIABLE_ROLES and self._shares(row)):
                stored[row.name] = _serialize_choice(row, choice)
        return stored

    def reset(self, rows: Iterable[Row]) -> Stored:
        names = {row.name for row in rows}
        return {name: saved for name, saved in self._stored.items() if name not in names}

    def _shares(self, row: Row) -> bool:
        """Whether the input gives another variable the same role."""
        return sum(other.given.role == row.given.role for other in self.rows) > 1

    def _row(self, profile: Profile, training_facts: Facts) -> Row:
        given = self._given(profile)
        row = Row(profile, given, given, training_facts)
        if (saved := self._stored.get(row.name)) is None:
            return row
        choice = Choice(**{"reference": given.reference, **saved})
        if (
            choice.reference not in (None, given.reference)
            and choice.reference not in profile.levels
        ):
            self.unsuited[row.name] = f"it has no category '{choice.reference}' for a reference"
            choice = choice._replace(reference=given.reference)
        choice = choice._replace(parts=tuple(choice.parts), codes=tuple(choice.codes))
        if profile.variable.is_discrete:  # another file's codes may be read as categories
            choice = choice._replace(categories=False)
        elif choice.role == "target":  # and the other way round
            choice = choice._replace(categories=True)
        if problem := obstacle(row, choice):
            if choice.role in SAMPLING_ROLE_NAMES:
                # The label stays, so a learner refuses the column and never fits it as a predictor.
                if not get_sampling_role_error(profile, choice.role):
                    self.unsuited[row.name] = problem
                return row._replace(choice=Choice(choice.role))
            self.unsuited[row.name] = problem
            # The codes outlast a role that fails, or they would be fitted as numbers.
            choice = given._replace(codes=choice.codes, reference=choice.reference)
            return row if obstacle(row, choice) else row._replace(choice=choice)
        return row._replace(choice=choice)

    def _given(self, profile: Profile) -> Choice:
        role = period = reference = None
        try:
            reference = read_reference(profile)
        except ValueError:
            self.mislabelled.append(profile.variable.name)
        if profile.place == "target":
            return Choice("target", reference=reference)
        # Apply Domain fills this column of ones with the counts of another table.
        if is_expanded_count(profile.variable) and (profile.low < 1 or profile.high > 1):
            return Choice("count")
        try:
            role = declared_role(profile.variable)
        except ValueError:
            self.mislabelled.append(profile.variable.name)
        try:
            period = declared_period(profile.variable)
        except ValueError:
            self.mislabelled.append(profile.variable.name)
        role_name = role.value if role else "cyclic" if period else "auto"
        return Choice(role_name, period, reference=reference)

    def _leave_to_last_chosen(self, rows: dict[str, Row], role: str) -> None:
        holders = {name: row for name, row in rows.items() if row.choice.role == role}
        chosen = [
            name
            for name in self._stored
            if name in holders and self._stored[name].get("role") == role
        ]
        for name, row in holders.items():
            if chosen and name != chosen[-1]:
                rows[name] = row._replace(choice=_drop_role(row))


def _drop_role(row: Row) -> Choice:
    """Return the choice for a variable whose role another takes."""
    # A former count, weight or group would mislead as a predictor.
    role = "auto" if row.choice.role == "target" else "ignore"
    codes = () if row.profile.variable.is_string else row.choice.codes
    return Choice(role, codes=codes, reference=row.choice.reference)


def _serialize_choice(row: Row, choice: Choice) -> dict[str, Any]:
    """Return `choice` in literals. Without the key `reference`, the input's label applies."""
    saved = choice._asdict() | {"parts": list(choice.parts), "codes": list(choice.codes)}
    if choice.reference == row.given.reference:
        del saved["reference"]
    return saved


def _yields(source: Row, part: str) -> bool:
    if part == CODE_PART:  # those of a target would give it away
        return bool(source.choice.codes) and source.place == "feature"
    return part in source.choice.parts


def apply_suggestions(sheet: Sheet, rows: Iterable[Row]) -> Stored:
    """Return the stored choices with the suggestions of `rows`, which make at most one group."""
    rows = [row for row in rows if row.suggestion]
    candidates = [row.profile for row in rows if row.suggestion is GROUP_SUGGESTION]
    group = min(candidates, key=rank_group_candidate, default=None)

    def get_choice(row: Row) -> Choice:
        is_other_candidate = row.suggestion is GROUP_SUGGESTION and row.profile is not group
        return with_role(row, "ignore") if is_other_candidate else as_suggested(row)

    return sheet.edited(rows, get_choice)
