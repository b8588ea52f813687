"""Make groups agree with their labels, and find the hits that fit nowhere.

A searcher opens a topic for what its label says. So a hit moves to a topic whose label it holds,
unless its words as a whole are much nearer to its own. These labels ignore the request's query
and exclusions, which therefore never change the groups.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from covey_core.clustering.embeddings import NO_EMBEDDINGS, joined_vectors
from covey_core.clustering.items import Items
from covey_core.clustering.numbering import order_by_size
from covey_core.index.collection import Collection
from covey_core.kernels.arrays import Flags, Ints, Keys, Longs
from covey_core.kernels.entries import MAX_VECTOR_TERMS
from covey_core.kernels.jit import kernel
from covey_core.kernels.sampling import sample_groups
from covey_core.kernels.scratch import term_columns
from covey_core.labels.choosing import label_terms
from covey_core.labels.profiles import (
    Profiles,
    Rows,
    make_matches,
    make_profiles,
    match_labels,
    measure_nearness,
)
from covey_core.labels.tallying import Sampled, sample_size
from covey_core.options import Checkpoint

MISFIT = -3
"""The group of an item that fits nowhere."""

_PULL = 4.0
"""The label in which an item has most weight makes its group count as 1 + _PULL times as near."""
_LEAST_FIT = 0.55
"""An item that lacks its label fits nowhere if it has under this share of the usual nearness."""
_SHORT_LIST = 500
"""Among more hits both fade, as topics grow too broad for a few words to decide on them."""
_TINY = np.float32(1e-9)
_GROUPS_AT_ONCE = 128
"""Bounds the profiles. Of more groups than this, each meets only those of about its size."""
_ITEMS_AT_ONCE = 50_000
_ENTRIES_IN_ALL, _FEWEST_TERMS = 2_000_000, 16
"""The more items there are, the fewer of each one's terms are read."""


class Freedom(NamedTuple):
    """What a request allows."""

    pull: float
    """0 if no item may move."""
    least_fit: float
    """0 if none may be set aside."""
    drops_groups: bool

    @staticmethod
    def of(hits: int, moves: bool, sets_aside: bool, drops_groups: bool) -> Freedom:
        root = math.sqrt(min(_SHORT_LIST / max(hits, 1), 1))
        pull, least_fit = _PULL * root * root * root, _LEAST_FIT * math.sqrt(root)
        return Freedom(pull * moves, least_fit * sets_aside, drops_groups)


Reader = Callable[[Ints], tuple[Collection, Ints]]
"""Takes items, and returns a collection and their documents' rows in it."""


def agree(
    items: Items, read: Reader, group_of: Ints, freedom: Freedom, checkpoint: Checkpoint
) -> None:
    """Change `group_of`, whose groups are numbered from 0 without gaps. Negatives stay."""
    if items.word_vectors.size:  # Their sums make any hit look near, which would empty "Other".
        items = items._replace(embeddings=NO_EMBEDDINGS)
    if freedom.pull > 1:  # Moves change the labels enough to be worth a second round.
        _reassign_all(items, read, group_of, freedom._replace(least_fit=0.0), checkpoint)
        order_by_size(group_of, items.bounds)
    count, before = int(group_of.max()) + 1, group_of.copy()
    if count <= _GROUPS_AT_ONCE:
        _reassign_all(items, read, group_of, freedom, checkpoint)
    else:
        for first in range(0, count, _GROUPS_AT_ONCE):
            members = np.flatnonzero((first <= before) & (before < first + _GROUPS_AT_ONCE))
            _reassign_some(items, read, members, group_of, freedom, checkpoint)
    if freedom.least_fit:
        _tidy(group_of, before, items.bounds, count, freedom.drops_groups)


def _reassign_some(
    items: Items,
    read: Reader,
    members: Longs,
    group_of: Ints,
    freedom: Freedom,
    checkpoint: Checkpoint,
) -> None:
    first = group_of[members].min()
    some = group_of[members] - first
    _reassign_all(
        items.select(members),
        lambda chosen: read(members[chosen].astype(np.int32)),
        some,
        freedom,
        checkpoint,
    )
    group_of[members] = np.where(some == MISFIT, MISFIT, some + first)


def _reassign_all(
    items: Items, read: Reader, group_of: Ints, freedom: Freedom, checkpoint: Checkpoint
) -> None:
    count, size, column_of = int(group_of.max()) + 1, items.rows.size, term_columns()
    picks = sample_groups(items.bounds[:-1], items.bounds[1:], group_of, count, sample_size(count))
    knowledge = items.companions, items.word_vectors
    sampled = Sampled(*read(picks.ranges), picks.offsets, picks.sizes, *knowledge)
    labels = label_terms(sampled, column_of)
    limit = min(max(_ENTRIES_IN_ALL // size, _FEWEST_TERMS), MAX_VECTOR_TERMS)
    rows = Rows(*joined_vectors(items, items.rows[picks.ranges]), limit)
    profiles = make_profiles(rows, picks, labels, freedom.least_fit > 0, column_of)
    is_sampled = np.zeros(size, np.bool_)
    is_sampled[picks.ranges] = True
    for start in range(0, size, _ITEMS_AT_ONCE):
        checkpoint()
        part = slice(start, start + _ITEMS_AT_ONCE)
        rows = Rows(*joined_vectors(items, items.rows[part]), limit)
        _reassign(rows, is_sampled[part], profiles, freedom, group_of[part], column_of)


@kernel
def _reassign(
    rows: Rows,
    is_sampled: Flags,
    profiles: Profiles,
    freedom: Freedom,
    group_of: Ints,
    column_of: Keys,
) -> None:
    matches, nearness = make_matches(profiles), np.empty(profiles.scales.size, np.float32)
    weights = matches[-1]
    for column in range(1, profiles.terms.size):
        column_of[profiles.terms[column]] = column
    for i, own in enumerate(group_of):
        if own < 0:
            continue
        top = match_labels(rows, i, profiles, column_of, matches)
        may_move = freedom.pull > 0 and weights[own] < top
        if not (may_move or (freedom.least_fit > 0 and not weights[own])):
            continue
        measure_nearness(rows, i, own if is_sampled[i] else -1, profiles, column_of, nearness)
        best, best_score = own, np.float32(-1)
        for group in range(nearness.size if may_move else 0):
            score = (nearness[group] + _TINY) * (1 + freedom.pull * weights[group] / top)
            if (weights[group] or group == own) and score > best_score:
                best, best_score = group, score
        is_far = nearness[best] < freedom.least_fit * profiles.usual_nearness[best]
        group_of[i] = MISFIT if is_far and not weights[best] else best
    for term in profiles.terms:
        column_of[term] = 0


@kernel
def _tidy(group_of: Ints, before: Ints, bounds: Ints, count: int, drops_groups: bool) -> None:
    """A lone hit is no topic. But if no topic is left, or a needed group, its hits come back."""
    sizes = np.zeros(count, np.int64)
    for item, group in enumerate(group_of):
        if group >= 0:
            sizes[group] += bounds[item + 1] - bounds[item]
    has_topic = sizes.max() > 1
    for item, group in enumerate(group_of):
        if drops_groups and has_topic:
            group_of[item] = MISFIT if group >= 0 and sizes[group] == 1 else group
        elif group == MISFIT and (drops_groups or not sizes[before[item]]):
            group_of[item] = before[item]
