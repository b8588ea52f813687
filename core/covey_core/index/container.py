"""Named arrays in one LMDB file, sealed with a checksum and mapped without copying.

LMDB trusts its own pages and would crash on damaged ones. So a seal follows its last page,
and the whole file is checked against that before LMDB sees it.
"""

import ctypes
import os
import struct
import threading
import weakref
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import lmdb
import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from covey_core.errors import IndexFileError
from covey_core.index.mapping import map_spans, release_span
from covey_core.kernels.arrays import Bytes

FORMAT_VERSION = 2
_OLDEST_FORMAT = 1
PIECE_BYTES = 8 << 20
"""Arrays are stored in pieces: LMDB keeps a value in memory to write it, and refuses 4 GiB."""

_SEAL = struct.Struct("<8sQ16s8s")  # version, length, XXH3-128 of all before the seal, magic
_SEAL_MAGIC = b"COVEYIDX"
_MARK_AT = 256
"""The magic stands here too, where LMDB's first page is unused, to identify a cut-off file."""
_LMDB_MAGIC = struct.pack("<I", 0xBEEFC0DE)
_PAGE_HEADER = struct.Struct("<Q8x")  # begins a large value's first page; holds its number
_READ_BYTES = 1 << 19
_MOST_EXPECTED = 1 << 30
"""`Writer.expect` prepares at most this many bytes."""
_MAX_DATABASES = 32
_SPARE_MAP_BYTES = 1 << 20
"""Room in LMDB's map for its own pages, beyond the value that is being stored."""
_PIECES_OF_A_SIZE = 64
"""After so many pieces of an array, the next are PIECE_BYTES larger.

A reader maps each piece, and Linux allows a process 65,530 maps. This way an array of a terabyte
takes 4,000 of them, while a writer's buffers stay small beside the array.
"""
_REBUILD = "Copy it again from its source, or rebuild it with `covey build`."

# py-lmdb refuses to open one file twice at a time.
_opening = threading.Lock()


class ArrayInfo(msgspec.Struct, frozen=True):
    dtype: str
    shape: list[int]
    checksum: str

    def view(self, data: Bytes) -> NDArray[Any]:
        return data.view(self.dtype).reshape(self.shape)


def _bytes_of(array: NDArray[Any]) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def checksum(array: NDArray[Any]) -> str:
    return xxhash.xxh3_128_hexdigest(_bytes_of(array))


class ByteStream:
    """The bytes of an array that comes in one or more blocks."""

    def __init__(self, blocks: Iterable[NDArray[Any]]) -> None:
        self._blocks, self._digest = blocks, xxhash.xxh3_128()
        self._dtype, self._shape = "", [0]

    def __iter__(self) -> Iterator[memoryview]:
        for block in self._blocks:
            self._dtype = block.dtype.str
            self._shape = [self._shape[0] + len(block), *block.shape[1:]]
            data = _bytes_of(block)
            self._digest.update(data)
            yield data

    def info(self) -> ArrayInfo:
        """Describe what has been read."""
        return ArrayInfo(self._dtype, self._shape, self._digest.hexdigest())


