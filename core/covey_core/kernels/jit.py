"""The decorators that compile and cache every kernel."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, SupportsInt, cast

import numpy as np
from numba.core import event
from numba.extending import register_jitable

from covey_core.kernels.compiling import Kernel, Part


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` at its first call, and cache it if a folder is writable."""
    return cast(Function, Kernel(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a helper of kernels that neither allocates nor returns an array.

    It is compiled without reference counting, whose atomic operations would outweigh its work.
    """
    return cast(Function, Part(function, forceinline=True, _nrt=False))


def formula[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark plain arithmetic that kernels inline, and that Python may also apply to whole arrays."""
    return cast(Function, register_jitable(forceinline=True, error_model="numpy")(function))


class _FirstCompile(event.Listener):  # type: ignore[misc]
    def __init__(self, callback: Callable[[], None]) -> None:
        self._pending = [callback]

    def on_start(self, _: object) -> None:
        if self._pending:
            self._pending.pop()()

    def on_end(self, _: object) -> None:
        pass


@contextmanager
def announce_compiling(callback: Callable[[], None]) -> Iterator[None]:
    """Call `callback` once if a kernel is missing from the cache, as compiling takes a while."""
    with event.install_listener("numba:run_pass", _FirstCompile(callback)):
        yield


@inlined
def wide(number: SupportsInt) -> int:
    """A signed 64-bit integer. In kernels, `int` leaves an integer's type as it is."""
    return np.int64(number)  # type: ignore[return-value]
