"""The user's list of models, and which of them is selected."""

from collections.abc import Iterable
from itertools import count
from typing import Any, NamedTuple

from .terms import Term, Terms, as_terms, from_plain, to_plain


class Entry(NamedTuple):
    name: str
    terms: Terms


class ModelList:
    """Never empty, and no two names are the same."""

    def __init__(self, saved: dict[str, Any]) -> None:
        self.entries = [Entry(name, from_plain(terms)) for name, terms in saved.get("models", ())]
        self.at: int = saved.get("selected", 0)
        if not self.entries:
            self.append(())

    @property
    def selected(self) -> Entry:
        return self.entries[self.at]

    def saved(self) -> dict[str, Any]:
        """As literals, which a workflow opens without a security question."""
        models = [[entry.name, to_plain(entry.terms)] for entry in self.entries]
        return {"models": models, "selected": self.at}

    def append(self, terms: Terms, name: str = "") -> None:
        numbered = (f"Model {number}" for number in count(len(self.entries) + 1))
        self.at = len(self.entries)
        self.entries.append(Entry(self._free(_variants(name) if name else numbered), terms))

    def remove(self) -> None:
        del self.entries[self.at]
        self.at = min(self.at, len(self.entries) - 1)
        if not self.entries:
            self.append(())

    def rename(self, at: int, name: str) -> None:
        entry, name = self.entries[at], " ".join(name.split())
        if name and name != entry.name:
            self.entries[at] = Entry(self._free(_variants(name)), entry.terms)

    def add_terms(self, terms: Terms) -> None:
        self.entries[self.at] = Entry(self.selected.name, as_terms(self.selected.terms + terms))

    def remove_terms(self, terms: Iterable[Term]) -> None:
        gone = set(terms)
        kept = tuple(term for term in self.selected.terms if term not in gone)
        self.entries[self.at] = Entry(self.selected.name, kept)

    def _free(self, names: Iterable[str]) -> str:
        taken = {entry.name for entry in self.entries}
        return next(name for name in names if name not in taken)


def _variants(name: str) -> Iterable[str]:
    return (name if number == 1 else f"{name} ({number})" for number in count(1))
