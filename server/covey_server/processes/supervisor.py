"""Starts the workers, replaces those that die or stand still, and stops them in good order.

It loads neither kernels nor indexes, so nothing that kills a worker can reach it.
"""

import multiprocessing
import os
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack
from ctypes import c_bool
from importlib.metadata import version
from logging import ERROR, INFO
from math import inf
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from multiprocessing.sharedctypes import RawValue

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily, Metric

from covey_core.errors import CoveyError
from covey_server.indexes.ledger import Ledger
from covey_server.logs import configure_logs, log
from covey_server.metrics.calls import Metrics
from covey_server.metrics.monitor import monitor
from covey_server.ports import SHARES_PORTS, Address, reserve
from covey_server.processes.assignment import Assignment
from covey_server.security import check_exposure
from covey_server.settings import Settings

_WORKER_ENVIRONMENT = {
    # There is a worker for each processor, so more threads would only compete.
    "OPENBLAS_NUM_THREADS": "1",
    # gRPC's own messages are not JSON, and it writes one for each failed handshake.
    "GRPC_VERBOSITY": "NONE",
    # glibc would hand a large call's arrays back to the system, for the next to fault them in
    # again. Let it keep up to 64 MiB, in two pools rather than one for each thread.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
    "MALLOC_ARENA_MAX": "2",
}
_FIRST_RESTART_DELAY, _MAX_RESTART_DELAY = 0.5, 10.0
_TICK_SECONDS = 0.1
# A worker whose event loop stands still for so many ticks counts as not listening, or is killed.
# We count ticks and not seconds, so that pausing the whole server condemns no worker.
_DEAF_TICKS, _WEDGED_TICKS = 30, 150
_EXIT_SECONDS = 2  # For a worker to exit after it has drained.


def serve(settings: Settings) -> None:
    """Serve until SIGTERM or SIGINT. Raises `CoveyError` if the server cannot start."""
    configure_logs(settings.log_format)
    address = Address.resolve(settings.host, settings.port)
    check_exposure(address, settings.security, settings.allow_unprotected)
    os.environ.update(_WORKER_ENVIRONMENT | os.environ)
    with ExitStack() as stack:
        address, http_address = stack.enter_context(reserve(address, "--port")), None
        if settings.http_port is not None:
            wanted = address._replace(port=settings.http_port)
            http_address = stack.enter_context(reserve(wanted, "--http-port"))
        supervisor, metrics_url = _Supervisor(settings, address, http_address), None
        if settings.metrics_port is not None:
            wanted = Address.resolve(settings.metrics_host or settings.host, settings.metrics_port)
            bound = stack.enter_context(monitor(wanted, supervisor, supervisor.is_ready))
            metrics_url = f"http://{bound}/metrics"
        stack.callback(supervisor.stop_workers)
        supervisor.run(metrics_url)


class _Slot:
    """The place of one worker, which is empty while its successor is awaited."""

    process: BaseProcess | None = None
    pipe: Connection
    silent_ticks = inf
    """Infinite until the worker listens."""
    delay = due = 0.0

    def __init__(self, number: int) -> None:
        self.number, self.pulse = number, RawValue(c_bool)

    def vacate(self) -> None:
        # A worker that failed before it could listen will probably do so again, so back off.
        longer = min(2 * self.delay + _FIRST_RESTART_DELAY, _MAX_RESTART_DELAY)
        self.delay = longer if self.silent_ticks == inf else 0
        self.due = time.monotonic() + self.delay
        self.process, self.silent_ticks, self.pulse.value = None, inf, False


