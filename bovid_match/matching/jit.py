"""How every kernel is compiled, and the checks that its arguments pass first."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numpy.typing import ArrayLike

DESCRIPTOR_BYTES = 32


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, without the GIL, and keep the machine code for later runs."""
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # neither the install folder nor the user's cache can be written
        compiled._cache = _QuickCache(function)
    return cast(Function, compiled)


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Numba's own first imports all that compiling needs, which is a quarter of a command's time.

    Machine code needs only the memory allocator. On a miss, the compiler does those imports itself.
    These names are private to numba, which is why pyproject.toml bounds its version.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        try:
            if loaded := self._load_overload(signature, context):
                return loaded
        except Exception:  # unpickling an emptied or damaged file can raise nearly anything
            with suppress(OSError):
                self.flush()
        _announce()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # a full disk, or a damaged index that could not be cleared
            self._save_overload(signature, compiled)


@cache
def _announce() -> None:
    logging.getLogger(__name__).info("Compiling for this processor; later runs will start faster.")


def frozen(array: ArrayLike, dtype: type) -> np.ndarray:
    """A contiguous read-only view. Numba compiles a kernel again for every other kind of array."""
    view = np.require(array, dtype, ["C", "A"]).view(np.ndarray)
    view.flags.writeable = False
    return view


def checked_descriptors(array: ArrayLike, name: str, dimensions: int = 2) -> np.ndarray:
    array = np.asarray(array)
    if array.dtype != np.uint8 or array.ndim != dimensions or array.shape[-1] != DESCRIPTOR_BYTES:
        raise ValueError(f"{name} must be uint8 rows of 32 bytes, not {array.dtype} {array.shape}")
    return frozen(array, np.uint8)


def checked_matches(points_a: ArrayLike, points_b: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Two float32 (n, 2) arrays whose rows correspond."""
    with np.errstate(over="ignore"):  # too large for float32 is just far outside the image
        a, b = frozen(points_a, np.float32), frozen(points_b, np.float32)
    if a.size == b.size == 0:
        return a.reshape(0, 2), b.reshape(0, 2)
    if a.shape != b.shape or a.shape[1:] != (2,):
        raise ValueError(f"points must be two arrays of shape (n, 2), not {a.shape} and {b.shape}")
    return a, b
