"""VRCA's features: its reconstruction of the mean of a cluster's own documents.

A neuron also remembers texts that it has lost to others, so its own weights are not shown.
"""

import numpy as np

from covey_core.hits.features import NO_FEATURE, Means, sum_by_term
from covey_core.kernels.arrays import Floats, Keys
from covey_core.kernels.jit import kernel
from covey_core.reconstruction.abilities import (
    choose_ablest,
    inter_ability,
    intra_ability,
    make_abilities,
)


@kernel
def weigh_ablest(means: Means, most: int, scratch: Keys) -> Floats:
    """The `most` features that represent each cluster best keep their means as weights."""
    totals, clusters = sum_by_term(means.terms, means.means, scratch), means.offsets.size - 1
    weights = np.full(totals.size, NO_FEATURE, np.float32)
    for cluster in range(clusters):
        first, count = means.offsets[cluster], means.offsets[cluster + 1] - means.offsets[cluster]
        abilities = make_abilities(count)
        for i in range(count):
            mean = means.means[first + i]
            abilities.intra[i] = intra_ability(mean, means.mean_squares[first + i], mean)
            abilities.inter[i] = inter_ability(mean, totals[first + i], clusters)
        for i in choose_ablest(abilities, count, most):
            weights[first + i] = means.means[first + i]
    return weights
