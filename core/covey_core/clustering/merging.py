"""Merge groups two at a time, knowing only the dot products of their sums."""

import numpy as np

from covey_core.arrays import Floats, Ints
from covey_core.jit import inlined, kernel


@inlined
def _cost(products: Floats, sizes: Floats, a: int, b: int, by_average: bool) -> np.float32:
    if by_average:  # Among unrelated groups, the smallest go first.
        return np.float32(1e-9) * (sizes[a] + sizes[b]) - products[a, b] / (sizes[a] * sizes[b])
    joined = products[a, a] + products[b, b] + np.float32(2) * products[a, b]
    return np.float32(sizes[a] + sizes[b] - np.sqrt(max(joined, np.float32(0))))


@kernel
def merge_down(
    products: Floats, sizes: Floats, target: int, by_average: bool, max_cost: float
) -> tuple[Ints, int]:
    """Make the cheapest merge until `target` groups remain, or it would cost over `max_cost`.

    `by_average` merges the groups whose members are most alike on average, and `sizes` counts
    members. Otherwise the cost is the loss of summed length, and `sizes` holds the lengths.
    Returns each group's new number, and how many there are. Overwrites the arguments.
    """
    count = sizes.size
    alive, merged_into = np.empty(count, np.int32), np.empty(count, np.int32)
    for group in range(count):
        alive[group] = merged_into[group] = group
    while count > target:
        least, keep, drop = np.float32(np.inf), 0, 1
        for i in range(count):
            for j in range(i + 1, count):
                cost = _cost(products, sizes, alive[i], alive[j], by_average)
                if cost < least:
                    least, keep, drop = cost, i, j
        if least > max_cost:
            break
        a, b = alive[keep], alive[drop]
        square = products[a, a] + products[b, b] + np.float32(2) * products[a, b]
        for other in alive[:count]:
            products[a, other] = products[other, a] = products[a, other] + products[b, other]
        products[a, a], merged_into[b] = square, a
        sizes[a] = sizes[a] + sizes[b] if by_average else np.sqrt(max(square, np.float32(0)))
        count -= 1
        for i in range(drop, count):
            alive[i] = alive[i + 1]
    numbers, count = np.empty(sizes.size, np.int32), 0
    for group in range(sizes.size):  # A group only ever joins an earlier one.
        numbers[group] = count if merged_into[group] == group else numbers[merged_into[group]]
        count += merged_into[group] == group
    return numbers, count
