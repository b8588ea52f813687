"""Resolve a request's ids to distinct vectors, in an order that the request cannot influence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey_core.answer import UNCLUSTERED, UNKNOWN
from covey_core.clustering.items import Items
from covey_core.clustering.sample import NO_COMPANIONS
from covey_core.errors import RequestError
from covey_core.hits.documents import Documents
from covey_core.hits.inline import mix_in
from covey_core.hits.inline_text import InlineText
from covey_core.index.collection import Collection
from covey_core.index.id_table import find_rows, make_id_table
from covey_core.index.opening import Index
from covey_core.kernels.arrays import Flags, Ints, Longs, frozen
from covey_core.kernels.jit import kernel, wide
from covey_core.kernels.simd import prefetch
from covey_core.kernels.sorting import radix_sort
from covey_core.kernels.strings import Strings
from covey_core.limits import LIMITS, check_size
from covey_core.options import Checkpoint, Document

_AHEAD = 32
"""How many hits before its turn a leader is prefetched."""


class Ranked(NamedTuple):
    """Requested ids in rank order. Duplicates have neighbouring ranks, and form one item."""

    item_of: Ints
    """For each requested id: its item, UNKNOWN or UNCLUSTERED."""
    is_first: Flags
    """False for an id that the request has named before."""
    hits: Ints
    """The ranks of the distinct documents that have a usable word."""
    bounds: Ints
    """Item `i` is `hits[bounds[i]:bounds[i + 1]]`."""
    firsts: Ints
    """The first of each item's hits."""
    unknown: Ints
    """The positions of the unknown ids."""


@dataclass(slots=True)
class Hits:
    """A request's ids, and the items that they stand for."""

    ids: Strings
    ranked: Ranked
    items: Items
    fetch: Callable[[Ints], tuple[Collection, Ints]]
    """Takes some of `ranked.hits`, and returns a collection and their rows in it."""
    inline: InlineText | None = None
    """The inline documents, which have the first rows of `items.vectors`."""


def resolve(
    index: Index | None,
    doc_ids: Strings | Sequence[str],
    documents: Sequence[Document],
    checkpoint: Checkpoint,
    each_alone: bool = False,
) -> Hits:
    """Look the ids up among the inline `documents` first, and then in the index.

    If `each_alone`, an inline document's vector does not depend on the other hits.
    """
    documents = Documents.of(documents)
    ids = _checked_ids(doc_ids, documents)
    if index is None:
        if ids.size and not documents:
            raise RequestError(
                "There is no index to look doc_ids up in. Send their text in documents.",
                "DOCUMENTS_REQUIRED",
                field="documents",
            )
        rows = np.full(ids.size, UNKNOWN, np.int32)
    else:
        rows = find_rows(index.contents.id_table, index.ids, ids)
        if not documents:
            return hits_at(index, ids, rows)
    mixture = mix_in(index, ids, rows, documents, checkpoint, each_alone)
    ranked = rank_hits(ids, mixture.ranks, mixture.leaders)
    leaf_ranks = mixture.leaf_ranks[ranked.firsts[ranked.firsts < mixture.leaf_ranks.size]]
    rows = mixture.rows[ranked.firsts]
    companions = index.contents.companions if index else NO_COMPANIONS
    items = Items(mixture.vectors, mixture.embeddings, companions, rows, ranked.bounds, leaf_ranks)
    items = items._replace(word_vectors=index.contents.word_vectors) if index else items
    return Hits(ids, ranked, items, mixture.fetch, mixture.text)


def hits_at(index: Index, ids: Strings, rows: Ints) -> Hits:
    """The hits for ids whose rows in the index are known."""
    ranked, stored = rank_hits(ids, rows, index.hierarchy.leaders), index.documents
    items = Items(
        stored.vectors,
        stored.embeddings,
        index.contents.companions,
        ranked.firsts,
        ranked.bounds,
        ranked.firsts,
        index.contents.word_vectors,
    )
    return Hits(ids, ranked, items, lambda ranks: (stored, ranks))


def _checked_ids(doc_ids: Strings | Sequence[str], documents: Documents) -> Strings:
    if isinstance(doc_ids, str):
        raise TypeError("doc_ids takes a list of strings, not one string")
    size = doc_ids.size if isinstance(doc_ids, Strings) else len(doc_ids)
    check_size("doc_ids", size, "doc_ids")
    if not size:
        doc_ids = documents.ids
    ids = doc_ids if isinstance(doc_ids, Strings) else Strings.of(doc_ids)
    if (at := _first_too_long(ids.starts, ids.ends, LIMITS["id_bytes"])) >= 0:
        check_size(f"doc_ids[{at}]", int(ids.ends[at] - ids.starts[at]), "id_bytes", "bytes")
    return ids


@kernel
def _first_too_long(starts: Longs, ends: Longs, limit: int) -> int:
    for i in range(starts.size):
        if ends[i] - starts[i] > limit:
            return i
    return -1


def rank_hits(ids: Strings, ranks: Ints, leaders: Ints) -> Ranked:
    """Sort the hits by rank, and list each unknown id once."""
    ranked = _sort_by_rank(ranks, leaders)
    if (unknown := ranked.unknown).size > 1:
        unknown_ids = Strings(ids.data, frozen(ids.starts[unknown]), frozen(ids.ends[unknown]))
        is_first = make_id_table(unknown_ids)[1] == np.arange(unknown.size)
        return ranked._replace(unknown=unknown[is_first])
    return ranked


@kernel
def _sort_by_rank(ranks: Ints, leaders: Ints) -> Ranked:
    """Ranks past the end of `leaders` are those of documents without a usable word."""
    size = ranks.size
    item_of, is_first = np.full(size, UNKNOWN, np.int32), np.zeros(size, np.bool_)
    pairs, unknown = np.empty(size, np.int64), np.empty(size, np.int32)
    known = highest = 0
    for position, rank in enumerate(ranks):
        if rank == UNKNOWN:
            unknown[position - known] = position
        else:
            pairs[known] = wide(rank) << 32 | position
            known, highest = known + 1, max(highest, rank)
    hits, firsts, bounds = (
        np.empty(known, np.int32),
        np.empty(known, np.int32),
        np.empty(known + 1, np.int32),
    )
    hit_count = item_count = 0
    previous = -1
    pairs = radix_sort(pairs[:known], highest + 1)
    for i in range(known):
        prefetch(leaders, pairs[min(i + _AHEAD, known - 1)] >> 32)
        rank, position = pairs[i] >> 32, pairs[i] & 0xFFFFFFFF
        is_first[position] = rank != previous
        if rank < leaders.size and rank != previous:
            if leaders[rank] > previous:  # This is no duplicate of the hit before.
                bounds[item_count], firsts[item_count] = hit_count, rank
                item_count += 1
            hits[hit_count] = rank
            hit_count += 1
        item_of[position], previous = item_count - 1 if rank < leaders.size else UNCLUSTERED, rank
    bounds[item_count] = hit_count
    hits, bounds, firsts = hits[:hit_count], bounds[: item_count + 1], firsts[:item_count]
    return Ranked(item_of, is_first, hits, bounds, firsts, unknown[: size - known])
