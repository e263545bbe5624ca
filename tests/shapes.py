"""Checks the shapes and dtypes in the package's annotations, on every call that the tests make.

jaxtyping's import hook decorates each function. Only annotations with arrays are looked at, so
other functions cost nothing and a jitted one is checked once, when it is traced. Whether an array
is NumPy's or JAX's is left to mypy.
"""

import contextlib
import functools
import inspect
import sys
from collections.abc import Mapping, Sequence
from types import UnionType
from typing import Any, Union, get_args, get_origin

import jaxtyping
from jaxtyping import AbstractArray, AnnotationError, jaxtyped

faults: dict[str, str] = {}
"""Each wrong annotation since this was last cleared, with the shapes of one call."""
_MOST_ITEMS = 8


def check_package(name):
    """Check the functions of a package that is imported after this."""
    # The hook's own decorator would slow every function, the readers' small ones too.
    jaxtyping.jaxtyped = lambda **_: checked
    jaxtyping.install_import_hook(name, None)


def checked(function):
    """`function`, noting in `faults` each call that its annotations do not describe."""
    if not inspect.isfunction(function):
        return function
    hints = _array_hints(function.__annotations__, function.__globals__)
    if not hints:
        return function
    signature = inspect.signature(function)
    place = f"{function.__module__}.{function.__qualname__}"
    for name, own in signature.parameters.items():
        if own.kind in (own.VAR_POSITIONAL, own.VAR_KEYWORD):
            hints.pop(name, None)

    @functools.wraps(function)
    def checking(*args, **kwargs):
        result = function(*args, **kwargs)
        # A test may pass what it likes.
        if not sys._getframe(1).f_globals.get("__name__", "").startswith("tests."):
            _check(place, hints, signature.bind(*args, **kwargs).arguments | {"return": result})
        return result

    return checking


def _check(place, hints, values):
    with jaxtyped("context"):  # A named axis has one size throughout.
        wrong = [n for n, hint in hints.items() if n in values and not _fits(values[n], hint)]
    for name in wrong:
        seen = ", ".join(f"{own}={_shown(values[own])}" for own in hints if own in values)
        faults[f"{place}: {name}"] = f"is not {hints[name]}; {seen}".replace("jaxtyping.", "")


def _array_hints(annotations, names):
    hints = {}
    for name, hint in annotations.items():
        with contextlib.suppress(NameError, TypeError, AttributeError):  # Meant for mypy alone.
            hint = getattr(hint, "__forward_arg__", hint)
            hint = eval(hint, names) if isinstance(hint, str) else hint
            if _has_array(hint):
                hints[name] = hint
    return hints


def _is_array(hint):
    return isinstance(hint, type) and issubclass(hint, AbstractArray)


def _has_array(hint):
    return _is_array(hint) or bool(_fields(hint)) or any(map(_has_array, get_args(hint)))


def _fields(hint):
    """The arrays of a `NamedTuple`."""
    is_named = isinstance(hint, type) and issubclass(hint, tuple) and hasattr(hint, "_fields")
    return _named_fields(hint) if is_named else {}


@functools.cache
def _named_fields(kind):
    return _array_hints(kind.__annotations__, vars(sys.modules[kind.__module__]))


def _last_axes(hint, value):
    """`vmap` and `shard_map` add and remove the leading axes of a whole tuple's arrays."""
    if not _is_array(hint) or hint.index_variadic is not None or not hasattr(value, "shape"):
        return hint
    axes = hint.dim_str.split()
    return hint.dtype[Any, " ".join(["...", *axes[max(len(axes) - len(value.shape), 0) :]])]


@functools.cache
def _of_any_library(hint):
    return hint.dtype[Any, hint.dim_str]


def _fits(value, hint):
    origin, parts = get_origin(hint), get_args(hint)
    if _is_array(hint) and hasattr(value, "shape") and hasattr(value, "dtype"):
        try:
            return isinstance(value, _of_any_library(hint))
        except AnnotationError:  # An expression in axes that this call does not name.
            return True
    if _fields(hint) and isinstance(value, hint):
        fields = {n: _last_axes(own, getattr(value, n)) for n, own in _fields(hint).items()}
        _check(f"{hint.__module__}.{hint.__name__}", fields, value._asdict())
    elif origin in (Union, UnionType):
        arrays = [part for part in parts if _has_array(part)]
        others = tuple(part for part in parts if isinstance(part, type) and part not in arrays)
        return any(_fits(value, part) for part in arrays) or isinstance(value, others)
    elif origin is tuple and ... not in parts and isinstance(value, tuple):
        return all(map(_fits, value, parts))
    elif origin in (tuple, list, Sequence, dict, Mapping) and isinstance(value, origin):
        is_mapping = isinstance(value, Mapping)
        items = list(value.values() if is_mapping else value)[:_MOST_ITEMS]
        return all(_fits_alone(item, parts[is_mapping]) for item in items)
    return True


def _fits_alone(value, hint):
    """The arrays of a list, such as one for each language, may differ in size."""
    with jaxtyped("context"):
        return _fits(value, hint)


def _shown(value):
    if hasattr(value, "shape") and hasattr(value, "dtype"):
        return f"{value.dtype}{list(value.shape)}"
    if type(value) in (tuple, list):
        return f"({', '.join(map(_shown, value[:_MOST_ITEMS]))})"
    return type(value).__name__
