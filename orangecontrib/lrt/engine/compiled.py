"""The three ways in which code is compiled: as a kernel, as a helper, and either way."""

from collections.abc import Callable
from copy import copy
from functools import partial, wraps
from inspect import isfunction
from typing import Any, TypeVar, cast

import numba
from llvmlite.binding import add_symbol
from numba.core.typing.templates import make_concrete_template
from numba.extending import lower_builtin, overload_method, register_jitable

from .kernel_cache import choose_folder, compile_with_cache, name_by_source

if numba.config.DISABLE_JIT:
    raise RuntimeError(
        "Fitting needs numba's compiler, which NUMBA_DISABLE_JIT has switched off."
        " Remove that environment variable, and start again."
    )

Function = TypeVar("Function", bound=Callable)

# Sums may be reordered, which lets them use vector instructions. NaN keeps its meaning.
_FAST = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz"}}
_AS_PYTHON = {"error_model": "numpy", "fastmath": False, "no_cfunc_wrapper": True}
_METHODS: dict[str, dict[type, Callable]] = {}  # by name, then by class
CAN_CACHE = choose_folder()


def kernel(arguments: str | tuple, variant: str = "") -> Callable[[Function], Function]:
    """A loop that is compiled on import, for these argument types alone.

    A function that is compiled for several needs a `variant` name for each.
    """
    signature = f"({arguments},)" if isinstance(arguments, str) else arguments
    options = {"nogil": True, "no_cfunc_wrapper": True, **_FAST}

    def compiled(function: Function) -> Function:
        name_by_source(function, variant)
        dispatcher = compile_with_cache(function, signature, options) if CAN_CACHE else None
        return cast(Function, _Kernel(dispatcher or numba.njit(signature, **options)(function)))

    return compiled


class _Kernel(partial):
    """Compiled code calls this by its address. numba would compile a copy into every caller."""

    def __init__(self, dispatcher: Any) -> None:
        (built,) = dispatcher.overloads.values()
        callee = copy(built.fndesc)
        address = built.library.get_pointer_to_function(callee.mangled_name)
        # numba's own name changes with each compilation, and a cached caller would miss it.
        name = callee.mangled_name = f"{dispatcher.__module__}.{dispatcher.__qualname__}"
        add_symbol(name, address)
        template = make_concrete_template(name, name, [built.signature])
        self._numba_type_ = numba.types.Function(template)

        @lower_builtin(name, *built.signature.args)
        def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return context.call_internal(builder, callee, signature, arguments)


def was_cached(own: Callable) -> bool:
    """Whether a kernel was read from numba's cache."""
    return bool(cast(_Kernel, own).func.stats.cache_hits)  # type: ignore[attr-defined]


def helper(function: Function) -> Function:
    """A part of a kernel. Unlike njit, this is not compiled again for each constant argument."""
    options = {"no_cfunc_wrapper": True, "forceinline": True}
    return cast(Function, register_jitable(**options, **_FAST)(function))


def either_way(subject: Function) -> Function:
    """A function, or a named tuple's methods: interpreted for Python, and compiled for a kernel.

    Such code leaves loops over rows to kernels, and so is quick, and gives the same, both ways.
    """
    if isfunction(subject):
        return cast(Function, register_jitable(**_AS_PYTHON)(subject))
    for name, method in vars(subject).items():
        if isfunction(method) and method.__module__ == subject.__module__:
            _offer(subject, name, method)
    return subject


def _offer(owner: Any, name: str, method: Callable) -> None:
    if name not in _METHODS:
        # numba asks only the first offer of a name, so that one answers for every class.
        @overload_method(numba.types.BaseNamedTuple, name, jit_options=_AS_PYTHON, strict=False)
        @wraps(method)
        def of_its_class(instance: Any, *_: Any) -> Callable | None:
            return _METHODS[name].get(instance.instance_class)

    _METHODS.setdefault(name, {})[owner] = method
