"""What the clustering methods are given."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from covey_core.index.word_vectors import NO_WORD_VECTORS
from covey_core.kernels.arrays import Ints, Keys, Ragged, offsets_of


class Items(NamedTuple):
    """The distinct vectors among the hits. A document and its duplicates are one item.

    Their order does not depend on the order of the request.
    """

    vectors: Ragged
    embeddings: NDArray[np.int8]
    companions: Keys
    rows: Ints
    """Each item's row of `vectors` and `embeddings`."""
    bounds: Ints
    """Item `i` stands for `bounds[i + 1] - bounds[i]` documents."""
    ranks: Ints
    """The ascending leaf ranks of the items that are in the hierarchy, which come first."""
    word_vectors: NDArray[np.int8] = NO_WORD_VECTORS
    """The commonest terms', if the embeddings are made of those."""

    def select(self, chosen: NDArray[np.intp]) -> Items:
        """The items at these ascending positions."""
        bounds = offsets_of(self.bounds[chosen + 1] - self.bounds[chosen]).astype(np.int32)
        ranks = self.ranks[chosen[chosen < self.ranks.size]]
        return self._replace(rows=self.rows[chosen], bounds=bounds, ranks=ranks)
