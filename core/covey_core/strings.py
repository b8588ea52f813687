"""Many strings in one buffer, so that no Python loop has to touch them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey_core.arrays import Bytes, Ints, Longs, Ragged, frozen


class Strings(NamedTuple):
    """String `i` is the UTF-8 in `data[starts[i]:ends[i]]`. All three are read-only.

    Strings need not touch, so they can be left where they arrived in a request.
    """

    data: Bytes
    starts: Longs
    ends: Longs

    @staticmethod
    def of(texts: Sequence[str]) -> "Strings":
        strings = Strings.of_lines("\n".join(texts) + "\n")  # Quickest, if no text has two lines.
        return strings if strings.size == len(texts) else Strings.of_rows(Ragged.of_texts(texts))

    @staticmethod
    def of_lines(text: str) -> "Strings":
        """Each line, the last one too, ends with a newline."""
        data = np.frombuffer(text.encode(), np.uint8)
        edges = np.concatenate(([-1], np.flatnonzero(data == ord("\n"))))
        return Strings(data, frozen(edges[:-1] + 1), frozen(edges[1:]))

    @staticmethod
    def of_rows(rows: Ragged) -> "Strings":
        return Strings(rows.values, rows.offsets[:-1], rows.offsets[1:])

    @property
    def size(self) -> int:
        return self.starts.size

    def decode(self, positions: Ints | slice = slice(None)) -> list[str]:
        data = self.data.data
        spans = zip(self.starts[positions].tolist(), self.ends[positions].tolist(), strict=True)
        return [str(data[start:end], "utf-8") for start, end in spans]
