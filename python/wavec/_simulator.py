"""Runs kernels on the CPU."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, SupportsIndex

from . import _native
from ._compiler import Source, _read


@dataclass(frozen=True)
class Local:
    """An argument that points to this many bytes of LDS."""

    size: int


@dataclass(frozen=True)
class Statistics:
    """Totals over all the waves of a launch. Cycles come from a simple model."""

    instructions: int
    cycles: int


def _three(size: SupportsIndex | Sequence[int]) -> list[SupportsIndex]:
    sizes: list[SupportsIndex] = list(size) if isinstance(size, Sequence) else [size]
    if not 1 <= len(sizes) <= 3:
        raise ValueError("a launch has one to three dimensions")
    return sizes + [1] * (3 - len(sizes))


def _argument(index: int, argument: Any) -> bytes | int | memoryview:
    """A value's bytes, a size in LDS, or a buffer."""
    if argument is None:
        return bytes(8)
    if isinstance(argument, Local):
        return argument.size
    try:
        view = memoryview(argument)
    except TypeError:
        kind = type(argument).__name__
        advice = "pass an array, or a scalar with a size such as numpy.int32(7)"
        raise TypeError(f"argument {index} is {kind}: {advice}") from None
    if isinstance(argument, bytes) or view.ndim == 0:
        return view.tobytes()
    if not view.c_contiguous:
        raise ValueError(f"argument {index} is not contiguous")
    return view.cast("B") if view.nbytes else memoryview(b"")


def _refuse_overlap(args: Sequence[Any]) -> None:
    """Each buffer is copied on its own, so a write through one would not show in another."""
    arrays = [arg for arg in args if hasattr(arg, "__array_interface__") and arg.ndim and arg.size]
    spans = sorted((array.__array_interface__["data"][0], array.nbytes) for array in arrays)
    if any(start + size > after for (start, size), (after, _) in pairwise(spans)):
        raise ValueError("two arguments share memory, which the simulator cannot model")


def run(
    code: Source,
    kernel: str,
    args: Sequence[object] = (),
    *,
    groups: SupportsIndex | Sequence[int] = 1,
    group_size: SupportsIndex | Sequence[int],
    dynamic_lds: int = 0,
    strict: bool = True,
    step_limit: int = 100_000_000,
) -> Statistics:
    """Runs a kernel of a code object in the simulator.

    An array is a buffer in global memory, and is updated in place. A numpy scalar or `bytes` is
    passed by value, `None` is a null pointer, and `Local` is LDS. With `strict`, what hardware may
    punish is a fault: a missing wait, a hazard, a use of undefined bits. After a fault, or
    `step_limit` instructions, it raises `SimulationError` and leaves the arrays as they were.
    """
    arguments = [_argument(index, argument) for index, argument in enumerate(args)]
    _refuse_overlap(args)
    launch = {
        "kernel": kernel,
        "groups": _three(groups),
        "group_size": _three(group_size),
        "dynamic_lds": dynamic_lds,
        "args": [(it.tobytes(),) if isinstance(it, memoryview) else it for it in arguments],
        "strict": strict,
        "step_limit": step_limit,
    }
    results, instructions, cycles = _native.run(_read(code)[1], launch)
    changed = [
        (index, view, result)
        for index, (view, result) in enumerate(zip(arguments, results))
        if isinstance(view, memoryview) and view != result
    ]
    for index, view, _ in changed:
        if view.readonly:
            raise _native.SimulationError(f"the kernel wrote to read-only argument {index}")
    for _, view, result in changed:
        view[:] = result
    return Statistics(instructions, cycles)
