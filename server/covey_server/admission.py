"""Decides on a call from its headers alone, so that a refusal is quick and reads no request."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Lock, local
from time import perf_counter
from typing import Any

import grpc
from grpc import StatusCode

from covey_server.calls import THREADS, Method, Runner, overloaded
from covey_server.metrics import SERVICE, Metrics
from covey_server.settings import Settings
from covey_server.status import RefusalError, status_of

_HEALTH = "/grpc.health.v1.Health/"


class _CallPool(ThreadPoolExecutor):
    """Counts its calls and times their arrival. Those that wait for a thread are still unread."""

    def __init__(self, metrics: Metrics) -> None:
        super().__init__(THREADS, "call")
        self.calls = 0
        self._metrics, self._lock, self._current = metrics, Lock(), local()

    def submit(self, work: Callable[..., Any], /, *args: Any, **_: Any) -> Future[Any]:
        self._count(1)
        return super().submit(self._run, perf_counter(), work, args)

    def take_arrival(self) -> float:
        """When this thread's call arrived. gRPC skips the handler, and so this, for a dead call."""
        arrival: float = self._current.arrival
        self._current.arrival = None
        return arrival

    def _run(self, arrival: float, work: Callable[..., Any], args: tuple[Any, ...]) -> None:
        self._current.arrival = arrival
        try:
            work(*args)
        finally:
            self._count(-1, abandoned=self._current.arrival is not None)

    def _count(self, change: int, abandoned: bool = False) -> None:
        with self._lock:
            self.calls += change
            self._metrics.in_flight.set(self.calls)
            if abandoned:
                self._metrics.abandoned.add()


class _NoPool(ThreadPoolExecutor):
    """Runs work at once, on the thread that accepts calls."""

    def __init__(self) -> None:
        super().__init__(1)
        self._done: Future[Any] = Future()
        self._done.set_result(None)

    def submit(self, work: Callable[..., Any], /, *args: Any, **_: Any) -> Future[Any]:
        work(*args)
        return self._done


class Gate(grpc.ServerInterceptor):
    def __init__(self, settings: Settings, runner: Runner, metrics: Metrics) -> None:
        self._security, self._max_calls = settings.security, settings.max_calls
        self._runner, self._pool = runner, _CallPool(metrics)
        message = "The bearer token is missing or wrong. Send 'authorization: Bearer TOKEN'."
        stranger = RefusalError(StatusCode.UNAUTHENTICATED, message, "BAD_CREDENTIALS")
        rpcs = {f"/{SERVICE.full_name}/{rpc}": rpc for rpc in SERVICE.methods_by_name}
        self._busy = {path: self._refuser(rpc, overloaded()) for path, rpc in rpcs.items()}
        self._stranger = {path: self._refuser(rpc, stranger) for path, rpc in rpcs.items()}
        self._stranger_elsewhere = self._refuser(None, stranger)

    def handler(self, rpc: str, method: Method) -> "grpc.RpcMethodHandler[bytes, bytes]":
        """Serve `method`, which takes and returns a message's bytes, from the pool for calls."""

        def handle(data: bytes, context: grpc.ServicerContext) -> bytes:
            return self._runner.run(rpc, method, self._pool.take_arrival(), data, context)

        vars(handle)["experimental_thread_pool"] = self._pool
        return grpc.unary_unary_rpc_method_handler(handle)

    def intercept_service(
        self,
        continuation: "Callable[[grpc.HandlerCallDetails], grpc.RpcMethodHandler[Any, Any] | None]",
        handler_call_details: grpc.HandlerCallDetails,
    ) -> "grpc.RpcMethodHandler[Any, Any] | None":
        path = handler_call_details.method
        if self._security.tokens and not path.startswith(_HEALTH):
            headers = dict(handler_call_details.invocation_metadata)
            if not self._security.accepts(str(headers.get("authorization", ""))):
                return self._stranger.get(path, self._stranger_elsewhere)
        if self._pool.calls >= self._max_calls and path in self._busy:
            return self._busy[path]
        return continuation(handler_call_details)

    def _refuser(self, rpc: str | None, refusal: RefusalError) -> "grpc.RpcMethodHandler[Any, Any]":
        status = status_of(refusal)

        def refuse(_: object, context: grpc.ServicerContext) -> None:
            if rpc:
                self._runner.record_refusal(rpc, refusal, 0.0, context)
            context.abort_with_status(status)

        vars(refuse)["experimental_thread_pool"] = _NoPool()
        # gRPC starts the handler of a stream without waiting for a message.
        return grpc.stream_unary_rpc_method_handler(refuse)
