"""The map's neurons while they learn: one term-major table, so that a text meets all at once.

A neuron's weights w are the mean of the texts that it has learnt, and its mass m is their number,
each counted by its gain. The table stores √(m·w). Adding a text to the sum m·w then touches only
that text's terms, and the other weights decay because m grows.
"""

from typing import NamedTuple

import numpy as np

from covey_core.kernels.arrays import Floats, Keys
from covey_core.kernels.jit import inlined, kernel
from covey_core.kernels.simd import in_lanes
from covey_core.reconstruction.ring import Ring
from covey_core.reconstruction.texts import Sparse

_FAINTEST = np.float32(1e-15)
"""The least that a cell can fall to, since 0 means that the neuron lacks the feature."""


class Neurons(NamedTuple):
    """Neighbours on the ring have neighbouring numbers."""

    table: Floats
    """Shape (the texts' columns, `in_lanes(neurons)`)."""
    rooted: bool
    """False if the table holds m·w itself."""
    masses: Floats
    squares: Floats
    """The squared length of each column of the table."""
    scales: Floats
    """The reciprocal of each length, or 0."""
    features: Keys
    feature_counts: Keys
    """Neuron `i` has weights in the columns `features[i, :feature_counts[i]]`."""


class Room(NamedTuple):
    """The memory for some neurons. Each round must leave the cells all zero."""

    cells: Floats
    features: Keys
    rooted: bool

    @staticmethod
    def of(columns: int, most: int, rooted: bool) -> Room:
        cells = np.zeros(columns * in_lanes(most), np.float32)
        return Room(cells, np.empty((most, columns), np.uint32), rooted)


@inlined
def add(neurons: Neurons, neuron: int, vectors: Sparse, row: int, gain: np.float32) -> None:
    """Add a multiple of a vector to the neuron's sum m·w."""
    table, features, i = neurons.table, neurons.features, np.uint32(neuron)
    count, growth = np.uint64(neurons.feature_counts[i]), np.float32(0)
    for at in range(vectors.offsets[row], vectors.offsets[row + 1]):
        column, step = vectors.columns[at], gain * vectors.values[at]
        old = table[column, i]
        # Always write the column, but count it only if it is new. The list cannot overflow, as it
        # has a cell for column 0, which is never a feature.
        features[i, count] = column
        count += np.uint64(old == 0)
        if neurons.rooted:
            table[column, i] = np.sqrt(max(old * old + step, _FAINTEST))
            growth += step
        else:
            table[column, i] = max(old + step, _FAINTEST)
            growth += step * (old + old + step)
    neurons.feature_counts[i] = count
    square = neurons.squares[i] = neurons.squares[i] + growth
    neurons.scales[i] = np.float32(1) / np.sqrt(square) if square > 0 else np.float32(0)


@inlined
def weight(neurons: Neurons, neuron: int, column: np.uint32) -> np.float32:
    cell = neurons.table[column, np.uint32(neuron)]
    return np.float32((cell * cell if neurons.rooted else cell) / neurons.masses[neuron])


@kernel
def lay_out(room: Room, ring: Ring) -> Neurons:
    """Write the ring into the table. Equation 3: each neuron is the mean of its two parents."""
    count, columns = ring.masses.size, room.features.shape[1]
    width, masses = in_lanes(count), ring.masses.copy()
    table = room.cells[: columns * width].reshape((columns, width))
    squares, scales = np.zeros(width, np.float32), np.zeros(width, np.float32)
    counts = np.zeros(count, np.uint32)
    neurons = Neurons(table, room.rooted, masses, squares, scales, room.features, counts)
    for neuron in range(count):
        first, second = ring.parents[neuron, 0], ring.parents[neuron, 1]
        if first == second:
            add(neurons, neuron, ring.vectors, first, masses[neuron])
        else:
            add(neurons, neuron, ring.vectors, first, masses[neuron] / np.float32(2))
            add(neurons, neuron, ring.vectors, second, masses[neuron] / np.float32(2))
    return neurons
