"""Checks on users' arguments. Every message names the argument and what is allowed."""

import math
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np

from evobit._types import Bits


def integer(name: str, value: object, low: int = 0, high: int | None = None) -> int:
    allowed = f"of at least {low}" if high is None else f"from {low} to {high:,}"
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be an integer {allowed}, not {value!r}")
    if int(value) < low or (high is not None and int(value) > high):
        raise ValueError(f"{name} must be an integer {allowed}, not {value}")
    return int(value)


def number(name: str, value: object, low: float = 0, high: float = 1) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number from {low} to {high}, not {value!r}")
    if not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number from {low} to {high}, not {value}")
    return float(value)


def choice(name: str, value: object, allowed: Collection[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")
    return value


def bits(name: str, value: object, shape: str, ndims: Collection[int]) -> Bits:
    """`value` as a C-ordered array of 0s and 1s. `shape` describes it in messages."""
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} must have shape {shape}; its rows differ in length") from None
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold the numbers 0 and 1, not values of type {array.dtype}")
    if array.ndim not in ndims:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    if not array.flags.c_contiguous:
        require_memory(name, 3 * array.size)
    if array.dtype == bool:
        array = array.view(np.uint8)
    if array.size and not (array.dtype == np.uint8 and array.max() <= 1):
        wrong = (array != 0) & (array != 1)
        if wrong.any():
            place = np.unravel_index(wrong.argmax(), array.shape)
            where = ", ".join(map(str, place))
            raise ValueError(
                f"{name} must hold only 0 and 1, but {name}[{where}] is {array[place]}"
            )
    return np.ascontiguousarray(array, np.uint8)


def require_memory(what: str, *factors: int) -> None:
    """Refuse a request of `prod(factors)` bytes now, rather than be killed halfway through it."""
    needed = math.prod(factors)
    if needed > 2**28:
        import psutil

        if needed > (free := psutil.virtual_memory().available):
            raise NotEnoughMemory(
                f"{what} would take {needed / 1e9:,.1f} GB of memory; {free / 1e9:.1f} GB is free"
            )


class NotEnoughMemory(MemoryError, ValueError):
    """A request too large for this machine: both a lack of memory and a bad argument."""
