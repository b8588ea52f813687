"""A cluster's most typical documents."""

import numpy as np

from covey_core.index.collection import Collection
from covey_core.kernels.arrays import Floats, Ints, Keys
from covey_core.kernels.entries import term_of, weight_of
from covey_core.kernels.hashing import same_bytes
from covey_core.kernels.jit import inlined, kernel
from covey_core.kernels.simd import prefetch
from covey_core.kernels.sorting import keep_best
from covey_core.kernels.text_lists import TextLists, end_list, write_text
from covey_core.text.wording import BOILERPLATE

EXEMPLARS = 3
NO_EXEMPLAR = -1
_BEST_WORDS = 20
"""A document is judged by its heaviest words, so that a long one does not win by its length."""


@kernel
def typicality(
    documents: Collection, rows: Ints, number_of: Keys, term_scores: Floats, labelled: np.uint64
) -> Floats:
    """How well each document's best words score as terms. `labelled` has a bit for each row."""
    offsets, entries = documents.vectors
    scores = np.zeros(rows.size, np.float32)
    for i, row in enumerate(rows):
        score = np.float32(0)
        for at in range(offsets[row], min(offsets[row + 1], offsets[row] + _BEST_WORDS)):
            if documents.uses.values[at] != BOILERPLATE:
                score += np.sqrt(term_scores[number_of[term_of(entries[at])]]) * weight_of(
                    entries[at]
                )
        has_title = documents.titles.offsets[row] < documents.titles.offsets[row + 1]
        has_label = labelled >> np.uint64(i) & np.uint64(1) != 0
        scores[i] = score * (1 + has_title) * (1 + has_label)
    return scores


@kernel
def choose_exemplars(documents: Collection, rows: Ints, typicalities: Floats, chosen: Ints) -> None:
    """Fill `chosen` with the most typical rows. Their titles differ, or are empty."""
    scores, found = np.empty(EXEMPLARS, np.float32), 0
    for place, row in enumerate(rows):
        score = typicalities[place]
        if found == chosen.size and score <= scores[found - 1]:
            continue
        for i in range(found):
            if _same_title(documents, row, chosen[i]):
                keep_best(scores, chosen[: i + 1], i + 1, score, row)  # The better one stays.
                break
        else:
            is_duplicate = False
            for i in range(found):
                is_duplicate |= scores[i] == score
            if not is_duplicate:
                found = keep_best(scores, chosen, found, score, row)
    for row in chosen[:found]:
        prefetch(documents.titles.values, documents.titles.offsets[row])
        prefetch(documents.ids.values, documents.ids.offsets[row])


@inlined
def _same_title(documents: Collection, row: int, other: int) -> bool:
    offsets, data = documents.titles
    start, end = offsets[row], offsets[row + 1]
    return bool(
        start < end and same_bytes(data, start, end, data, offsets[other], offsets[other + 1])
    )


@kernel
def write_exemplars(documents: Collection, exemplars: Ints) -> TextLists:
    """For each row of `exemplars`, a list of ids and titles in turn."""
    size = len(exemplars)
    for row in exemplars.ravel():
        for offsets, _ in (documents.ids, documents.titles):
            size += offsets[row + 1] - offsets[row] + 1 if row != NO_EXEMPLAR else 0
    written, at = np.empty(size, np.uint8), 0
    for rows in exemplars:
        for row in rows:
            for offsets, data in (documents.ids, documents.titles):
                if row != NO_EXEMPLAR:
                    at = write_text(data, offsets[row], offsets[row + 1], written, at)
        at = end_list(written, at)
    return written
