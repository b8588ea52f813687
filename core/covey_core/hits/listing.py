"""List each group's hits in the request's order, and sample them for its label."""

from typing import NamedTuple

import numpy as np

from covey_core.answer import UNCLUSTERED
from covey_core.hits.resolving import Ranked
from covey_core.kernels.arrays import Ints
from covey_core.kernels.jit import kernel
from covey_core.kernels.sampling import sample_groups
from covey_core.labels.tallying import sample_size


class Listing(NamedTuple):
    """`members` and `unclustered` are positions in the request."""

    assignments: Ints
    unclustered: Ints
    sizes: Ints
    member_counts: Ints
    members: Ints
    sample_offsets: Ints
    sample: Ints
    """Ranks."""

    def of_groups(self, first: int, last: int) -> Listing:
        """With only the groups from `first` to `last`."""
        counts, offsets = self.member_counts, self.sample_offsets[first : last + 1]
        return self._replace(
            sizes=self.sizes[first:last],
            member_counts=counts[first:last],
            members=self.members[counts[:first].sum() : counts[:last].sum()],
            sample_offsets=offsets - offsets[0],
            sample=self.sample[offsets[0] : offsets[-1]],
        )


@kernel
def list_members(ranked: Ranked, group_of: Ints, count: int, listed: int) -> Listing:
    """List up to `listed` hits of each group."""
    has_hits = np.zeros(count, np.bool_)  # A kept topic may have none.
    for group in group_of:
        if group >= 0:
            has_hits[group] = True
    sampled = sample_size(int(has_hits.sum()))
    picks = sample_groups(ranked.bounds[:-1], ranked.bounds[1:], group_of, count, sampled)
    sample = picks.positions
    for i, position in enumerate(sample):
        sample[i] = ranked.hits[position]
    counts, edges = np.empty(count, np.int32), np.zeros(count + 1, np.int32)
    for group, size in enumerate(picks.sizes):
        counts[group] = min(size, listed)
        edges[group + 1] = edges[group] + counts[group]
    assignments, unclustered = ranked.item_of.copy(), np.empty(ranked.item_of.size, np.int32)
    members, ends, left_out = np.empty(edges[-1], np.int32), edges.copy(), 0
    for position, item in enumerate(ranked.item_of):
        group = assignments[position] = group_of[item] if item >= 0 else item
        if not ranked.is_first[position]:
            continue
        if group == UNCLUSTERED:
            unclustered[left_out], left_out = position, left_out + 1
        elif group >= 0 and ends[group] < edges[group + 1]:
            members[ends[group]] = position
            ends[group] += 1
    return Listing(
        assignments, unclustered[:left_out], picks.sizes, counts, members, picks.offsets, sample
    )
