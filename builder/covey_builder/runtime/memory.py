"""Keep resident memory within a budget.

The heap is bounded by the size of shards and the number of workers. Mapped files are bounded
by a watcher, which hands their pages back to the system whenever the total nears the budget.
"""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import psutil

from covey_builder.options import RunOptions
from covey_core.errors import CoveyError
from covey_core.index.mapping import release_pages
from covey_core.machine import available_cpus

_MB = 10**6

# Measured, with room to spare.
_PROGRAM_BYTES = 350 * _MB  # Python, its libraries, and numba while it compiles
_MAPPED_BYTES = 100 * _MB  # the least that is left for mapped files
_BYTES_FOR_A_DOCUMENT = 130  # in the stages that see all documents at once
_BYTES_FOR_A_WORD, _BYTES_FOR_A_PHRASE = 64, 32  # while the shards' counts are added up
_WORKER_BYTES = 40 * _MB
_WORKER_BYTES_FOR_A_SHARD_BYTE = 14

_SMALLEST_SHARD, _LARGEST_SHARD = 2 * _MB, 16 * _MB

# Without --memory, the limit leaves this much room for mapped files, so that few are released.
_AMPLE_MAPPED_BYTES, _AMPLE_MAPPED_HEAPS = 1000 * _MB, 3

_RELEASE_AT = 0.8
"""The share of the limit at which the watcher releases mapped pages."""
_FASTEST_GROWTH = 20_000 * _MB
"""Bytes a second. The watcher sleeps only as long as this rate would take to fill the room."""
_SHORTEST_PAUSE = 0.004


class Load(NamedTuple):
    """What a job's need of memory depends on."""

    documents: int = 0
    table_bytes: int = 0
    """Of ids and vocabulary, which some stages hold whole."""
    largest_shard: int = _SMALLEST_SHARD
    counting_bytes: int = 0
    """What it takes to count the vocabulary, once its size is known."""

    @property
    def heap(self) -> int:
        # Counting runs alone, and can use what a worker and the later stages will need.
        counting = self.counting_bytes - _worker_bytes(self.largest_shard)
        return max(self.documents * _BYTES_FOR_A_DOCUMENT, counting) + 2 * self.table_bytes


@dataclass
class Budget:
    """Decides the size of shards and the number of workers from a limit on resident bytes."""

    limit: int
    is_strict: bool
    """Whether the user set the limit. Otherwise it grows with the job."""
    workers: int
    reserved: int = _PROGRAM_BYTES + _MAPPED_BYTES
    load: Load = field(default_factory=Load)
    """The last that was admitted."""

    @staticmethod
    def of(options: RunOptions) -> Budget:
        budget = Budget(options.memory, bool(options.memory), options.workers or available_cpus())
        budget.admit(Load())
        return budget

    @property
    def shard_bytes(self) -> int:
        """Shards are cut before the corpus's size is known, so workers get a third of the room."""
        if not self.is_strict:
            return _LARGEST_SHARD
        share = (self.limit - self.reserved) // 3 // self.workers - _WORKER_BYTES
        return min(max(share // _WORKER_BYTES_FOR_A_SHARD_BYTE, _SMALLEST_SHARD), _LARGEST_SHARD)

    def reserve(self, size: int) -> None:
        """Set some memory aside, as for a model."""
        self.reserved += size
        self.admit(self.load)

    def admit_vocabulary(self, words: int, phrases: int) -> None:
        counting_bytes = words * _BYTES_FOR_A_WORD + phrases * _BYTES_FOR_A_PHRASE
        self.admit(self.load._replace(counting_bytes=counting_bytes))

    def admit(self, load: Load) -> None:
        """Make room for the load, or refuse it."""
        fixed, worker = self.reserved + load.heap, _worker_bytes(load.largest_shard)
        if not self.is_strict:
            ample = _worker_bytes(max(load.largest_shard, _LARGEST_SHARD)) * self.workers
            mapped = max(_AMPLE_MAPPED_HEAPS * load.heap, _AMPLE_MAPPED_BYTES)
            self.limit = max(self.limit, fixed + ample + mapped)
        elif fixed + worker > self.limit:
            needed = fixed + max(worker, _grown_worker_bytes(load))
            job = f"{load.documents:,} documents need" if load.documents else "this job needs"
            raise CoveyError(
                f"--memory allows {self.limit // _MB:,} MB, but {job} about "
                f"{math.ceil(needed / _MB / 10) * 10:,} MB. Allow more, or leave the option out."
            )
        self.load = load

    @property
    def fitting_workers(self) -> int:
        room = self.limit - self.reserved - self.load.heap
        return min(self.workers, room // _worker_bytes(self.load.largest_shard))

    @contextmanager
    def watched(self) -> Iterator[None]:
        finished = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(finished,), daemon=True)
        watcher.start()
        try:
            yield
        finally:
            finished.set()
            watcher.join()

    def _watch(self, finished: threading.Event) -> None:
        process, heap, room = psutil.Process(), 0, 0.0
        while not finished.wait(max(room / _FASTEST_GROWTH, _SHORTEST_PAUSE)):
            resident = process.memory_info().rss
            heap, room = min(heap, resident), _RELEASE_AT * self.limit - resident
            # Releasing cannot help if the heap alone is that large.
            if room < 0 and resident > heap + _MAPPED_BYTES / 2:
                release_pages()
                heap = process.memory_info().rss


def _worker_bytes(shard_bytes: int) -> int:
    return _WORKER_BYTES + shard_bytes * _WORKER_BYTES_FOR_A_SHARD_BYTE


def _grown_worker_bytes(load: Load) -> float:
    """What a worker would need in a budget that fits the load, as that makes larger shards.

    Workers get a third of the room, which is half as much as the heap. Both bounds have a margin.
    """
    return min(0.6 * load.heap, 1.1 * _worker_bytes(_LARGEST_SHARD))
