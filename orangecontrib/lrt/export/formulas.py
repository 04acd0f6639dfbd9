"""Translates an expression from the Formula widget, if the standard library evaluates it alike."""

import ast
from typing import Any

_FUNCTIONS = {
    *("abs", "all", "any", "bool", "divmod", "float", "int", "len", "max", "min", "round"),
    *("sorted", "sum", "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "ceil"),
    *("copysign", "cos", "cosh", "degrees", "e", "erf", "erfc", "exp", "expm1", "fabs", "floor"),
    *("fmod", "fsum", "gamma", "hypot", "inf", "isclose", "isfinite", "isinf", "isnan", "lgamma"),
    *("log", "log10", "log1p", "log2", "nan", "pi", "pow", "radians", "sin", "sinh", "sqrt"),
    *("tan", "tanh", "tau", "trunc"),
}
_TEXT_METHODS = {
    *("capitalize", "casefold", "count", "endswith", "find", "isalpha", "isdigit", "join"),
    *("lower", "lstrip", "partition", "replace", "rfind", "rsplit", "rstrip", "split"),
    *("startswith", "strip", "title", "upper"),
}
_ARITHMETIC_NODES = (
    *(ast.BinOp, ast.UnaryOp, ast.operator, ast.unaryop),
    *(ast.Call, ast.Name, ast.Load, ast.Constant),
)
_OTHER_NODES = (
    *(ast.BoolOp, ast.Compare, ast.IfExp, ast.boolop, ast.cmpop),
    *(ast.Attribute, ast.Subscript, ast.Slice, ast.List, ast.Tuple, ast.Set, ast.Dict),
)


def format_lambda(step: Any) -> str | None:
    """Return the source of a lambda of `step.args` for a `FeatureFunc`, or None if there is none.

    Only listed syntax and names pass, so the expression can do nothing but compute a value.
    """
    if step.use_values or not step.args:
        return None
    arguments = [name for name, _ in step.args]
    # Orange passes a time as a `Value`, which differs from a float in comparisons and as text.
    has_time = any(variable.is_time for _, variable in step.args)
    allowed_nodes = _ARITHMETIC_NODES if has_time else _ARITHMETIC_NODES + _OTHER_NODES
    allowed_names = {*arguments, *step.extra_env, *_FUNCTIONS, *([] if has_time else ["str"])}
    expression = ast.parse(step.expression.strip(), mode="eval").body
    names = set()
    for node in ast.walk(expression):
        if not isinstance(node, allowed_nodes):
            return None
        if isinstance(node, ast.Attribute) and node.attr not in _TEXT_METHODS:
            return None
        if isinstance(node, ast.Constant) and has_time and isinstance(node.value, str):
            return None
        if isinstance(node, ast.Name):
            names.add(node.id)
    if not names <= allowed_names:
        return None
    constants = sorted(names.intersection(step.extra_env).difference(arguments))
    parameters = arguments + [f"{name}={step.extra_env[name]!r}" for name in constants]
    return f"lambda {', '.join(parameters)}: {ast.unparse(expression)}"
