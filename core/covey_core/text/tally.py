"""In how many documents each word, phrase or passage occurs. They are known by their hashes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from covey_core.kernels.arrays import Hashes, Ints, frozen
from covey_core.kernels.hashing import bucket_of, hash_strings
from covey_core.kernels.jit import kernel, wide
from covey_core.kernels.simd import prefetch
from covey_core.kernels.strings import Strings

ABSENT = -1
RUN_FACTOR = 0x9E3779B97F4A7C15
"""The key of a run of words grows by `key * RUN_FACTOR + word`. The index stores such keys."""
_MERGE_ROUND = 1 << 21
"""About so many keys are sorted at a time."""
_AHEAD = 16
"""Look-ups are prefetched so many keys ahead."""
_SURE_STEPS = 3
"""A search compares so many keys without a branch, which the processor would often mispredict."""
_ONCE_EACH = frozen(np.empty(0, np.int32))


class Tally(NamedTuple):
    keys: Hashes
    """Ascending."""
    counts: Ints
    directory: Ints
    """Where each equal share of the hash range starts in `keys`."""

    @staticmethod
    def of(keys: Hashes, counts: Ints) -> Tally:
        return Tally(frozen(keys), frozen(counts), frozen(_make_directory(keys)))

    @staticmethod
    def of_repeats(keys: Hashes) -> Tally:
        """Count repeats. Zero stands for no key."""
        return Tally.of(*_add_up(frozen(np.sort(keys)), _ONCE_EACH, 1))

    @staticmethod
    def of_words(numbers: Mapping[str, int]) -> Tally:
        """A table in which `look_up` finds a word's number by its hash."""
        hashes = hash_strings(Strings.of(list(numbers)))
        order = np.argsort(hashes)
        return Tally.of(hashes[order], np.array(list(numbers.values()), np.int32)[order])

    @staticmethod
    def merge(tallies: Sequence[Tally], at_least: int = 1) -> Tally:
        """Add up tallies, a slice of the hash range at a time, so that they can stay on disk."""
        if len(tallies) == at_least == 1:
            return tallies[0]
        if len(tallies) == 1:
            return Tally.of(*_add_up(tallies[0].keys, tallies[0].counts, at_least))
        rounds = sum(tally.keys.size for tally in tallies) // _MERGE_ROUND + 1
        edges = np.array([(i << 64) // rounds for i in range(rounds)], np.uint64)
        cuts = [[*np.searchsorted(tally.keys, edges), tally.keys.size] for tally in tallies]
        merged = []
        for i in range(rounds):
            parts = [(t, slice(cut[i], cut[i + 1])) for t, cut in zip(tallies, cuts, strict=True)]
            keys = np.concatenate([tally.keys[part] for tally, part in parts])
            counts = np.concatenate([tally.counts[part] for tally, part in parts])
            order = np.argsort(keys)
            merged.append(_add_up(frozen(keys[order]), frozen(counts[order]), at_least))
        return Tally.of(*map(np.concatenate, zip(*merged, strict=True)))

    def search(self, keys: Hashes) -> tuple[Ints, Ints]:
        """The position of each key, or ABSENT, and its count, or 0."""
        return _search(self, frozen(keys.view()))

    def find(self, keys: Hashes) -> Ints:
        return self.search(keys)[0]

    def look_up(self, keys: Hashes) -> Ints:
        return self.search(keys)[1]


@kernel
def _add_up(keys: Hashes, counts: Ints, at_least: int) -> tuple[Hashes, Ints]:
    """Sum the counts of each run of equal keys. Without `counts`, each key counts once."""
    distinct, sums = np.empty(keys.size, np.uint64), np.empty(keys.size, np.int32)
    found = running = 0
    for i, key in enumerate(keys):
        running += counts[i] if counts.size else 1
        distinct[found], sums[found] = key, running
        ends_run = i + 1 == keys.size or keys[i + 1] != key
        found += ends_run & (running >= at_least) & (key != 0)
        running *= not ends_run
    return distinct[:found], sums[:found]


@kernel
def _make_directory(keys: Hashes) -> Ints:
    directory = np.zeros(keys.size // 2 + 2, np.int32)
    for key in keys:
        directory[bucket_of(key, directory.size - 1) + 1] += 1
    for bucket in range(1, directory.size):
        directory[bucket] += directory[bucket - 1]
    return directory


@kernel
def _search(tally: Tally, wanted: Hashes) -> tuple[Ints, Ints]:
    keys, counts, directory = tally
    buckets, last, top = directory.size - 1, wanted.size - 1, np.uint64(keys.size - 1)
    positions, found = np.full(wanted.size, ABSENT, np.int32), np.zeros(wanted.size, np.int32)
    for i in range(wanted.size if keys.size else 0):
        prefetch(directory, bucket_of(wanted[np.uint64(min(i + 2 * _AHEAD, last))], buckets))
        coming = bucket_of(wanted[np.uint64(min(i + _AHEAD, last))], buckets)
        prefetch(keys, directory[np.uint64(coming)])
        prefetch(counts, directory[np.uint64(coming)])
        key = wanted[i]
        at = first = np.uint64(directory[np.uint64(bucket_of(key, buckets))])
        for step in range(np.uint64(_SURE_STEPS)):
            at += np.uint64(keys[min(first + step, top)] < key)
        at = min(at, top)
        while (keys[at] < key) & (at < top):
            at += np.uint64(1)
        is_found = keys[at] == key
        positions[i] = (wide(at) - ABSENT) * is_found + ABSENT
        found[i] = counts[at * np.uint64(is_found)] * is_found
    return positions, found