class Writer:
    """Writes a new file. An array called "hierarchy/starts" goes to the database "hierarchy".

    While the caller makes one piece, a thread stores the one before, and another syncs the file.
    """

    def __init__(self, path: Path) -> None:
        self.arrays: dict[str, ArrayInfo] = {}
        with ExitStack() as resources:
            self._file = resources.enter_context(path.open("x+b"))
            env = lmdb.open(
                str(path),
                subdir=False,
                lock=False,
                sync=False,
                max_dbs=_MAX_DATABASES,
                map_size=_SPARE_MAP_BYTES,
                lib_version=0,
            )
            self._env = resources.enter_context(env)
            self._threads = resources.enter_context(ThreadPoolExecutor(3))
            self._is_writing = threading.Event()
            resources.callback(self._is_writing.set)
            self._resources = resources.pop_all()
        self._storing = self._syncing = self._threads.submit(lambda: None)
        # Padding makes every piece a large value whose data starts on a page boundary.
        self._padding = self._env.stat()["psize"] - _PAGE_HEADER.size
        self._buffers = deque(np.zeros((2, self._padding + PIECE_BYTES), np.uint8))

    def __enter__(self) -> Writer:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def expect(self, size: int) -> None:
        """Have the system allocate cache pages for a file of `size`, until the first array comes.

        In a virtual machine, allocating a page can take ten times as long as filling it.
        """

        def read_holes() -> None:
            block = bytearray(_READ_BYTES)
            for at in range(0, min(size, _MOST_EXPECTED), _READ_BYTES):
                if not self._is_writing.is_set():
                    os.preadv(self._file.fileno(), [block], at)

        with suppress(OSError):  # `size` is an estimate, so the real file may still fit.
            self._file.truncate(max(size, self._length()))
            self._threads.submit(read_holes)

    def add(self, name: str, blocks: Iterable[NDArray[Any]]) -> None:
        """Store the concatenation of one or more blocks."""
        stream = ByteStream(blocks)
        for number, piece in enumerate(self._pieces(stream)):
            self._put(*_address(name, number), piece)
        self.arrays[name] = stream.info()

    def seal(self, settings: bytes) -> None:
        """Finish the file and make it durable."""
        version, descriptor = str(FORMAT_VERSION).encode(), self._file.fileno()
        self._put("settings", "format_version", version)
        self._put("settings", "settings", settings)
        self._put("checksums", "arrays", msgspec.json.encode(self.arrays))
        self._storing.result()
        os.pwrite(descriptor, _SEAL_MAGIC, _MARK_AT)
        length = self._file.seek(self._file.truncate(self._length()))
        self._file.write(_SEAL.pack(version, length, _digest(descriptor, length), _SEAL_MAGIC))
        self._file.flush()
        self._syncing.result()
        os.fsync(descriptor)

    def _length(self) -> int:
        return (self._env.info()["last_pgno"] + 1) * self._env.stat()["psize"]

    def _pieces(self, blocks: Iterable[memoryview]) -> Iterator[memoryview]:
        used = number = 0
        for block in blocks:
            while block:
                if not used:
                    piece, used = self._next_buffer(number), self._padding
                size = min(len(block), len(piece) - used)
                piece[used : used + size], block, used = block[:size], block[size:], used + size
                if used == len(piece):
                    yield piece
                    used, number = 0, number + 1
        if used:
            yield piece[:used]

    def _next_buffer(self, number: int) -> memoryview:
        """Room for this piece of an array. Two buffers take turns: one is filled, one stored."""
        size = self._padding + PIECE_BYTES * (1 + number // _PIECES_OF_A_SIZE)
        self._buffers.rotate()
        if self._buffers[0].size < size:
            self._buffers[0] = np.zeros(size, np.uint8)
        return self._buffers[0][:size].data

    def _put(self, database: str, key: str, value: bytes | memoryview) -> None:
        self._is_writing.set()
        self._storing.result()
        self._storing = self._threads.submit(self._store, database, key, value)
        if self._syncing.done():
            self._syncing.result()
            self._syncing = self._threads.submit(os.fsync, self._file.fileno())

    def _store(self, database: str, key: str, value: bytes | memoryview) -> None:
        # The map grows with the file, as address space can be limited too.
        self._env.set_mapsize(self._length() + len(value) + _SPARE_MAP_BYTES)
        handle = self._env.open_db(database.encode())
        with self._env.begin(handle, write=True) as transaction:
            transaction.put(key.encode(), value)


def _address(name: str, piece: int) -> tuple[str, str]:
    database, _, key = name.partition("/")
    return database, f"{key}/{piece:06}"


def _digest(descriptor: int, length: int) -> bytes:
    # The file is read, not mapped: were it to shrink meanwhile, a map would kill the process.
    digest, block, done = xxhash.xxh3_128(), memoryview(bytearray(_READ_BYTES)), 0
    while done < length and (size := os.preadv(descriptor, [block[: length - done]], done)):
        digest.update(block[:size])
        done += size
    return digest.digest()


def _is_lmdb(descriptor: int) -> bool:
    return os.pread(descriptor, len(_LMDB_MAGIC), _PAGE_HEADER.size) == _LMDB_MAGIC


def _is_marked(descriptor: int) -> bool:
    return _is_lmdb(descriptor) and os.pread(descriptor, len(_SEAL_MAGIC), _MARK_AT) == _SEAL_MAGIC


def looks_like_index(path: Path) -> bool:
    """Whether the file is empty or begins or ends as an index does, so that it may be replaced."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - len(_SEAL_MAGIC), 0))
        return not size or file.read() == _SEAL_MAGIC or _is_marked(file.fileno())


class Container:
    """A checked file. Its arrays stay valid for as long as anyone holds them."""

    def __init__(self, path: Path, copy: Path | None = None) -> None:
        """If there is a `copy` of the file, that is read, but messages still name `path`."""
        self.path = path
        try:
            self.file = (copy or path).open("rb", buffering=0)
            weakref.finalize(self, self.file.close)
            self.stat = os.fstat(self.file.fileno())
            self._check_seal()
            self.settings, self.infos, spans = self._read_directory()
            self.arrays: Mapping[str, NDArray[Any]] = {
                name: info.view(map_spans(self.file.fileno(), spans[name]))
                for name, info in self.infos.items()
            }
        except OSError as error:
            raise IndexFileError(f"Cannot read the index {path}: {error.strerror}.") from error

    def _check_seal(self) -> None:
        size, descriptor = self.stat.st_size, self.file.fileno()
        seal = os.pread(descriptor, _SEAL.size, max(size - _SEAL.size, 0))
        if size < _SEAL.size or not seal.endswith(_SEAL_MAGIC):
            if _is_marked(descriptor):
                raise IndexFileError(f"{self.path} is cut short: its end is missing. {_REBUILD}")
            if _is_lmdb(descriptor):  # Format 1 has no mark.
                raise IndexFileError(
                    f"{self.path} is an LMDB file, but not a Covey index, unless it is cut short."
                )
            raise IndexFileError(f"{self.path} is not a Covey index. Make one with `covey build`.")
        version_field, length, digest, _ = _SEAL.unpack(seal)
        version = version_field.rstrip(b"\0")
        if version.isdigit() and int(version) > FORMAT_VERSION:
            raise IndexFileError(
                f"{self.path} is from a newer Covey: it has format {int(version)}, and this "
                f"version reads formats up to {FORMAT_VERSION}. Upgrade Covey, or rebuild it."
            )
        if version.isdigit() and int(version) < _OLDEST_FORMAT:
            raise IndexFileError(
                f"{self.path} is too old: it has format {int(version)}, and this version reads "
                f"formats {_OLDEST_FORMAT} to {FORMAT_VERSION}. Rebuild it with `covey build`."
            )
        is_whole = version.isdigit() and length == size - _SEAL.size
        if not is_whole or _digest(descriptor, length) != digest:
            raise IndexFileError(f"{self.path} is damaged: its checksum is wrong. {_REBUILD}")

    def _read_directory(self) -> tuple[bytes, dict[str, ArrayInfo], dict[str, list[range]]]:
        """The settings, the arrays, and where in the file each array's pieces lie."""
        # Through the descriptor, as another file may have been renamed to the path by now.
        checked_file = f"/dev/fd/{self.file.fileno()}"
        with (
            _opening,
            lmdb.open(
                checked_file, subdir=False, readonly=True, lock=False, max_dbs=_MAX_DATABASES
            ) as env,
            env.begin(buffers=True) as transaction,
        ):

            def get(database: str, key: str) -> Any:
                handle = env.open_db(database.encode(), transaction, create=False)
                return transaction.get(key.encode(), db=handle)

            infos = msgspec.json.decode(get("checksums", "arrays"), type=dict[str, ArrayInfo])
            spans: dict[str, list[range]] = {name: [] for name in infos}
            for name, found in spans.items():
                while all(infos[name].shape) and (piece := get(*_address(name, len(found)))):
                    found.append(_span_in_file(piece, env.stat()["psize"]))
            return bytes(get("settings", "settings")), infos, spans


def _span_in_file(piece: memoryview, page_size: int) -> range:
    header_address = np.frombuffer(piece, np.uint8).ctypes.data - _PAGE_HEADER.size
    (page,) = _PAGE_HEADER.unpack(ctypes.string_at(header_address, _PAGE_HEADER.size))
    release_span(header_address, _PAGE_HEADER.size + len(piece))  # py-lmdb touched every page.
    return range((page + 1) * page_size, page * page_size + _PAGE_HEADER.size + len(piece))
