"""Partial tuning (section 3.1): each text in turn finds its neuron and draws it nearer."""

from typing import NamedTuple

import numpy as np

from covey_core.arrays import Floats, Ints
from covey_core.clustering.groups import NOWHERE, best_group
from covey_core.jit import inlined, kernel
from covey_core.options import Checkpoint
from covey_core.reconstruction.neurons import Neurons, add
from covey_core.reconstruction.steps import steps
from covey_core.reconstruction.texts import Sparse
from covey_core.simd import LANES, load, prefetch, splat, store


class Fit(NamedTuple):
    """For each neuron, sums over the texts that it won."""

    wins: Floats
    similarities: Floats
    margins: Floats
    """By how much it beat the runner-up."""


def tune(
    neurons: Neurons, texts: Sparse, batch: Ints, gain: float, neighbours_gain: float,
    checkpoint: Checkpoint,
) -> tuple[Ints, Fit]:  # fmt: skip
    """Returns each text's winner, or NOWHERE. With no gain, the neurons do not change."""
    winners = np.empty(batch.size, np.int32)
    fit = Fit(*np.zeros((3, neurons.masses.size), np.float32))
    work = batch.size * texts.columns.size // texts.size * (neurons.scales.size // LANES + 1)
    for part in steps(batch.size, work, checkpoint):
        _tune(neurons, texts, batch[part], gain, neighbours_gain, winners[part], fit)
    return winners, fit


@inlined
def _similarities(neurons: Neurons, texts: Sparse, text: int, scores: Floats) -> None:
    """Equation 4. Only the features that the text and a neuron share add to its score."""
    table, width = neurons.table, scores.size
    for lane in range(0, width, LANES):
        even, odd = splat(0), splat(0)
        for at in range(texts.offsets[text], texts.offsets[text + 1]):
            even, odd = odd, even + load(table, texts.columns[at] * width + lane) * texts.values[at]
        store(scores, lane, (even + odd) * load(neurons.scales, lane))


@inlined
def _adjust(neurons: Neurons, neuron: int, texts: Sparse, text: int, gain: np.float32) -> None:
    """Equation 5, with the learning rate gain / mass."""
    neurons.masses[neuron] += gain
    add(neurons, neuron, texts, text, gain)


@inlined
def _lightest(masses: Floats) -> int:
    lightest = 0
    for neuron in range(masses.size):
        if masses[neuron] < masses[lightest]:
            lightest = neuron
    return lightest


@kernel
def _tune(
    neurons: Neurons, texts: Sparse, batch: Ints, gain: float, neighbours_gain: float,
    winners: Ints, fit: Fit,
) -> None:  # fmt: skip
    count, scores = neurons.masses.size, np.empty(neurons.scales.size, np.float32)
    for i, text in enumerate(batch):
        coming = texts.offsets[batch[min(i + 4, batch.size - 1)]]
        prefetch(texts.columns, coming)
        prefetch(texts.values, coming)
        _similarities(neurons, texts, text, scores)
        winner, best = best_group(scores)
        if best > 0:
            winners[i], scores[winner] = winner, 0
            fit.wins[winner] += 1
            fit.similarities[winner] += best
            fit.margins[winner] += best - best_group(scores)[1]
        else:
            winners[i], winner = NOWHERE, _lightest(neurons.masses)
        if gain and texts.offsets[text] < texts.offsets[text + 1]:
            _adjust(neurons, winner, texts, text, np.float32(gain))
            for side in range(min(count - 1, 2) if neighbours_gain else 0):
                neighbour = (winner + count + 2 * side - 1) % count
                _adjust(neurons, neighbour, texts, text, np.float32(neighbours_gain))
