"""Root passes: score each row against the square roots of the groups' term sums.

The root keeps a few heavy terms from deciding, and the row's own share is left out.
"""

import numpy as np

from covey_core.arrays import Floats
from covey_core.clustering.groups import Groups, best_group
from covey_core.clustering.sample import Sample
from covey_core.jit import inlined, kernel
from covey_core.simd import LANES, larger, load, one_hot, root, splat, store, total

HARD = 0


@kernel
def column_totals(groups: Groups) -> Floats:
    width = groups.barred.size
    totals = np.empty(width, np.float32)
    for lane in range(0, width, LANES):
        running = splat(0)
        for at in range(lane, groups.sums.size, width):
            running += load(groups.sums, at)
        store(totals, lane, running)
    return totals


@inlined
def _score(
    sample: Sample,
    row: int,
    sums: Floats,
    totals: Floats,
    shares: Floats,
    scores: Floats,
    P: Floats,
) -> np.float32:
    """Fill `scores`, and return the sum of the row's values."""
    width, mass = scores.size, np.float32(0)
    for lane in range(0, width, LANES):
        share, score, mass = load(shares, row * width + lane), splat(0), np.float32(0)
        for at in range(sample.offsets[row], sample.offsets[row + 1]):
            value = sample.values[at]
            others = load(sums, sample.columns[at] * width + lane) - share * value
            score += root(larger(others, 0)) * value
            mass += value
        store(scores, lane, score / root(larger(load(totals, lane) - share * mass, 0) + P[2]))
    return mass


@inlined
def _sharpen(scores: Floats, best: int, top: np.float32, squarings: int) -> None:
    """Turn scores into shares that add up to 1."""
    running = splat(0)
    for lane in range(0, scores.size, LANES):
        share = load(scores, lane) / top if squarings else one_hot(best - lane)
        for _ in range(squarings):
            # The floor keeps the numbers out of the subnormal range, where arithmetic is slow.
            share = larger(share * share, 1e-6)
        store(scores, lane, share)
        running += share
    whole = total(running)
    for lane in range(0, scores.size, LANES):
        store(scores, lane, load(scores, lane) / whole)


@kernel
def root_passes(sample: Sample, groups: Groups, schedule: np.ndarray, P: Floats) -> None:
    """Make a pass for each number in `schedule`.

    A row belongs to all groups in proportion to its scores, squared that many times. In a HARD
    pass it belongs to the best alone.
    """
    width, totals = groups.barred.size, column_totals(groups)
    shares, scores = np.zeros((groups.of.size, width), np.float32), np.empty(width, np.float32)
    for row in range(groups.of.size):
        shares[row, groups.of[row]] = 1
    for squarings in schedule:
        for row in range(groups.of.size):
            mass = _score(sample, row, groups.sums, totals, shares, scores, P)
            for lane in range(0, width, LANES):
                store(scores, lane, larger(load(scores, lane) + load(groups.barred, lane), 0))
            best, top = best_group(scores)
            if top <= 0:
                continue
            groups.of[row] = best
            _sharpen(scores, best, top, squarings)
            for lane in range(0, width, LANES):
                change = load(scores, lane) - load(shares, row * width + lane)
                if total(change * change) > P[3]:
                    store(shares, row * width + lane, load(scores, lane))
                    store(totals, lane, load(totals, lane) + change * mass)
                    for at in range(sample.offsets[row], sample.offsets[row + 1]):
                        cell = sample.columns[at] * width + lane
                        store(
                            groups.sums, cell, load(groups.sums, cell) + change * sample.values[at]
                        )
