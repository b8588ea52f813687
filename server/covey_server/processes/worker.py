"""One worker process: loads, warms up, answers on one event loop, and drains when told to."""

import asyncio
import gc
import os
import signal
import sys
import time
from collections.abc import Callable
from logging import ERROR, INFO, WARNING
from math import inf
from threading import Thread
from typing import Any, NoReturn

import uvloop

from covey_core import warm_up
from covey_core.errors import CoveyError
from covey_core.kernels.jit import announce_compiling
from covey_server.admission.gate import Gate
from covey_server.admission.room import SWEEP_SECONDS
from covey_server.indexes.catalog import Catalog
from covey_server.logs import configure_logs, describe_bug, log
from covey_server.processes.assignment import Assignment
from covey_server.rpc.service import Service
from covey_server.rpc.warming import warm_up_formats
from covey_server.transports.grpc_port import GrpcPort

# A small call takes the interpreter's lock dozens of times. Beside a large call that is busy in
# Python, it would wait the default 5 ms each time.
_SWITCH_INTERVAL = 0.0002
_FLUSH_SECONDS = 1.0
_COMPILING = "Compiling kernels for this machine. Later starts will be quick."
_COMPILING_LATE = "A kernel is being compiled while calls are served."


def run(job: Assignment) -> NoReturn:
    configure_logs(job.settings.log_format)
    job.metrics.claim(job.slot)
    catalog = Catalog(job.settings.indexes, job.report)
    try:
        with announce_compiling(lambda: log(INFO, "compiling", _COMPILING)):
            catalog.load(job.fallbacks)
            if not catalog.any_available:
                warm_up(None)
            warm_up_formats()
    except CoveyError as error:
        job.report(str(error))
        os._exit(1)
    sys.setswitchinterval(_SWITCH_INTERVAL)
    with announce_compiling(lambda: log(WARNING, "compiling_late", _COMPILING_LATE)):
        _exit_after(lambda: uvloop.new_event_loop().run_until_complete(_serve(job, catalog)))


def _exit_after(duty: Callable[[], None], code: int = 0) -> NoReturn:
    """A worker never lives on without one of its duties, nor waits for abandoned calls' threads."""
    try:
        duty()
    except BaseException as error:
        log(ERROR, "bug", "A worker cannot go on.", traceback=describe_bug(error))
        code = 1
    os._exit(code)


async def _serve(job: Assignment, catalog: Catalog) -> None:
    settings, stop = job.settings, asyncio.Event()
    gate = Gate(settings, job.metrics, Service(catalog, settings.allow_browse).methods())
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    ports: list[Any] = []
    if job.http_address:  # It opens first, as gRPC's health speaks for both.
        from covey_server.transports.http_port import HttpPort  # aiohttp is slow to import.

        ports.append(http_port := HttpPort(gate, job.http_address))
        await http_port.listen()
    gc.collect()
    gc.freeze()  # Or each full collection would walk numba's objects for 50 ms.
    ports.append(grpc_port := GrpcPort(gate, job.address))

    async def keep_house(seconds: float, until: Callable[[], bool] = lambda: False) -> None:
        end = time.monotonic() + seconds
        while not until() and time.monotonic() < end:
            job.pulse.value = True
            grpc_port.set_health(catalog.all_available and not gate.is_draining)
            gate.room.sweep()
            grpc_port.room.sweep()
            await asyncio.sleep(SWEEP_SECONDS)

    for duty in (catalog.follow, grpc_port.server.watch):
        Thread(target=_exit_after, args=[duty, 1], daemon=True).start()
    # The supervisor never writes, so its pipe is readable only once it has died.
    await keep_house(inf, until=lambda: stop.is_set() or job.supervisor.poll())
    gate.is_draining = True
    await keep_house(max(settings.drain_delay, SWEEP_SECONDS))
    for port in ports:
        await port.stop_accepting()
    await keep_house(settings.drain_timeout, until=lambda: not gate.room.calls)
    gate.room.clear()
    closing = [asyncio.create_task(port.close()) for port in ports]
    await asyncio.wait(closing, timeout=_FLUSH_SECONDS)
