"""Keep resident memory within a budget.

The heap is bounded by the size of shards and the number of workers. Mapped files are bounded
by a watcher, which hands their pages back to the system whenever the total nears the budget.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psutil

from covey_builder.options import RunOptions
from covey_core.errors import CoveyError
from covey_core.machine import available_cpus
from covey_core.mapping import release_pages

_MB = 10**6

# Measured, with room to spare.
_PROGRAM_BYTES = 350 * _MB  # with the compiler at work
_MAPPED_BYTES = 100 * _MB  # the least that is left for mapped files
_BYTES_FOR_A_DOCUMENT = 200  # in the stages that see all documents
_WORKER_BYTES = 40 * _MB
_WORKER_BYTES_FOR_A_SHARD_BYTE = 14

_SMALLEST_SHARD, _LARGEST_SHARD = 2 * _MB, 16 * _MB
_SHORTEST_PAUSE = 0.004
_FASTEST_GROWTH = 20_000 * _MB  # a second


@dataclass
class Budget:
    limit: int
    is_strict: bool
    """Whether the user set the limit. Otherwise it grows with the corpus."""
    workers: int
    reserved: int = _PROGRAM_BYTES + _MAPPED_BYTES

    @staticmethod
    def of(options: RunOptions) -> "Budget":
        workers = options.workers or available_cpus()
        default = 1500 * _MB + workers * _worker_bytes(_LARGEST_SHARD)
        budget = Budget(options.memory or default, bool(options.memory), workers)
        budget.admit(0, _SMALLEST_SHARD)
        return budget

    @property
    def shard_bytes(self) -> int:
        share = (self.limit - self.reserved) // self.workers - _WORKER_BYTES
        return min(max(share // _WORKER_BYTES_FOR_A_SHARD_BYTE, _SMALLEST_SHARD), _LARGEST_SHARD)

    def admit(self, document_count: int, shard_bytes: int) -> None:
        """Make room for so many documents, or refuse them."""
        heap = document_count * _BYTES_FOR_A_DOCUMENT
        needed = self.reserved + max(heap + _WORKER_BYTES, _worker_bytes(shard_bytes))
        if not self.is_strict:
            self.limit = max(self.limit, needed + 4 * heap)
        elif needed > self.limit:
            job = f"{document_count:,} documents need" if document_count else "this job needs"
            raise CoveyError(
                f"--memory allows {self.limit // _MB:,} MB, but {job} at least "
                f"{-(-needed // _MB):,} MB. Allow more, or leave the option out."
            )

    def reserve(self, size: int) -> None:
        """Set some memory aside, as for a model."""
        self.reserved += size
        self.limit += 0 if self.is_strict else size
        self.admit(0, _SMALLEST_SHARD)

    def workers_for(self, document_count: int, shard_bytes: int) -> int:
        """How many workers fit."""
        self.admit(document_count, shard_bytes)
        room = self.limit - self.reserved
        on_shards = room // _worker_bytes(shard_bytes)
        on_the_tree = (room - document_count * _BYTES_FOR_A_DOCUMENT) // _WORKER_BYTES
        return min(self.workers, on_shards, on_the_tree)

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
            heap, room = min(heap, resident), 0.8 * self.limit - resident
            # Releasing cannot help if the heap alone is that large.
            if room < 0 and resident > heap + _MAPPED_BYTES / 2:
                release_pages()
                heap = process.memory_info().rss


def _worker_bytes(shard_bytes: int) -> int:
    return _WORKER_BYTES + shard_bytes * _WORKER_BYTES_FOR_A_SHARD_BYTE
