"""METHOD_REFINED: start from the selected nodes, then move documents, with bounded work."""

import numpy as np

from covey_core.arrays import Floats, Ints, Keys
from covey_core.clustering.assign import assign, follow_neighbours
from covey_core.clustering.exchange import exchange
from covey_core.clustering.groups import NOWHERE, Groups, make_groups, products
from covey_core.clustering.items import Items
from covey_core.clustering.merging import merge_down
from covey_core.clustering.roots import HARD, column_totals, root_passes
from covey_core.clustering.sample import Sample, release, spread, take_sample, term_columns
from covey_core.jit import kernel
from covey_core.simd import LANES, larger, load, root, store
from covey_core.sorting import lower_bound

NAMES = dict(
    df=0,
    norm=0,
    eps=1e-3,
    change=1e-3,
    size=1500,
    limit=128,
    over=1.6,
    starts=2,
    xp=6,
    xs=0.02,
    s1=345,
    s2=99,
    rest=32,
    xp2=0,
    auto=1.0,
    k0=16,
)
P = np.array(list(NAMES.values()), np.float32)


def refine(items: Items, edges: Ints, p: int) -> Ints:
    """A group's number for each item. `edges` bounds the selected nodes; p = 0 chooses the count."""
    return _refine(items, edges, p, term_columns(), P)


@kernel
def _schedule(code):
    code = int(code)
    n = 0
    c = code
    while c:
        n += 1
        c //= 10
    out = np.empty(n, np.int64)
    for i in range(n):
        out[n - 1 - i] = code % 10 % 9
        code //= 10
    return out


@kernel
def _starting_groups(picks: Ints, edges: Ints, count: int, turn: float) -> Ints:
    """Runs of whole nodes with about equal numbers of items, on a ring turned by `turn` of a run."""
    size, group_of = edges[-1], np.empty(picks.size, np.int32)
    part = 0
    for i, item in enumerate(picks):
        while edges[part + 1] <= item:
            part += 1
        is_large = (edges[part + 1] - edges[part]) * count > size
        place = item + 0.5 if is_large else (edges[part] + edges[part + 1]) / 2
        group_of[i] = int(place * count / size + turn) % count
    return group_of


@kernel
def _merge(sample: Sample, groups: Groups, p: int, P: Floats) -> tuple[Groups, float]:
    table = products(sample, groups)
    lengths = np.empty(groups.count, np.float32)
    for group in range(groups.count):
        lengths[group] = np.sqrt(max(table[group, group], np.float32(0)))
    numbers, count = merge_down(table, lengths, p, False, np.inf)
    for row in range(groups.of.size):
        groups.of[row] = numbers[groups.of[row]]
    return make_groups(sample, groups.of, count), 0.0


@kernel
def _root_table(sample: Sample, groups: Groups) -> Floats:
    """Turn the sums into a table that scores undamped vectors as a root pass would."""
    width, totals = groups.barred.size, column_totals(groups)
    for column in range(sample.terms.size):
        for lane in range(0, width, LANES):
            shares = load(groups.sums, column * width + lane) / larger(load(totals, lane), 1e-9)
            store(
                groups.sums, column * width + lane, root(larger(shares, 0)) * sample.damping[column]
            )
    return groups.sums


@kernel
def _refine(items: Items, edges: Ints, p: int, column_of: Keys, P: Floats) -> Ints:
    size = min(items.rows.size, int(P[4]))
    picks, rows, masses = (
        np.empty(size, np.int32),
        np.empty(size, np.int32),
        np.empty(size, np.float32),
    )
    for i in range(size):
        item = picks[i] = spread(i, size, items.rows.size)
        rows[i], masses[i] = (
            items.rows[item],
            np.sqrt(np.float32(items.bounds[item + 1] - items.bounds[item])),
        )
    sample = take_sample(items.vectors, rows, masses, int(P[5]), True, column_of, P)
    p = p or min(6, size)
    count = max(min(int(P[6] * p + 0.5), size // 2), p)
    best_length = -1.0
    for start in range(int(P[7])):
        groups = make_groups(sample, _starting_groups(picks, edges, count, start / P[7]), count)
        exchange(sample, groups, int(P[8]), P[9])
        if P[10]:
            root_passes(sample, groups, _schedule(P[10]), P)
            groups = make_groups(sample, groups.of, count)
        groups, _ = _merge(sample, groups, p, P)
        length = exchange(sample, groups, int(P[13]), P[9])
        if length > best_length:
            best, best_length = groups, length
    root_passes(sample, best, _schedule(P[11]), P)

    group_of = np.full(items.rows.size, NOWHERE, np.int32)
    for i in range(size):
        if sample.squares[i] > 0:
            group_of[picks[i]] = best.of[i]
    if size < items.rows.size:
        assign(
            items.vectors, items.rows, int(P[12]), column_of, _root_table(sample, best), group_of
        )
    release(sample, column_of)
    follow_neighbours(group_of)
    return group_of
