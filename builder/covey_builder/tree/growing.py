"""Grow the hierarchy's shape: divide a node into topics, arrange those, and go on in each."""

from typing import NamedTuple

import numpy as np

from covey_builder.tree.arranging import arrange, chain
from covey_builder.tree.dividing import SMALLEST_WITH_TOPICS, exchanged_groups, find_topics
from covey_core.clustering.groups import products
from covey_core.clustering.numbering import members_by_group
from covey_core.clustering.sample import release
from covey_core.index.hierarchy import FAN_OUT
from covey_core.kernels.arrays import Bytes, Ints, Keys, Ragged
from covey_core.kernels.jit import kernel, wide
from covey_core.kernels.scratch import term_columns, uses_scratch

UNDIVIDED = 254
DUPLICATE = 255
_PASSES = 8
"""The most passes of exchange that a small node gets."""
_ROWS_FOR_A_CHILD = 3
"""A tiny node gets fewer than FAN_OUT children, so that they hold about this many rows each."""
_DEEPEST_CLUSTERED = 100
"""Below this depth nodes are cut into equal parts, which bounds the depth whatever the text."""


class Layout(NamedTuple):
    """A tree as its leaves in depth-first order, which is easy to cut up and to splice."""

    rows: Ints
    joins: Bytes
    """The depth of the lowest node that holds both a row and the row before it.

    DUPLICATE if their vectors are equal, and UNDIVIDED if that node is yet to be divided.
    """

    @staticmethod
    def undivided(rows: Ints) -> Layout:
        joins = np.full(rows.size, UNDIVIDED, np.uint8)
        joins[:1] = 0
        return Layout(rows, joins)


@uses_scratch
def grow(vectors: Ragged, rows: Ints, depth: int, largest_leaf: int = 1) -> Layout:
    """Divide these rows of a node at `depth` until no part is larger than `largest_leaf`."""
    layout = Layout.undivided(rows.copy())
    _grow(vectors, layout, depth, largest_leaf)
    return layout


def _grow(vectors: Ragged, node: Layout, depth: int, largest_leaf: int) -> None:
    if node.rows.size < SMALLEST_WITH_TOPICS:
        _grow_small(vectors, node, depth, largest_leaf, term_columns())
    elif node.rows.size > largest_leaf:
        rows, end = node.rows.copy(), 0
        topic_of, table = find_topics(vectors, rows, term_columns())
        _ensure_progress(topic_of, FAN_OUT, depth)
        members = members_by_group(topic_of, len(table))
        topics = np.flatnonzero([own.size for own in members])
        for place in arrange(table, topics, depth, int(node.joins[0])):
            start, end = end, end + members[place.topic].size
            part = Layout(node.rows[start:end], node.joins[start:end])
            part.rows[:], part.joins[0] = rows[members[place.topic]], place.join
            _grow(vectors, part, place.depth, largest_leaf)


@kernel
def _grow_small(
    vectors: Ragged, layout: Layout, depth: int, largest_leaf: int, column_of: Keys
) -> None:
    """Divide straight into children. There are too many small nodes to visit them in Python."""
    pending = [(0, layout.rows.size, depth)]
    while pending:
        start, end, depth = pending.pop()
        if end - start <= largest_leaf:
            continue
        if end - start <= FAN_OUT:
            layout.joins[start + 1 : end] = depth
            continue
        rows = layout.rows[start:end].copy()
        count = min(FAN_OUT, (rows.size + _ROWS_FOR_A_CHILD - 1) // _ROWS_FOR_A_CHILD)
        sample, groups = exchanged_groups(vectors, rows, count, wide(_PASSES), column_of)
        release(sample, column_of)
        children = chain(products(sample, groups), count)
        _ensure_progress(groups.of, count, depth)
        at = start
        for child in children:
            child_start = at
            for i in range(rows.size):
                if groups.of[i] == child:
                    layout.rows[at] = rows[i]
                    at += 1
            if start < child_start < at:
                layout.joins[child_start] = depth
            pending.append((child_start, at, depth + 1))


@kernel
def _ensure_progress(group_of: Ints, count: int, depth: int) -> None:
    """Cut the rows into `count` equal groups if they are all in one, or lie too deep."""
    if depth > _DEEPEST_CLUSTERED or group_of.min() == group_of.max():
        for i in range(group_of.size):
            group_of[i] = i * count // group_of.size
