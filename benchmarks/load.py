"""Measure a server under load: throughput, tail latency, overload, memory and cold starts.

The load comes from this process, over loopback, as ready-made random requests. Linux only.
"""

import common  # isort: skip

import argparse
import asyncio
import itertools
import os
import re
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event

import grpc
import numpy as np
import psutil
from google.protobuf import json_format

import costly
from covey.v1 import cluster_service_pb2 as api
from covey_core import Index
from traffic import SERVICE, connect, flood, latencies, peak_rate, posting, schedule

SIZES = (100, 1000, 15_000, 100_000)
COSTS = ["Request", "MiB", "Seconds", "Peak private MB", "Slowest small call, ms", "Refused"]
Table = tuple[list[str], list[list[object]]]


@dataclass
class Server:
    address: str
    workers: list[psutil.Process]
    start_seconds: float

    def cpu_seconds(self) -> float:
        return sum(sum(worker.cpu_times()[:2]) for worker in self.workers)

    def rate_per_core(self, requests: Sequence[bytes], seconds: float) -> float:
        cpu, start = self.cpu_seconds(), time.perf_counter()
        answers = peak_rate(self.address, requests, seconds) * (time.perf_counter() - start)
        return answers / (self.cpu_seconds() - cpu)

    def private_megabytes(self) -> float:
        """Anonymous memory, so neither the index's pages nor the libraries'."""
        infos = [worker.memory_info() for worker in self.workers]
        return sum(info.rss - info.shared for info in infos) / 1e6


@contextmanager
def running(
    index: Path, *options: object, workers: int = 1, checkout: Path | None = None
) -> Iterator[Server]:
    """With a `checkout`, its server runs on our core."""
    env, others = dict(os.environ), set(psutil.Process().children(recursive=True))
    if checkout:
        paths = [checkout / "server", checkout / "cli", env.get("PYTHONPATH", "")]
        env["PYTHONPATH"] = os.pathsep.join(map(str, paths))
    started = time.perf_counter()
    with common.serving(index, "--workers", workers, *options, env=env) as address:
        seconds = time.perf_counter() - started
        for _ in range(3000):
            children = set(psutil.Process().children(recursive=True)) - others
            found = [c for c in children if any(n.status == "LISTEN" for n in c.net_connections())]
            if len(found) > workers:  # The supervisor listens too, for metrics.
                break
            time.sleep(0.1)
        yield Server(address, [c for c in found if c.ppid() != os.getpid()], seconds)


