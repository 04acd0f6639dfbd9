"""Collects the imports and the parts of `runtime` that generated code refers to."""

import ast
import inspect
import math
from functools import cache

from .runtime import cells, scoring, steps, terms, times

_MODULES = terms, cells, times, steps, scoring


def link_runtime(code: str) -> tuple[list[str], list[str]]:
    """Return the import statements and the definitions that `code` needs, transitively."""
    definitions, module_by_name = _parse_runtime()
    used: set[str] = set()
    pending = [code]
    while pending:
        nodes = ast.walk(ast.parse(pending.pop()))
        names = {node.id for node in nodes if isinstance(node, ast.Name)}
        pending += [definitions[name] for name in (names & definitions.keys()) - used]
        used |= names
    imported: dict[str, list[str]] = {}
    for name in sorted(used & module_by_name.keys()):
        imported.setdefault(module_by_name[name], []).append(name)
    imports = [f"import {name}" for name in imported.pop("", [])]
    imports += [f"from {key} import {', '.join(imported[key])}" for key in sorted(imported)]
    return imports, [source for name, source in definitions.items() if name in used]


@cache
def _parse_runtime() -> tuple[dict[str, str], dict[str, str]]:
    """Return the source of each definition, and the module of each importable name.

    The module is "" for a name that is itself a module.
    """
    definitions = {}
    module_by_name = {name: "math" for name in dir(math) if not name.startswith("_")}
    for module in _MODULES:
        source = inspect.getsource(module)
        lines = source.splitlines()
        for node in ast.parse(source).body:
            segment = "\n".join(lines[node.lineno - 1 : node.end_lineno])
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                definitions[node.name] = segment
            elif isinstance(node, ast.Assign):
                definitions[ast.unparse(node.targets[0])] = segment
            elif isinstance(node, ast.Import):
                module_by_name |= {alias.name: "" for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                module_by_name |= {alias.name: str(node.module) for alias in node.names}
    return definitions, module_by_name
