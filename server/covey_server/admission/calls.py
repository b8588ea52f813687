"""One call in progress, by gRPC or HTTP: its deadline, and what there is to record about it."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from math import inf
from time import perf_counter, thread_time
from typing import Any

from covey_core.errors import CoveyError
from covey_server.status import CANCELLED, EXPIRED, Status, status_of

QUICK_SECONDS = 0.02
"""The processor time that a call may take on the event loop."""
QUICK_TEXT_BYTES = 64 << 10
"""Text is slow to read and has few checkpoints, so the loop takes no more than this."""
SMALL_BYTES = 1 << 20
"""A larger message never tries the loop."""
_HUGE_BYTES = 4 << 20
"""Memory grows with a message's size, so a larger one runs alone."""
_REMEMBERED_SECONDS = 1.0
"""So one slow call cannot keep the quick ones of its kind waiting for a thread for long."""
_DEADLINE_ROUNDING = 0.02  # gRPC rounds a timeout up when it sends it.

Method = Callable[[bytes, "Call"], bytes]
"""Takes a request's protobuf bytes and returns the response's."""


class Lane(IntEnum):
    LOOP = 0
    SHARED = 1  # For calls that take long.
    ALONE = 2  # For calls that take much memory.


class WrongLaneError(CoveyError):
    """Calls have no side effects, so one that has outgrown its lane starts again."""


@dataclass
class _Kind:
    long_until: float = 0.0


@lru_cache(1000)
def _kind_of(traits: Hashable) -> _Kind:
    return _Kind()


class Call(ABC):
    """Each transport fills in the abstract methods. Times are those of `perf_counter`."""

    task: asyncio.Task[Any]
    request = b""
    size = held = 0
    """The bytes of the request, and those that count against the worker's bound just now."""
    started = seconds = 0.0
    waiting_since = inf
    """Since when the caller has owed us its request, or the reading of its answer."""
    is_answered = _has_overrun = False
    status: Status | None = None
    """Why the call failed, or has to stop."""
    lane, index = Lane.LOOP, ""
    ids = unknown_ids = unclustered_ids = 0

    def __init__(self, rpc: str, timeout: float) -> None:
        self.rpc, self.arrival, self._kind = rpc, perf_counter(), _Kind()
        self.deadline = self.arrival + timeout
        self.stages: dict[str, float] = {}

    @abstractmethod
    def header(self, name: str) -> str: ...

    @abstractmethod
    async def read(self) -> bytes: ...

    @abstractmethod
    def hang_up(self) -> None:
        """Free an answer that the caller does not read."""

    async def waiting_for[Data](self, upload: Awaitable[Data]) -> Data:
        self.waiting_since = perf_counter()
        data = await upload
        self.waiting_since = inf
        return data

    def run(self, method: Method) -> bytes:
        self.started, self._cpu_start = perf_counter(), thread_time()
        response = method(self.request, self)
        if self.lane is not Lane.LOOP:
            self._kind.long_until = perf_counter() + _REMEMBERED_SECONDS * self._is_long()
        return response

    def check_wanted(self) -> None:
        if self.status or perf_counter() > self.deadline:
            raise (self.status or EXPIRED).error()

    def checkpoint(self) -> None:
        """Stop if nobody waits for the answer, or if the loop has had enough of this call."""
        self.check_wanted()
        if self.lane is Lane.LOOP and self._is_long():
            # A garbage collection can make any call look long, so it has a second try.
            if self._has_overrun:
                self.lane, self._kind.long_until = Lane.SHARED, perf_counter() + _REMEMBERED_SECONDS
            self._has_overrun = True
            raise WrongLaneError

    def _is_long(self) -> bool:
        seconds = perf_counter() - self.started  # This clock is quicker to read.
        # Waiting for a thread that holds the interpreter's lock takes some processor time too.
        allowed = QUICK_SECONDS + min(seconds / 10, 10 * QUICK_SECONDS)
        return seconds > allowed and thread_time() - self._cpu_start > allowed

    def classify(self, *traits: Hashable) -> None:
        """Waste no time on the loop if the last call with these traits proved long."""
        self._kind = _kind_of(traits)
        if self.started < self._kind.long_until:
            self.require(Lane.SHARED)

    def fit(self, message: bytes) -> None:
        if len(message) > SMALL_BYTES:
            self.require(Lane.ALONE if len(message) > _HUGE_BYTES else Lane.SHARED)

    def require(self, lane: Lane) -> None:
        if self.lane < lane:
            self.lane = lane
            raise WrongLaneError

    def interrupt(self) -> None:
        """Cancel the task, but only once it has started, so that it cleans up."""
        self.task.get_loop().call_soon(self.task.cancel)

    def fail(self, error: BaseException) -> Status:
        """Record why the call ends, which also stops its work on a thread."""
        if isinstance(error, asyncio.CancelledError):
            # A caller also cancels at its deadline, which looks a little later from here.
            is_late = self.deadline - perf_counter() < _DEADLINE_ROUNDING
            self.status = self.status or (EXPIRED if is_late else CANCELLED)
        else:
            self.status = status_of(error)
        return self.status
