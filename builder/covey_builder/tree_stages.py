"""The stages that arrange pooled documents in a hierarchy."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from covey_builder.companions import find_companions
from covey_builder.neighbours import InvertedIndex, blend, invert
from covey_builder.nodes import make_centroids, make_hierarchy
from covey_builder.tree import COPY, UNDIVIDED, Layout, grow
from covey_builder.workspace import Stored, Workspace, pool
from covey_core.arrays import Ints, Keys, Ragged
from covey_core.collection import Collection, fingerprints
from covey_core.errors import CoveyError
from covey_core.hierarchy import Hierarchy
from covey_core.text.lexicon import Lexicon

_ROWS_IN_A_TASK = 50_000


class Distinct(NamedTuple):
    """The different vectors, and an inverted index of them."""

    rows: Ints
    of_row: Ints
    """Each row's position in `rows`; past the last one if it has no usable word."""
    inverted: InvertedIndex


class Companions(NamedTuple):
    companions: Keys


def accompany(
    documents: Stored[Collection], distinct: Stored[Distinct], work: Workspace
) -> list[Stored[Companions]]:
    """Every term's companions, in parts."""
    tasks = [
        (documents, distinct, terms) for terms in _ranges(distinct.load().inverted.rows.row_count)
    ]
    return work.map("Relating words", Companions, relate_terms, tasks)


def relate_terms(
    documents: Stored[Collection], distinct: Stored[Distinct], part: range
) -> Companions:
    terms = np.arange(part.start, part.stop, dtype=np.int32)
    return Companions(find_companions(documents.load().vectors, distinct.load().inverted, terms))


def arrange(
    documents: Stored[Collection], distinct: Stored[Distinct], work: Workspace
) -> Stored[Layout]:
    """Cluster the different vectors, each blended with its neighbours, and add the copies."""
    size = distinct.load().rows.size
    tasks = [(documents, distinct, rows) for rows in _ranges(size)]
    blends = work.map("Finding neighbours", Ragged, blend_rows, tasks)
    blended = work.run("Finding neighbours", Ragged, pool, blends)
    top = work.run("Growing the tree", Layout, grow_top, blended)
    tasks = [(blended, top, rows) for rows in _branches(top.load())]
    branches = work.map("Growing the tree", Layout, grow_branches, tasks)
    return work.run("Growing the tree", Layout, add_copies, distinct, branches)


def summarise(
    documents: Stored[Collection], layout: Stored[Layout], work: Workspace
) -> tuple[Stored[Hierarchy], list[Stored[Ragged]]]:
    """The nodes, and their centroids in parts."""
    hierarchy = work.put(make_hierarchy(layout.load().joins))
    node_ranges = _ranges(hierarchy.load().starts.size)
    tasks = [(documents, layout, hierarchy, nodes) for nodes in node_ranges]
    return hierarchy, work.map("Summing centroids", Ragged, sum_centroids, tasks)


def _ranges(size: int) -> list[range]:
    return [range(at, min(at + _ROWS_IN_A_TASK, size)) for at in range(0, size, _ROWS_IN_A_TASK)]


def _branches(top: Layout) -> list[range]:
    edges = [*np.flatnonzero(top.joins != UNDIVIDED).tolist(), top.rows.size]
    return [range(start, end) for start, end in pairwise(edges)]


def find_distinct(documents: Stored[Collection], lexicon: Stored[Lexicon]) -> Distinct:
    collection = documents.load()
    hashes = fingerprints(collection.vectors, collection.embeddings)
    if not hashes.any():
        raise CoveyError(
            f"None of the {hashes.size:,} documents has a usable word: they are empty, or hold "
            "only stop words and signs. Check that --text-field names the right field."
        )
    _, firsts, of_row = np.unique(hashes, return_index=True, return_inverse=True)
    rows = np.sort(firsts[hashes[firsts] != 0]).astype(np.int32)
    positions = np.full(hashes.size, rows.size, np.int32)
    positions[rows] = np.arange(rows.size)
    inverted = invert(collection.vectors, rows, lexicon.load().terms.size)
    return Distinct(rows, positions[firsts[of_row]], inverted)


def blend_rows(documents: Stored[Collection], distinct: Stored[Distinct], part: range) -> Ragged:
    rows, _, inverted = distinct.load()
    return blend(documents.load().vectors, rows[part.start : part.stop], inverted)


def grow_top(blended: Stored[Ragged]) -> Layout:
    vectors = blended.load()
    return grow(vectors, np.arange(vectors.row_count, dtype=np.int32), 0, _ROWS_IN_A_TASK)


def grow_branches(blended: Stored[Ragged], top: Stored[Layout], part: range) -> Layout:
    rows, joins = top.load()
    edges = [joins[at] for at in (part.start, part.stop) if 0 < at < joins.size]
    branch = grow(blended.load(), rows[part.start : part.stop], int(max(edges)) + 1 if edges else 0)
    branch.joins[0] = joins[part.start]
    return branch


def add_copies(distinct: Stored[Distinct], branches: list[Stored[Layout]]) -> Layout:
    """The layout of all rows. Those without a usable word come last, and have no join."""
    leaves, leaf_joins = map(np.concatenate, zip(*(b.load() for b in branches), strict=True))
    ranks = np.full(leaves.size + 1, leaves.size, np.int32)
    ranks[leaves] = np.arange(leaves.size)
    row_ranks = ranks[distinct.load().of_row]
    copies = np.bincount(row_ranks)[: leaves.size]
    joins = np.full(copies.sum(), COPY, np.uint8)
    joins[np.cumsum(copies) - copies] = leaf_joins
    return Layout(np.argsort(row_ranks, kind="stable").astype(np.int32), joins)


def sum_centroids(
    documents: Stored[Collection], layout: Stored[Layout], hierarchy: Stored[Hierarchy], part: range
) -> Ragged:
    nodes = np.arange(part.start, part.stop, dtype=np.int32)
    return make_centroids(documents.load().vectors, layout.load().rows, hierarchy.load(), nodes)