class _Supervisor:
    def __init__(self, settings: Settings, address: Address, http_address: Address | None) -> None:
        self._settings, self._address, self._http_address = settings, address, http_address
        self._slots = [_Slot(n) for n in range(settings.workers if SHARES_PORTS else 1)]
        self._metrics = Metrics(len(self._slots), list(settings.indexes))
        self._ledger, self._restarts, self._serving = Ledger(settings.indexes), 0, False

    def run(self, metrics_url: str | None) -> None:
        stop_signals: list[int] = []
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda received, _: stop_signals.append(received))
        while not stop_signals:
            # The first worker goes alone, so that kernels are compiled and faults reported once.
            for slot in self._slots if self._serving or self._listening() else self._slots[:1]:
                if slot.process:
                    self._watch(slot, slot.process)
                elif time.monotonic() >= slot.due:
                    self._fill(slot)
            if not self._serving and self._listening() == len(self._slots):
                self._announce(metrics_url)
            time.sleep(_TICK_SECONDS)
        log(INFO, "draining", "Finishing the calls in progress.")

    def stop_workers(self) -> None:
        patience = self._settings.drain_delay + self._settings.drain_timeout + _EXIT_SECONDS
        deadline, self._serving = time.monotonic() + patience * self._serving, False
        processes = [slot.process for slot in self._slots if slot.process]
        for process in processes:
            process.terminate()
        for process in processes:
            process.join(max(deadline - time.monotonic(), 0))
            process.kill()
            process.join()

    def is_ready(self) -> bool:
        return self._serving and self._listening() > 0 and self._ledger.all_available

    def collect(self) -> Iterator[Metric]:
        build = {"version": version("covey")}
        yield InfoMetricFamily("covey_build", "The server's version.", build)
        yield GaugeMetricFamily("covey_workers", "Workers that are listening.", self._listening())
        yield CounterMetricFamily("covey_worker_restarts", "Workers that died.", self._restarts)
        yield from self._ledger.collect()
        yield from (metric.export() for metric in self._metrics.all())

    def _listening(self) -> int:
        return sum(slot.silent_ticks < _DEAF_TICKS for slot in self._slots)

    def _announce(self, metrics_url: str | None) -> None:
        self._serving, scheme = True, "https" if self._settings.security.cert else "http"
        http_url = self._http_address and f"{scheme}://{self._http_address}"
        fields = {"address": str(self._address), "http": http_url, "metrics": metrics_url}
        log(INFO, "serving", f"Serving on {self._address}.", **fields, workers=len(self._slots))

    def _fill(self, slot: _Slot) -> None:
        fallbacks = self._ledger.fallbacks() if self._serving else None
        common = self._settings, self._address, self._http_address, self._metrics, fallbacks
        # Ctrl-C reaches the whole process group, but only we should stop the workers. A child
        # inherits an ignored signal, so ignore it while this one starts.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            slot.pipe, theirs = multiprocessing.Pipe()
            job = Assignment(*common, slot.number, slot.pulse, theirs)
            slot.process = multiprocessing.get_context("spawn").Process(target=_work, args=[job])
            with theirs:
                slot.process.start()
        except OSError as error:
            self._note_failure(f"Cannot start a worker: {error.strerror}.")
            slot.vacate()
        finally:
            signal.signal(signal.SIGINT, handler)

    def _watch(self, slot: _Slot, process: BaseProcess) -> None:
        slot.silent_ticks, slot.pulse.value = 0 if slot.pulse else slot.silent_ticks + 1, False
        if slot.silent_ticks == _WEDGED_TICKS:
            message = "A worker has stopped answering and will be killed."
            log(ERROR, "worker_stuck", message, worker_pid=process.pid)
            process.kill()
        try:
            while slot.pipe.poll():
                if isinstance(report := slot.pipe.recv(), str):
                    self._note_failure(report)
                else:
                    self._ledger.note(report)
        except EOFError, OSError:
            process.join()
            slot.vacate()
            self._note_death(process.pid, process.exitcode or 0)

    def _note_failure(self, problem: str) -> None:
        if not self._serving:
            raise CoveyError(problem)
        log(ERROR, "worker_failed", problem)

    def _note_death(self, pid: int | None, code: int) -> None:
        cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        if not self._serving:
            raise CoveyError(f"A worker died while starting ({cause}).")
        self._restarts += 1
        log(ERROR, "worker_died", f"A worker died ({cause}) and will be replaced.", worker_pid=pid)


def _work(job: Assignment) -> None:
    from covey_server.processes.worker import run  # Only workers pay for numba.

    run(job)