def make_requests(index: Index, hits: int) -> list[bytes]:
    """Enough different requests that their documents do not stay in the processor's cache."""
    rng = np.random.default_rng(hits)
    picks = (
        rng.choice(index.document_count, min(hits, index.document_count), replace=False)
        for _ in range(2_000_000 // max(hits, 500))
    )
    ids = (index.ids.decode(rows) for rows in picks)
    return [api.ClusterSubsetRequest(doc_ids=each, p=5).SerializeToString() for each in ids]


def percentiles(delays: Sequence[float]) -> list[str]:
    median, tail = np.percentile(delays, [50, 99])
    return [common.milliseconds(median), common.milliseconds(tail)]


def is_any_answered(calls: Sequence[grpc.Future[bytes]]) -> bool:
    errors = [call.exception() for call in calls if call.done()]
    if len(errors) == len(calls) and all(errors):
        sys.exit(f"A legal request failed: {errors[0]}")
    return not all(errors)


@dataclass
class Bench:
    index: Path
    requests: dict[int, list[bytes]]
    seconds: float
    rival: Path | None
    cases: str

    def throughput(self) -> Table:
        rows: list[list[object]] = []
        with running(self.index) as server:
            for hits, requests in self.requests.items():
                cpu, start = server.cpu_seconds(), time.perf_counter()
                rate = peak_rate(server.address, requests, self.seconds)
                cores = (server.cpu_seconds() - cpu) / (time.perf_counter() - start)
                rows.append([f"{hits:,}", f"{rate:,.0f}", f"{cores:.2f}", f"{rate / cores:,.0f}"])
        return ["Hits", "Calls a second, one worker", "Cores used", "Calls a second per core"], rows

    def rivalry(self) -> Table:
        """Our server and the `rival` checkout's, in alternating rounds."""
        rows: list[list[object]] = []
        with running(self.index, checkout=self.rival) as theirs, running(self.index) as ours:
            for hits in SIZES[:3]:
                rounds = [
                    [each.rate_per_core(self.requests[hits], 0.5) for each in (theirs, ours)]
                    for _ in range(round(self.seconds))
                ]
                rates = [f"{rate:,.0f}" for rate in np.median(rounds, axis=0)]
                gain = statistics.median(new / old for old, new in rounds)
                rows.append([f"{hits:,}", *rates, f"{gain:.2f}x"])
        return ["Hits", "Rival, calls a second per core", "This server", "Ratio"], rows

    def json(self) -> Table:
        """The same calls by both ports in turn, from ready-made bytes to the answer's bytes."""
        rows: list[list[object]] = []
        port = common.free_port()
        with (
            running(self.index, "--http-port", port) as server,
            connect(server.address) as channel,
            posting(port) as post,
        ):
            rpc = channel.unary_unary(f"{SERVICE}/ClusterSubset")
            for hits in SIZES[:2]:
                binary = self.requests[hits][: round(200 * self.seconds)]
                messages = map(api.ClusterSubsetRequest.FromString, binary)
                texts = [json_format.MessageToJson(each, indent=None).encode() for each in messages]
                # Different requests, or the second port would find the documents in the cache.
                pairs = zip(binary, reversed(texts), strict=True)
                rivals = {"gRPC": lambda pair: rpc(pair[0]), "JSON": lambda pair: post(pair[1])}
                by_grpc, by_json = common.in_turn(rivals, pairs).values()
                times = map(common.milliseconds, (by_grpc, by_json))
                rows.append([f"{hits:,}", *times, f"{by_json / by_grpc:.2f}x"])
        return ["Hits", "gRPC ms", "JSON ms", "Ratio"], rows

    def latency(self) -> Table:
        rows: list[list[object]] = []
        with running(self.index) as server:
            for hits in SIZES[:3]:
                rate = peak_rate(server.address, self.requests[hits], self.seconds / 2) / 2
                for arrivals in ("even", "Poisson"):
                    times = schedule(rate, self.seconds, arrivals == "Poisson")
                    delays = latencies(server.address, self.requests[hits], times)
                    rows.append([f"{hits:,}", arrivals, *percentiles(delays)])
        return ["Hits", "Arrivals", "p50 ms", "p99 ms"], rows

    def overload(self) -> Table:
        rows: list[list[object]] = []
        with running(self.index) as server:
            for hits, deadline in itertools.product(SIZES[1:3], (1.0, 0.1)):
                peak = peak_rate(server.address, requests := self.requests[hits], self.seconds / 2)
                sent, good, refused = asyncio.run(
                    flood(server.address, requests, 5 * peak, self.seconds, deadline)
                )
                refusal = percentiles(refused)[0] if refused else "none"
                shares = [f"{sent / peak:.1f}x", f"{good / peak:.0%}"]
                rows.append([f"{hits:,}", f"{deadline:g} s", *shares, refusal])
        return ["Hits", "Deadline", "Offered", "Goodput", "Refusal p50 ms"], rows

    def neighbours(self) -> Table:
        """Small calls beside a caller who sends 100,000 hits without a pause."""
        times, done = schedule(100, self.seconds), Event()

        def bully(server: Server) -> None:
            while not done.is_set():
                peak_rate(server.address, self.requests[100_000], 0.5, callers=1)

        with running(self.index) as server, ThreadPoolExecutor(1) as background:
            background.submit(bully, server)
            try:
                delays = latencies(server.address, self.requests[100], times)
            finally:
                done.set()
        row = ["100 hits, beside 100,000-hit calls", *percentiles(delays)]
        return ["Calls", "p50 ms", "p99 ms"], [row]

    def memory(self) -> Table:
        rows: list[list[object]] = []
        for workers in (1, 2, 4):
            with running(self.index, workers=workers) as server:
                peak_rate(
                    server.address, self.requests[1000], self.seconds / 4, callers=8 * workers
                )
                maps = [m for w in server.workers for m in w.memory_maps()]
                ours = [m for m in maps if m.path == str(self.index.resolve())]
                shared, copied = (sum(getattr(m, k) for m in ours) for k in ("pss", "anonymous"))
                private = server.private_megabytes() / workers
                rows.append(
                    [workers, f"{shared / 1e6:,.0f}", f"{copied / 1e6:,.0f}", f"{private:,.0f}"]
                )
        return ["Workers", "Index in memory, MB", "Of it copied", "Private MB per worker"], rows

    def limits(self) -> Table:
        """The costliest requests allowed, each on a fresh worker."""
        cases = self._costly(costly.HUGE).items()
        return COSTS, [
            [name, *self._cost([make()])] for name, make in cases if re.search(self.cases, name)
        ]

    def crowd(self) -> Table:
        """The costliest of each lane at once, and more of them than a worker admits."""
        huge, long = self._costly(costly.HUGE), self._costly(costly.LONG)
        crowd = [huge[name]() for name in costly.WORST_HUGE]
        crowd += [long[name]() for name in costly.WORST_LONG]
        return COSTS, [["All at once, 20 times over", *self._cost(crowd, times=20)]]

    def _costly(self, size: int) -> dict[str, Callable[[], costly.Request]]:
        return costly.requests(Index.open(self.index), self.index.parent / "mixed.jsonl", size)

    def _cost(self, requests: list[costly.Request], times: int = 1) -> list[str]:
        """Their size, time and peak memory, and how small calls fare beside them.

        Repeats only fill the worker, and are cancelled once one of each is answered.
        """
        sent = [(f"{SERVICE}/{rpc}", request.SerializeToString()) for rpc, request in requests]
        with (
            running(self.index, "--allow-browse") as server,
            connect(server.address) as channel,
            connect(server.address) as beside,
        ):
            small = beside.unary_unary(f"{SERVICE}/ClusterSubset")
            small(self.requests[100][0])
            shared = server.workers[0].memory_info().shared
            start, slowest, refused, calls = time.perf_counter(), 0.0, 0, []
            for _ in range(times):
                calls += [channel.unary_unary(rpc).future(data, 3600) for rpc, data in sent]
                time.sleep(0.3 * (times > 1))
            copies = [calls[first :: len(sent)] for first in range(len(sent))]
            while not all(map(is_any_answered, copies)):
                asked = time.perf_counter()
                code = small.future(self.requests[100][0]).code()
                assert code in (grpc.StatusCode.OK, grpc.StatusCode.RESOURCE_EXHAUSTED)
                refused += code is not grpc.StatusCode.OK
                slowest = max(slowest, time.perf_counter() - asked)
                time.sleep(0.02)
            seconds = time.perf_counter() - start
            status = Path(f"/proc/{server.workers[0].pid}/status").read_text()
            peak = 1024 * int(status.partition("VmHWM:")[2].split()[0]) - shared
            for call in calls:
                call.cancel()
        size = sum(len(data) for _, data in sent) / 2**20
        costs = [f"{size:.1f}", f"{seconds:.1f}", f"{peak / 1e6:,.0f}"]
        return [*costs, common.milliseconds(slowest), f"{refused:,}"]

    def start(self) -> Table:
        rows: list[list[object]] = []
        # A copy, as the system keeps the pages of a file that any process has mapped.
        with tempfile.TemporaryDirectory(dir=self.index.parent) as folder:
            copy = Path(shutil.copy(self.index, folder))
            with copy.open("rb") as file:
                os.fsync(file.fileno())
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            for cache in ("cold", "warm"):
                with running(copy) as server:
                    rows.append([cache, f"{server.start_seconds:.1f}"])
        return ["Index's pages", "Seconds to SERVING"], rows


PARTS = [
    "throughput",
    "json",
    "latency",
    "overload",
    "neighbours",
    "memory",
    "limits",
    "crowd",
    "start",
]


def parse_arguments() -> argparse.Namespace:
    parser = common.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--seconds", type=float, default=10, help="the length of one measurement")
    parser.add_argument("--rival", type=Path, help="only compare with this checkout's server")
    parser.add_argument(
        "--cases", default="", help="only the costly requests whose name matches this"
    )
    return parser.parse_args()


def main() -> None:
    if sys.platform != "linux":
        sys.exit("This benchmark reads Linux's accounts of memory.")
    arguments = parse_arguments()
    index = common.mixed_index(arguments.work)
    requests = {hits: make_requests(index, hits) for hits in SIZES}
    bench = Bench(index.path, requests, arguments.seconds, arguments.rival, arguments.cases)
    del index  # Our own map would take a share of the pages.
    with running(bench.index):
        pass  # Compiles the kernels, if need be.
    for part in ["rivalry"] if arguments.rival else arguments.only:
        header, rows = getattr(bench, part)()
        common.publish(
            "performance.md", f"load-{part}", header, rows, arguments.write and not arguments.rival
        )


if __name__ == "__main__":
    main()
