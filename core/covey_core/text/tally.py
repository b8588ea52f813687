"""In how many documents each word, phrase or passage occurs. They are known by their hashes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey_core.arrays import Hashes, Ints, frozen
from covey_core.hashing import bucket_of
from covey_core.jit import kernel
from covey_core.simd import prefetch

ABSENT = -1
_MERGE_ROUND = 1 << 21
_AHEAD = 16


class Tally(NamedTuple):
    keys: Hashes
    """Ascending."""
    counts: Ints
    directory: Ints
    """Where each equal share of the hash range starts in `keys`."""

    @staticmethod
    def of(keys: Hashes, counts: Ints) -> "Tally":
        return Tally(frozen(keys), frozen(counts), frozen(_make_directory(frozen(keys))))

    @staticmethod
    def of_repeats(keys: Hashes, at_least: int = 1) -> "Tally":
        """Count repeats. Zero stands for no key."""
        distinct, counts = np.unique(keys, return_counts=True)
        is_kept = (counts >= at_least) & (distinct != 0)
        return Tally.of(distinct[is_kept], counts[is_kept].astype(np.int32))

    @staticmethod
    def merge(tallies: "Sequence[Tally]", at_least: int = 1) -> "Tally":
        """Add up tallies, a slice of the hash range at a time, so that they can stay on disk."""
        rounds = sum(tally.keys.size for tally in tallies) // _MERGE_ROUND + 1
        edges = np.array([(i << 64) // rounds for i in range(rounds)], np.uint64)
        cuts = [[*np.searchsorted(tally.keys, edges), tally.keys.size] for tally in tallies]
        merged = []
        for i in range(rounds):
            parts = [(t, slice(cut[i], cut[i + 1])) for t, cut in zip(tallies, cuts, strict=True)]
            keys = np.concatenate([tally.keys[part] for tally, part in parts])
            counts = np.concatenate([tally.counts[part] for tally, part in parts])
            merged.append(_add_up(keys, counts, at_least))
        return Tally.of(*map(np.concatenate, zip(*merged, strict=True)))

    def find(self, keys: Hashes) -> Ints:
        """The position of each key, or ABSENT."""
        return _find(self, frozen(keys.view()))

    def look_up(self, keys: Hashes) -> Ints:
        """The count of each key, or 0."""
        return pick(self.counts, self.find(keys), 0)


def pick(values: Ints, positions: Ints, default: int) -> Ints:
    """`values[positions]`, with `default` for those that are ABSENT."""
    if not values.size:
        return np.full(positions.size, default, np.int32)
    return np.where(positions == ABSENT, np.int32(default), values[positions])


def _add_up(keys: Hashes, counts: Ints, at_least: int) -> tuple[Hashes, Ints]:
    order = np.argsort(keys)
    keys = keys[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=np.uint64(0)))
    sums = np.add.reduceat(counts[order], firsts, dtype=np.int32)
    is_kept = sums >= at_least
    return keys[firsts[is_kept]], sums[is_kept]


@kernel
def _make_directory(keys: Hashes) -> Ints:
    directory = np.zeros(keys.size // 2 + 2, np.int32)
    for key in keys:
        directory[bucket_of(key, directory.size - 1) + 1] += 1
    for bucket in range(1, directory.size):
        directory[bucket] += directory[bucket - 1]
    return directory


@kernel
def _find(tally: Tally, wanted: Hashes) -> Ints:
    keys, _, directory = tally
    buckets, last = directory.size - 1, wanted.size - 1
    positions = np.full(wanted.size, ABSENT, np.int32)
    for i in range(wanted.size):
        prefetch(directory, bucket_of(wanted[min(i + 2 * _AHEAD, last)], buckets))
        prefetch(keys, directory[bucket_of(wanted[min(i + _AHEAD, last)], buckets)])
        bucket = bucket_of(wanted[i], buckets)
        for at in range(directory[bucket], directory[bucket + 1]):
            if keys[at] == wanted[i]:
                positions[i] = at
    return positions
