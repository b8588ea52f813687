"""Lists of texts in one buffer, which is how kernels write words and pass them on."""

from collections.abc import Iterable

import numpy as np

from covey_core.kernels.arrays import Bytes, copy_bytes
from covey_core.kernels.jit import inlined

END_OF_TEXT, END_OF_LIST = 0xFF, 0xFE
"""Bytes that UTF-8 never holds."""
_ESCAPED_END_OF_TEXT, _ESCAPED_END_OF_LIST = "\udcff", "\udcfe"

TextLists = Bytes
"""UTF-8, in which END_OF_TEXT follows each text and END_OF_LIST each list."""


def split_lists(written: TextLists) -> list[list[str]]:
    lists = str(written.data, "utf-8", "surrogateescape").split(_ESCAPED_END_OF_LIST)
    return [texts.split(_ESCAPED_END_OF_TEXT)[:-1] for texts in lists[:-1]]


def join_lists(lists: Iterable[Iterable[str]]) -> TextLists:
    joined = "".join([_ESCAPED_END_OF_TEXT.join([*texts, _ESCAPED_END_OF_LIST]) for texts in lists])
    return np.frombuffer(bytearray(joined, "utf-8", "surrogateescape"), np.uint8)


@inlined
def write_text(source: Bytes, start: int, end: int, written: TextLists, at: int) -> int:
    at = copy_bytes(source, start, end - start, written, at)
    written[at] = END_OF_TEXT
    return at + 1


@inlined
def end_list(written: TextLists, at: int) -> int:
    written[at] = END_OF_LIST
    return at + 1


@inlined
def has_text(written: TextLists, at: int) -> bool:
    """Whether a text starts here. Past the buffer's end, every list is empty."""
    return bool(at < written.size and written[at] != END_OF_LIST)


@inlined
def text_size(written: TextLists, start: int) -> int:
    size = 0
    while written[np.uint64(start + size)] != END_OF_TEXT:
        size += 1
    return size
