"""How many topics to show, when the request leaves that to Covey.

Groups are merged two at a time, cheapest first, and the merges are judged. If one is suddenly far
worse than all before it, the hits have that many topics. Mostly none is. Then more hits deserve
more topics, but slowly, as a searcher reads every label.
"""

import math
from typing import NamedTuple

import numpy as np

from covey_core.clustering.merging import absorb, merge_loss
from covey_core.kernels.arrays import Floats
from covey_core.kernels.jit import inlined, kernel

FEWEST_TOPICS, MOST_TOPICS = 2, 20
_TOPICS_IN_A_HUNDRED = 7.4
_GROWTH_BELOW, _GROWTH_ABOVE = 0.6, 0.31
"""Above a hundred hits, ten times as many get twice as many topics. Fewer hits show less."""
_ONE_TOPIC = 0.8
"""Two groups of this likeness are halves of one topic."""
_LEAST_SEPARATION = 1.2
"""So are two whose separation is lower, as chance gives about 1."""
_EXTRA = 0.08
"""The usual count is so much higher for unrelated groups, and lower for those nearly alike."""
_JUMP, _CLEAR_SEPARATION = 2.5, 5.0
"""A merge ends a natural count if its separation is this clear, and so many times any before."""
_UNRELATED = 0.1
"""A natural count can exceed the usual one only if its closest topics are less alike."""
_FINER_LIKENESS = 0.65
"""A natural count below the usual one must have come from merges of at least this mean likeness."""


class Moments(NamedTuple):
    """What is known of some groups."""

    products: Floats
    """The dot products of their sums."""
    squares: Floats
    """The sum of each one's documents' squared lengths."""
    sizes: Floats


def usual_count(documents: int, items: int) -> float:
    """Duplicates count for less than distinct documents. The count is the same on any processor."""
    hundreds = math.sqrt(documents * items) / 100
    count = _TOPICS_IN_A_HUNDRED * hundreds ** (_GROWTH_ABOVE if hundreds > 1 else _GROWTH_BELOW)
    return min(round(count, 3), float(MOST_TOPICS))


@kernel
def choose_count(groups: Moments, usual: float) -> int:
    """Overwrites `groups`."""
    likenesses, separations = _judge_merges(groups)
    natural = _natural_count(likenesses, separations, usual)
    if natural:
        return natural
    for count in range(min(likenesses.size - 1, MOST_TOPICS), FEWEST_TOPICS, -1):
        alike = likenesses[count] / _ONE_TOPIC
        has_room = count <= usual * (1 + _EXTRA * (1 - 2 * alike)) + 0.5
        is_separate = separations[count] > _LEAST_SEPARATION
        # With the most topics come so many hits that the sample understates any separation.
        if alike < 1 and ((has_room and is_separate) or usual == MOST_TOPICS):
            return count
    return FEWEST_TOPICS


@kernel
def _judge_merges(groups: Moments) -> tuple[Floats, Floats]:
    """For each count, the likeness and the separation of the two groups that merge next."""
    products, squares, sizes = groups
    likenesses = np.ones(sizes.size + 1, np.float32)
    separations = np.zeros(sizes.size + 1, np.float32)
    while True:
        a, b, count = _cheapest(groups)
        if count < FEWEST_TOPICS:
            return likenesses, separations
        if min(sizes[a], sizes[b]) > 1:  # One document is no topic.
            likenesses[count] = min(_likeness(groups, a, b), 1)
            separations[count] = _separation(groups, a, b)
        absorb(products, a, b, sizes.size)
        squares[a], sizes[a], sizes[b] = squares[a] + squares[b], sizes[a] + sizes[b], 0


@inlined
def _natural_count(likenesses: Floats, separations: Floats, usual: float) -> int:
    """The highest count at which the separation jumps, or 0."""
    highest, likeness, finer_merges = 0.0, 0.0, 0
    for count in range(separations.size - 1, FEWEST_TOPICS - 1, -1):
        jumps = separations[count] >= max(_JUMP * highest, _CLEAR_SEPARATION)
        is_within = count <= (MOST_TOPICS if likenesses[count] < _UNRELATED else usual)
        if jumps and is_within and likeness >= _FINER_LIKENESS * finer_merges:
            return count
        highest = max(highest, separations[count])
        if count <= usual:
            likeness, finer_merges = likeness + likenesses[count], finer_merges + 1
    return 0


@inlined
def _cheapest(groups: Moments) -> tuple[int, int, int]:
    """The two groups whose merge loses least, and how many groups there are."""
    sizes, first, second, least, count = groups.sizes, 0, 0, np.inf, 0
    for a in range(sizes.size):
        count += sizes[a] > 0
        for b in range(a + 1, sizes.size):
            loss = float(merge_loss(groups.products, a, b))
            if min(sizes[a], sizes[b]) > 0 and loss < least:
                first, second, least = a, b, loss
    return first, second, count


@inlined
def _likeness(groups: Moments, a: int, b: int) -> float:
    """The mean product of a document of each group, over that of two in the same group.

    It is about 1 for two halves of one topic, whatever their sizes, and 0 for unrelated topics.
    """
    (products, squares, sizes), within = groups, 1.0
    for group in (a, b):
        pairs = max(sizes[group] * (sizes[group] - 1), 1)
        within *= max(products[group, group] - squares[group], 0) / pairs
    return float(products[a, b] / (sizes[a] * sizes[b]) / np.sqrt(within)) if within else 1.0


@inlined
def _separation(groups: Moments, a: int, b: int) -> float:
    """The variance between the two groups over that within them, as in an F-test."""
    products, squares, sizes = groups
    apart = products[a, a] / sizes[a] + products[b, b] / sizes[b]
    together = (products[a, a] + products[b, b] + 2 * products[a, b]) / (sizes[a] + sizes[b])
    within = (squares[a] + squares[b] - apart) / max(sizes[a] + sizes[b] - 2, 1)
    return float((apart - together) / max(within, 1e-12))
