"""Turn a partition of hits into an answer: settle its groups, list their ids and label them."""

from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from covey_core.answer import UNCLUSTERED, Answer, Level, Outline
from covey_core.clustering.items import Items
from covey_core.clustering.numbering import members_by_group, order_by_size
from covey_core.hits.listing import Listing, list_members
from covey_core.hits.resolving import Hits
from covey_core.index.opening import Index
from covey_core.kernels.arrays import Ints
from covey_core.labels.agreement import MISFIT, Freedom, agree
from covey_core.labels.labeller import Labeller
from covey_core.labels.tallying import Sampled
from covey_core.options import Checkpoint, HitOptions

_SMALLEST_DIVIDED = 4
"""A cluster of fewer items gets no subclusters, as it cannot make two groups of two."""


class Callbacks(NamedTuple):
    """What the kind of request supplies for its answer to be made."""

    divide: Callable[[Items], Ints]
    """Partitions one cluster's items into subclusters."""
    checkpoint: Checkpoint
    enrich: Callable[[Level, bool, Ints, Labeller], Level] = lambda level, *_: level
    """Adds to a level, given whether it ends with "Other", and each item's position in it."""


def present(
    index: Index | None, hits: Hits, group_of: Ints, options: HitOptions, callbacks: Callbacks
) -> Answer:
    """`group_of` holds each item's group or UNCLUSTERED. It becomes its cluster's position."""
    moves = not (options.p or options.follows_paper)
    freedom = Freedom.of(hits.ranked.hits.size, moves, options.has_other, not options.p)
    count = _settle(hits, None, group_of, freedom, callbacks.checkpoint)
    has_other = options.has_other and MISFIT in group_of
    if has_other:
        group_of[group_of == MISFIT] = count
    return describe_groups(index, hits, group_of, (count, has_other), options, callbacks)


def describe_groups(
    index: Index | None,
    hits: Hits,
    group_of: Ints,
    groups: tuple[int, bool],
    options: HitOptions,
    callbacks: Callbacks,
) -> Answer:
    """`groups` says how many there are, and whether "Other" follows them."""
    (count, has_other), (_, checkpoint, enrich) = groups, callbacks
    labeller = Labeller(index.info.analysis if index else None, options)
    listing = _list(hits, group_of, count + has_other, options)
    checkpoint()
    top = enrich(_describe(hits, listing, labeller, has_other), has_other, group_of, labeller)
    outline = Outline(top, has_other)
    if options.depth > 1 and count:
        subgroup_of, counts = _subdivide(hits, group_of, top.sizes[:count], options, callbacks)
        subclusters = _describe_subgroups(hits, subgroup_of, counts, options, labeller, checkpoint)
        outline = Outline(top, has_other, enrich(subclusters, False, subgroup_of, labeller), counts)
    index_id = index.info.index_id if index else ""
    return Answer(
        outline, index_id, hits.ids, listing.assignments, hits.ranked.unknown, listing.unclustered
    )


def _list(hits: Hits, group_of: Ints, count: int, options: HitOptions) -> Listing:
    listed = hits.ids.size if options.max_ids_per_cluster is None else options.max_ids_per_cluster
    return list_members(hits.ranked, group_of, count, listed)


def _describe(hits: Hits, listing: Listing, labeller: Labeller, has_other: bool = False) -> Level:
    """The listed groups, with labels that tell them apart from each other."""
    knowledge = hits.items.companions, hits.items.word_vectors
    documents, rows = hits.fetch(listing.sample)
    sampled = Sampled(documents, rows, listing.sample_offsets, listing.sizes, *knowledge)
    return labeller.describe(sampled, listing.member_counts, listing.members, has_other)


def _settle(
    hits: Hits,
    members: NDArray[np.intp] | None,
    group_of: Ints,
    freedom: Freedom,
    checkpoint: Checkpoint,
) -> int:
    """Let the groups of some items, or all, agree with their labels. Then order and count them."""
    items, firsts = hits.items, hits.ranked.firsts
    if members is not None:
        items, firsts = items.select(members), firsts[members]
    count = order_by_size(group_of, items.bounds)
    if count and (freedom.pull or freedom.least_fit):
        agree(items, lambda chosen: hits.fetch(firsts[chosen]), group_of, freedom, checkpoint)
        count = order_by_size(group_of, items.bounds)
    return count


def _subdivide(
    hits: Hits, group_of: Ints, sizes: Ints, options: HitOptions, callbacks: Callbacks
) -> tuple[Ints, list[int]]:
    """Each item's position among all the subgroups, and how many of them each group has."""
    divide, checkpoint, _ = callbacks
    subgroup_of = np.full(group_of.size, UNCLUSTERED, np.int32)
    counts: list[int] = []
    for size, members in zip(sizes.tolist(), members_by_group(group_of, sizes.size), strict=True):
        checkpoint()
        count = 0
        if members.size >= _SMALLEST_DIVIDED:
            parts = np.maximum(divide(hits.items.select(members)), 0)
            freedom = Freedom.of(
                size, not options.follows_paper, sets_aside=False, drops_groups=True
            )
            count = _settle(hits, members, parts, freedom, checkpoint)
        if count > 1:
            subgroup_of[members] = sum(counts) + parts
        counts.append(count if count > 1 else 0)
    return subgroup_of, counts


def _describe_subgroups(
    hits: Hits,
    subgroup_of: Ints,
    counts: list[int],
    options: HitOptions,
    labeller: Labeller,
    checkpoint: Checkpoint,
) -> Level:
    """A subcluster's label sets it apart from its siblings, so each family is labelled alone."""
    listing, families = _list(hits, subgroup_of, sum(counts), options), []
    for first, last in pairwise([0, *accumulate(counts)]):
        checkpoint()
        families.append(_describe(hits, listing.of_groups(first, last), labeller))
    return Level.join(families)
