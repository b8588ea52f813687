"""Many strings in one buffer, so that no Python loop has to touch them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey_core.kernels.arrays import Bytes, Ints, Longs, Ragged, copy_bytes, frozen
from covey_core.kernels.jit import kernel

_NEWLINE = ord("\n")


class Strings(NamedTuple):
    """String `i` is the UTF-8 in `data[starts[i]:ends[i]]`. All three are read-only.

    Strings need not touch, so they can be left where they arrived in a request.
    """

    data: Bytes
    starts: Longs
    ends: Longs

    @staticmethod
    def of(texts: Sequence[str]) -> Strings:
        strings = Strings.of_lines("\n".join(texts) + "\n")  # Quickest, if no text has two lines.
        return strings if strings.size == len(texts) else Strings.of_rows(Ragged.of_texts(texts))

    @staticmethod
    def of_lines(text: str) -> Strings:
        """Each line, the last one too, ends with a newline."""
        data = np.frombuffer(text.encode(), np.uint8)
        starts, ends = _find_lines(data)
        return Strings(data, frozen(starts), frozen(ends))

    @staticmethod
    def of_rows(rows: Ragged) -> Strings:
        return Strings(rows.values, rows.offsets[:-1], rows.offsets[1:])

    @property
    def size(self) -> int:
        return self.starts.size

    def lines(self, positions: Ints) -> str:
        """These strings, each followed by a newline."""
        return str(_as_lines(self, positions).data, "utf-8")

    def decode(self, positions: Ints | slice = slice(None)) -> list[str]:
        data = self.data.data
        spans = zip(self.starts[positions].tolist(), self.ends[positions].tolist(), strict=True)
        return [str(data[start:end], "utf-8") for start, end in spans]


@kernel
def _find_lines(data: Bytes) -> tuple[Longs, Longs]:
    count = 0
    for byte in data:
        count += byte == _NEWLINE
    starts, ends, line = np.zeros(count + 1, np.int64), np.empty(count + 1, np.int64), np.uint64(0)
    for at, byte in enumerate(data):
        ends[line] = at
        line += np.uint64(byte == _NEWLINE)
    for i in range(count):
        starts[i + 1] = ends[i] + 1
    return starts[:count], ends[:count]


@kernel
def _as_lines(strings: Strings, positions: Ints) -> Bytes:
    data, starts, ends = strings
    size = at = 0
    for i in positions:
        size += ends[i] - starts[i] + 1
    text = np.empty(size, np.uint8)
    for i in positions:
        at = copy_bytes(data, starts[i], ends[i] - starts[i], text, at) + 1
        text[at - 1] = _NEWLINE
    return text
