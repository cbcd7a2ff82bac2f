"""A digest of data and settings that is the same in every process.

A pickle's bytes would not do: they change with library versions and memory layout, and name a
function without its code.
"""

import hashlib
from collections.abc import Iterator, Mapping
from numbers import Integral
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

# Known by name: their code changes between versions, while their meaning does not.
_LIBRARIES = {"builtins", "evobit", "functools", "numpy", "pandas", "scipy", "sklearn"}


def fingerprint(value: object) -> str:
    digest = hashlib.sha256()
    for piece in _pieces(value, ()):
        digest.update(len(piece).to_bytes(8, "little") + piece)
    return digest.hexdigest()[:32]


def _pieces(value: Any, parents: tuple[int, ...]) -> Iterator[bytes]:
    if id(value) in parents:
        return
    if isinstance(value, Integral) and not isinstance(value, bool):
        yield repr(int(value)).encode()
    elif isinstance(value, np.generic):
        yield repr(value.item()).encode()
    elif value is None or isinstance(value, str | bytes | float | complex | bool | np.dtype):
        yield repr(value).encode()
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape}".encode()
        yield repr(value.tolist()).encode() if value.dtype == object else value.tobytes()
    else:
        parts = _parts(value)
        yield b"[%d" % len(parts)
        for part in parts:
            yield from _pieces(part, (*parents, id(value)))


def _parts(value: Any) -> list[object]:
    """What makes `value` what it is."""
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, Mapping):
        return [(key, value[key]) for key in sorted(value, key=str)]
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, ModuleType):
        return [value.__name__]
    if isinstance(value, MethodType):
        return [value.__self__, value.__func__]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, staticmethod | classmethod) or hasattr(value, "cache_info"):
        return [value.__wrapped__]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, FunctionType | type):
        return [value.__qualname__, *_code_of(value)]
    if hasattr(value, "get_params"):
        return [type(value), value.get_params(deep=False)]
    if hasattr(value, "columns") and hasattr(value, "items"):
        return [(name, str(cells.dtype), np.asarray(cells)) for name, cells in value.items()]
    if hasattr(value, "tocoo"):
        matrix = value.tocoo()
        return [matrix.shape, matrix.row, matrix.col, matrix.data]
    try:
        recipe = value.__reduce_ex__(4)
    except TypeError:  # a lock, an open file: nothing that shapes a result
        return [type(value)]
    return [recipe] if isinstance(recipe, str) else [type(value), *recipe[1:3]]


def _code_of(value: FunctionType | type) -> list[object]:
    if str(value.__module__).partition(".")[0] in _LIBRARIES and "<" not in value.__qualname__:
        return []
    if isinstance(value, type):
        members = vars(value).items()
        own = {k: v for k, v in members if not k.startswith(("__", "_abc_")) or callable(v)}
        return [own, value.__bases__]
    names, scope = _names(value.__code__), value.__globals__
    used = {name: scope[name] for name in names if name in scope}
    cells = [cell.cell_contents for cell in value.__closure__ or ()]
    return [value.__code__, value.__defaults__, value.__kwdefaults__, cells, used]


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(c) for c in code.co_consts if isinstance(c, CodeType)))
