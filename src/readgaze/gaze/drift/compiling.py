"""Numba, set up once for the kernels of this package."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba

# Infinities and NaN keep their meaning, which plain `fastmath=True` would not promise.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz"}, "nogil": True}
INNER: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, "forceinline": True}


def part[F: Callable[..., Any]](function: F) -> F:
    """A function that only kernels call. It counts no references, so it must not make or return an array."""
    return cast(F, numba.njit(**OPTIONS, **INNER)(function))


def kernel[F: Callable[..., Any]](function: F) -> F:
    """A function that Python calls. It is compiled once and kept on disk."""
    # Numba would notice a change to the kernel's own file only. It names the cache after the function.
    sources = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
    function.__qualname__ += f"_{zlib.crc32(sources):08x}"
    try:
        return cast(F, numba.njit(cache=True, **OPTIONS)(function))
    except RuntimeError:  # no folder can be written, so each process compiles anew
        return cast(F, numba.njit(**OPTIONS)(function))
