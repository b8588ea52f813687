"""One Scatter/Gather step."""

from collections.abc import Sequence

import numpy as np

from covey_core.answer import Answer, Level, Outline, Stopwatch
from covey_core.browsing.ranges import Ranges, expand_largest
from covey_core.browsing.tokens import make_token, read_tokens
from covey_core.clustering.items import Items
from covey_core.clustering.methods import partition
from covey_core.clustering.numbering import order_by_size
from covey_core.clustering.selection import DOCUMENT, part_vectors
from covey_core.index.opening import Index
from covey_core.kernels.arrays import Ints, frozen, offsets_of
from covey_core.kernels.sampling import sample_groups
from covey_core.kernels.scratch import uses_scratch
from covey_core.kernels.text_lists import join_lists, split_lists
from covey_core.labels.labeller import Labeller
from covey_core.labels.tallying import Sampled, sample_size
from covey_core.options import FEW_IDS, BrowseOptions, Checkpoint, SubsetOptions, never_stop

_DEFAULTS = BrowseOptions()
_NODES = 200
"""A step clusters about this many nodes, however large the corpus, so its time is constant."""
_DUPLICATE_PARTS = 8
"""When only duplicates are left and `p` is unset, they are cut into this many clusters."""
_EMBEDDINGS_IN_A_MEAN = 8
"""The index stores no embedding for a node, so it is estimated from this many of its rows."""
_NONE = np.empty(0, np.int32)


@uses_scratch
def browse(
    index: Index,
    tokens: Sequence[str] = (),
    options: BrowseOptions = _DEFAULTS,
    checkpoint: Checkpoint = never_stop,
) -> Answer:
    """Gather the clusters that `tokens` name, or the whole corpus, and scatter them again."""
    watch = Stopwatch(checkpoint)
    edges = read_tokens(index, tokens)
    watch.lap("resolve")
    parts, group_of = _scatter(index, edges, options.p, checkpoint)
    watch.lap("cluster")
    labeller = Labeller(index.info.analysis, options)
    top = _describe(index, parts, group_of, options, labeller)
    families, counts = [], [0] * top.sizes.size
    for i, own_token in enumerate(split_lists(top.tokens) if options.depth > 1 else ()):
        parts, group_of = _scatter(index, read_tokens(index, own_token), 0, checkpoint)
        if group_of.any():
            families.append(_describe(index, parts, group_of, options, labeller))
            counts[i] = families[-1].sizes.size
    outline = Outline(top, False, Level.join(families) if families else None, counts)
    seconds = watch.lap("label")
    return Answer(outline, index.info.index_id, index.ids, _NONE, _NONE, _NONE, seconds)


def _scatter(index: Index, edges: Ints, p: int, checkpoint: Checkpoint) -> tuple[Ranges, Ints]:
    """Cut the ranges between `edges` into parts, and cluster those. Cluster 0 is the largest."""
    checkpoint()
    parts = expand_largest(index.hierarchy, edges, _NODES)
    if parts.nodes.size == 1:
        parts = _split_duplicates(parts, p or _DUPLICATE_PARTS)
        p = parts.nodes.size
    items = _as_items(index, parts)
    group_of = partition(None, items, SubsetOptions(p=p), checkpoint)
    # Every step must narrow what it gathers, so that browsing ends at single documents.
    if order_by_size(group_of, items.bounds) == 1 and p != 1:
        group_of = partition(None, items, SubsetOptions(p=2), checkpoint)
        order_by_size(group_of, items.bounds)
    return parts, group_of


def _split_duplicates(leaf: Ranges, count: int) -> Ranges:
    size = int(leaf.ends[0] - leaf.starts[0])
    count = min(count, size)
    edges = (leaf.starts[0] + np.arange(count + 1) * size // count).astype(np.int32)
    return Ranges(edges[:-1], edges[1:], np.full(count, DOCUMENT, np.int32))


def _as_items(index: Index, parts: Ranges) -> Items:
    """One item for each part, which counts for as many documents as the part has."""
    stored, rows = index.documents, np.arange(parts.nodes.size, dtype=np.int32)
    vectors = part_vectors(stored.vectors, parts.starts, index.contents.centroids, parts.nodes)
    embeddings = stored.embeddings
    if embeddings.shape[1]:
        sampled, _, offsets, _ = sample_groups(*parts[:2], rows, rows.size, _EMBEDDINGS_IN_A_MEAN)
        sums = np.add.reduceat(embeddings[sampled], offsets[:-1], dtype=np.int32)
        embeddings = frozen((sums / np.diff(offsets)[:, None]).astype(np.int8))
    bounds = offsets_of(parts.ends - parts.starts).astype(np.int32)
    return Items(
        vectors,
        embeddings,
        index.contents.companions,
        rows,
        bounds,
        _NONE,
        index.contents.word_vectors,
    )


def _describe(
    index: Index, parts: Ranges, group_of: Ints, options: BrowseOptions, labeller: Labeller
) -> Level:
    count = int(group_of.max()) + 1
    knowledge = index.contents.companions, index.contents.word_vectors
    rows, _, offsets, sizes = sample_groups(*parts[:2], group_of, count, sample_size(count))
    sampled = Sampled(index.documents, rows, offsets, sizes, *knowledge)
    listed = FEW_IDS if options.max_ids_per_cluster is None else options.max_ids_per_cluster
    members, _, edges, _ = sample_groups(*parts[:2], group_of, count, listed)
    tokens = join_lists([token] for token in _tokens(index, parts, group_of, count))
    return labeller.describe(sampled, np.diff(edges), members)._replace(tokens=tokens)


def _tokens(index: Index, parts: Ranges, group_of: Ints, count: int) -> list[str]:
    """Each cluster's token. Parts that touch are joined, to keep it short."""
    edges: list[list[int]] = [[] for _ in range(count)]
    columns = parts.starts.tolist(), parts.ends.tolist(), group_of.tolist()
    for start, end, group in zip(*columns, strict=True):
        if edges[group] and edges[group][-1] == start:
            edges[group][-1] = end
        else:
            edges[group] += start, end
    return [make_token(index, own) for own in edges]
