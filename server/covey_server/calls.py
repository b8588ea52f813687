"""The life of one call: its turn, its deadline, its status, and the record of it.

Calls start in the quick lane. One that is large, or turns out to be slow, runs in the slow lane
instead, so it never holds up the small ones for long.
"""

from collections.abc import Callable, Iterable
from logging import ERROR, INFO, WARNING
from threading import Lock
from time import perf_counter, thread_time
from typing import Any

import grpc
from grpc import StatusCode

from covey_core.answer import Answer
from covey_core.errors import RequestError
from covey_server.lanes import Lane, LaneFullError
from covey_server.logs import describe_bug, log
from covey_server.metrics import Metrics
from covey_server.settings import Settings
from covey_server.status import RefusalError, as_refusal, status_of

# Each thread may hold one request, so their number bounds the memory that requests take.
THREADS = 24
SLOW_PLACES, SLOW_QUEUE = 2, 10
_LARGE_BYTES = 1 << 20
_QUICK_CPU_SECONDS = 0.02
_NO_DEADLINE = 1e9  # gRPC reports the lack of a deadline as centuries.


def overloaded() -> RefusalError:
    message = "The server is overloaded. Try again later, or add replicas."
    return RefusalError(StatusCode.RESOURCE_EXHAUSTED, message, "OVERLOADED")


class Call:
    """What a method knows about its call, and notes for the metrics."""

    __slots__ = (
        "_context",
        "_deadline",
        "_lane",
        "_quick_until",
        "_slow_lane",
        "answer",
        "index",
        "queued",
        "stages",
    )

    def __init__(self, context: grpc.ServicerContext, deadline: float, slow_lane: Lane) -> None:
        self._context, self._deadline, self._slow_lane = context, deadline, slow_lane
        self._lane: Lane | None = None
        self._quick_until = 0.0
        self.queued = 0.0
        self.index = ""
        self.answer: Answer | None = None
        self.stages: dict[str, float] = {}

    def checkpoint(self) -> None:
        """Stop if nobody waits for the answer, and make way if the work has proved slow."""
        self._check_wanted()
        if self._lane is not self._slow_lane and thread_time() > self._quick_until:
            self.make_way()

    def make_way(self) -> None:
        if self._lane is not self._slow_lane:
            self.leave()
            self.enter(self._slow_lane)

    def enter(self, lane: Lane) -> None:
        start = perf_counter()
        try:
            lane.enter(self._check_wanted)
        except LaneFullError:
            raise overloaded() from None
        finally:
            self.queued += perf_counter() - start
        self._lane, self._quick_until = lane, thread_time() + _QUICK_CPU_SECONDS

    def leave(self) -> None:
        if self._lane:
            self._lane.leave()
            self._lane = None

    def _check_wanted(self) -> None:
        remaining = self._deadline - perf_counter()
        if remaining > 0 and self._context.is_active():
            return
        # A caller cancels at its deadline, which it reaches a moment before we do.
        if remaining < 0.005:
            message = "The deadline passed. Allow more time, or ask for less."
            raise RefusalError(StatusCode.DEADLINE_EXCEEDED, message, "DEADLINE_EXCEEDED")
        raise RefusalError(StatusCode.CANCELLED, "The caller cancelled.", "CANCELLED")


Method = Callable[[bytes, Call], bytes]


class Runner:
    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self._settings, self._metrics = settings, metrics
        self._quick_lane = Lane(1, THREADS)
        self._slow_lane = Lane(SLOW_PLACES, SLOW_QUEUE)
        self._metrics_lock = Lock()

    def run(
        self, rpc: str, method: Method, arrival: float, data: bytes, context: grpc.ServicerContext
    ) -> bytes:
        now, allowed = perf_counter(), context.time_remaining()
        has_deadline = allowed < _NO_DEADLINE
        deadline = now + allowed if has_deadline else arrival + self._settings.default_deadline
        call = Call(context, deadline, self._slow_lane)
        call.queued = now - arrival
        try:
            call.enter(self._slow_lane if len(data) > _LARGE_BYTES else self._quick_lane)
            response = method(data, call)
        except Exception as error:
            bug = None if isinstance(error, RequestError) else describe_bug(error)
            self.record_refusal(rpc, as_refusal(error), perf_counter() - arrival, context, bug)
            context.abort_with_status(status_of(as_refusal(error)))
        finally:
            call.leave()
            self._measure(rpc, call, len(data))
        self._count(rpc, "OK", seconds := perf_counter() - arrival)
        if self._settings.log_calls:
            _log_call(INFO, rpc, "OK", seconds, context, index=call.index, bytes=len(data))
        return response

    def record_refusal(
        self,
        rpc: str,
        refusal: RefusalError,
        seconds: float,
        context: grpc.ServicerContext,
        bug: str | None = None,
    ) -> None:
        code = refusal.code.name
        self._count(rpc, code, seconds)
        if bug:
            _log_call(ERROR, rpc, code, seconds, context, reason=refusal.reason, traceback=bug)
        elif refusal.reason != "OVERLOADED" or self._settings.log_calls:
            _log_call(WARNING, rpc, code, seconds, context, reason=refusal.reason)

    def _count(self, rpc: str, code: str, seconds: float) -> None:
        with self._metrics_lock:
            self._metrics.requests.add((rpc, code))
            self._metrics.duration.observe((rpc, code), seconds)

    def _measure(self, rpc: str, call: Call, request_bytes: int) -> None:
        metrics, by_rpc, by_index = self._metrics, (rpc,), (call.index,)
        with self._metrics_lock:
            metrics.queueing.observe(by_rpc, call.queued)
            metrics.request_bytes.observe(by_rpc, request_bytes)
            for stage, seconds in call.stages.items():
                metrics.stages.observe((rpc, stage), seconds)
            if (answer := call.answer) and (ids := answer.assignments.size):
                metrics.request_ids.observe(by_rpc, ids)
                metrics.ids.add(by_index, ids)
                metrics.unknown_ids.add(by_index, answer.unknown.size)
                metrics.unclustered_ids.add(by_index, answer.unclustered.size)


def _log_call(
    level: int, rpc: str, code: str, seconds: float, context: grpc.ServicerContext, **fields: Any
) -> None:
    fields |= _caller_ids(context.invocation_metadata())
    log(level, "call", f"{rpc}: {code}", rpc=rpc, code=code, seconds=round(seconds, 6), **fields)


def _caller_ids(metadata: Iterable[tuple[str, str | bytes]]) -> dict[str, str]:
    ids = {}
    for key, value in metadata:
        if key == "x-request-id":
            ids["request_id"] = str(value)[:128]
        elif key == "traceparent":  # W3C Trace Context: version-trace-parent-flags.
            ids["trace_id"] = str(value)[3:35]
    return ids
