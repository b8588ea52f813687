"""METHOD_REFINED: start from the selected nodes, then move documents, with bounded work."""

import numpy as np

from covey_core.arrays import Floats, Ints, Keys
from covey_core.clustering.assign import assign, follow_neighbours
from covey_core.clustering.embeddings import join_embeddings
from covey_core.clustering.exchange import exchange
from covey_core.clustering.groups import NOWHERE, Groups, make_groups, products
from covey_core.clustering.items import Items
from covey_core.clustering.merging import Linkage, merge_down
from covey_core.clustering.roots import root_passes, root_table
from covey_core.clustering.sample import Sample, release, spread, take_sample, term_columns
from covey_core.entries import MAX_VECTOR_TERMS
from covey_core.jit import kernel

_BEST_TERMS = 32
NAMES = dict(
    size=1500,
    over=1.6,
    xp=2,
    xs=0.02,
    rest=32,
    auto=0.04,
    k0=16,
    turn=0,
    s1=[4, 4, 5, 5],
    s2=[6, 8, 32],
)
P = np.full(100, -1, np.float32)
S = [None, None]


def configure(**kw):
    d = {**NAMES, **kw}
    S[:] = np.array(d["s1"], np.int32), np.array(d["s2"], np.int32)
    P[: len(d)] = list({**d, "s1": 0, "s2": 0}.values())


configure()


def refine(items: Items, edges: Ints, p: int) -> Ints:
    """A group's number for each item. `edges` bounds the selected nodes; p = 0 chooses a count."""
    best_terms = MAX_VECTOR_TERMS if items.embeddings.shape[1] else _BEST_TERMS
    return _refine(join_embeddings(items), edges, p, best_terms, term_columns(), P, *S)


@kernel
def _refine(
    items: Items, edges: Ints, p: int, best_terms: int, column_of: Keys, P: Floats, S1, S2
) -> Ints:
    picks, sample = _sample_evenly(items, min(items.rows.size, int(P[0])), column_of)
    count = max(min(int(P[1] * p + 0.5) if p else int(P[6]), picks.size // 2), p, 1)
    groups = make_groups(sample, _starting_groups(picks, edges, count, P[7]), count)
    exchange(sample, groups, int(P[2]), P[3])
    root_passes(sample, groups, S1)
    groups = _merge(sample, groups, p, P)
    root_passes(sample, groups, S2)

    group_of = np.full(items.rows.size, NOWHERE, np.int32)
    for i, item in enumerate(picks):
        if sample.squares[i] > 0:
            group_of[item] = groups.of[i]
    if picks.size < items.rows.size:
        table = root_table(sample, groups)
        assign(items.vectors, items.rows, best_terms, column_of, table, group_of)
    release(sample, column_of)
    follow_neighbours(group_of)
    return group_of


@kernel
def _sample_evenly(items: Items, size: int, column_of: Keys) -> tuple[Ints, Sample]:
    picks, rows = np.empty(size, np.int32), np.empty(size, np.int32)
    masses = np.empty(size, np.float32)
    for i in range(size):
        item = picks[i] = spread(i, size, items.rows.size)
        # Copies count, but must not outweigh all else.
        rows[i], masses[i] = items.rows[item], np.sqrt(items.bounds[item + 1] - items.bounds[item])
    return picks, take_sample(items.vectors, rows, masses, True, items.companions, column_of)


@kernel
def _starting_groups(picks: Ints, edges: Ints, count: int, turn: float) -> Ints:
    """Runs of whole nodes with about equal numbers of items. A node larger than that is cut."""
    size, group_of, part = edges[-1], np.empty(picks.size, np.int32), 0
    for i, item in enumerate(picks):
        while edges[part + 1] <= item:
            part += 1
        is_large = (edges[part + 1] - edges[part]) * count > size
        place = item + 0.5 if is_large else (edges[part] + edges[part + 1]) / 2
        group_of[i] = int(place * count / size + turn) % count
    return group_of


@kernel
def _merge(sample: Sample, groups: Groups, p: int, P: Floats) -> Groups:
    table = products(sample, make_groups(sample, groups.of, groups.count))
    length = 0.0
    for group in range(groups.count):
        length += np.sqrt(abs(table[group, group]))
    linkage = Linkage(table, np.empty((0, 0), np.float32))
    numbers, count = merge_down(linkage, groups.count, p or 2, np.inf if p else P[5] * length)
    for row in range(groups.of.size):
        groups.of[row] = numbers[groups.of[row]]
    return make_groups(sample, groups.of, count)
