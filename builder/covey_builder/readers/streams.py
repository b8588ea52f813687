"""From a file or standard input to blocks of bytes and to lines, however it is compressed."""

import bz2
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from compression import zstd
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from io import BytesIO
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from covey_builder.readers.records import BLOCK_BYTES
from covey_core.errors import CoveyError
from covey_core.limits import LIMITS

STDIN = "-"
MAX_RECORD_BYTES = 8 * LIMITS["document_bytes"]
"""A record's size as written: escapes can make a text six times as long."""

_LOOK_AHEAD_IN_MEMORY = 4 * BLOCK_BYTES
_MAGIC_BYTES = 8
_URL = re.compile(r"\w+://")
_LOGIN = re.compile(r"(?s)^(\w+://).*@|^[^/:]+:.*@(?=[^/]+/)")
"""The USER:PASSWORD@ of an address, with or without a scheme before it."""
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ\0": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
}


class UnreadableError(CoveyError):
    """A file whose bytes cannot be had, or are not text."""


class _Counted:
    """A stream that reports how much is read, and whose first bytes are known in advance."""

    def __init__(self, file: IO[bytes], advance: Callable[[int], None]) -> None:
        self._file = file
        self._advance = advance
        self.head = file.read(_MAGIC_BYTES)  # A pipe's `peek` may return a single byte.

    def read(self, size: int) -> bytes:
        head, self.head = self.head[:size], self.head[size:]
        data = head + self._file.read(size - len(head))
        self._advance(len(data))
        return data


def is_url(source: str) -> bool:
    return bool(_URL.match(source))


def display_name(source: str) -> str:
    """A source as messages name it: without credentials, and unable to steer a terminal."""
    if source == STDIN:
        return "standard input"
    source = _LOGIN.sub(r"\1", source)
    if is_url(source):
        source = source.partition("?")[0]
    return source if source.isprintable() else repr(source)


def read_blocks(source: str | Path, advance: Callable[[int], None]) -> Iterator[bytes]:
    """The source's bytes, decompressed. `advance` hears how many were read from it."""
    try:
        with _opened(source) as file:
            stream = _Counted(file, advance)
            for magic, decompress in _DECOMPRESSORS.items():
                if stream.head.startswith(magic):
                    stream = decompress(stream)
                    break
            while block := stream.read(BLOCK_BYTES):
                yield block
    except EOFError as error:
        name = display_name(str(source))
        raise UnreadableError(f"{name} is cut short: its compressed data has no end.") from error
    except (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        raise unreadable(source, error) from error


def _opened(source: str | Path) -> AbstractContextManager[IO[bytes]]:
    if isinstance(source, Path):  # It is a file, even if it is called "-".
        return source.open("rb")
    return nullcontext(sys.stdin.buffer) if source == STDIN else Path(source).open("rb")


def unreadable(source: object, error: Exception) -> UnreadableError:
    cause = getattr(error, "strerror", None) or f"its compressed data is damaged ({error})"
    return UnreadableError(f"Cannot read {display_name(str(source))}: {cause}.")


def peek(blocks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """The first block, and all the blocks."""
    first = next(blocks, b"")
    return first, chain([first], blocks)


def look_ahead(
    blocks: Iterator[bytes], inspect: Callable[[Iterator[bytes]], bytes], name: str
) -> tuple[bytes, Iterator[bytes]]:
    """What `inspect` makes of as many blocks as it takes, and all the blocks."""
    taken = SpooledTemporaryFile(_LOOK_AHEAD_IN_MEMORY)  # noqa: SIM115

    def keep(block: bytes) -> bytes:
        taken.write(block)
        return block

    def again() -> Iterator[bytes]:
        with taken:
            taken.seek(0)
            yield from iter(partial(taken.read, BLOCK_BYTES), b"")
        yield from blocks

    with temporary_storage(name):
        return inspect(map(keep, blocks)), again()


@contextmanager
def temporary_storage(name: str) -> Iterator[None]:
    """Explain a failure to write part of source `name` to the temporary folder."""
    try:
        yield
    except OSError as error:
        raise CoveyError(f"Cannot copy {name} to a temporary file: {error.strerror}.") from error


def whole_lines(blocks: Iterable[bytes], name: str) -> Iterator[tuple[int, list[bytes]]]:
    """Lists of lines with their ends, each list with the number of its first line."""
    number, rest = 1, bytearray()
    for block in blocks:
        lines = BytesIO(block).readlines()
        tail = lines.pop() if lines and not block.endswith(b"\n") else b""
        if lines:
            lines[0] = bytes(rest) + lines[0]
            yield number, lines
            number, rest = number + len(lines), bytearray()
        rest += tail
        if len(rest) > MAX_RECORD_BYTES:
            raise too_long(name, number)
    if rest:
        yield number, [bytes(rest)]


def too_long(name: str, line: int) -> CoveyError:
    return CoveyError(
        f"{name}, line {line}: one record runs on for more than {MAX_RECORD_BYTES >> 20} MiB."
    )
