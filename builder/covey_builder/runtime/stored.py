"""A stage's result on disk: named tuples of arrays in one file."""

import os
import struct
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import xxhash
from numpy.typing import NDArray

from covey_core.index.container import ArrayInfo, ByteStream, checksum
from covey_core.index.mapping import map_spans
from covey_core.index.naming import assemble, named_arrays

Blocks = Iterable[tuple[str, Iterable[NDArray[Any]]]]
"""Named arrays, each in one or more blocks."""

# The arrays come first, then a table of contents, then that table's position.
_Contents = dict[str, tuple[int, int, ArrayInfo]]
_POSITION = struct.Struct("<Q")
_ALIGNMENT = 64
_DRAFT, _SPENT = ".draft", ".spent"


@dataclass(frozen=True)
class Stored[Part]:
    """A handle to a result's file. It is small enough to send to any worker."""

    kind: type[Part]
    path: Path
    name: str = ""

    def part[Inner](self, kind: type[Inner], name: str) -> Stored[Inner]:
        """A handle to one field, such as "documents/vectors"."""
        return Stored(kind, self.path, name)

    def load(self) -> Part:
        """Map the arrays. Their memory is given back when the last reference goes."""
        return assemble(self.kind, {name: array for name, array, _ in _read(self.path)}, self.name)

    def save(self, blocks: Blocks) -> str:
        """Returns a checksum. The file appears whole, even if two workers run the same task."""
        draft, contents = self.path.with_name(uuid.uuid4().hex + _DRAFT), _Contents()
        with draft.open("wb") as file:
            for name, parts in blocks:
                file.write(bytes(-file.tell() % _ALIGNMENT))
                start, stream = file.tell(), ByteStream(parts)
                file.writelines(stream)
                contents[name] = start, file.tell(), stream.info()
            table = msgspec.json.encode(contents)
            file.write(table + _POSITION.pack(file.tell()))
        draft.replace(self.path)
        return xxhash.xxh3_128_hexdigest(table)

    def discard(self) -> None:
        """Delete a result that no stage needs any more. A mark stays, so it is not made again."""
        self.path.with_suffix(_SPENT).touch()
        self.path.unlink(missing_ok=True)

    def is_done(self) -> bool:
        return self.path.exists() or self.path.with_suffix(_SPENT).exists()


def is_sound(folder: Path) -> bool:
    """Whether all results in the folder are whole. None is synced, so a power cut may tear one."""
    try:
        for draft in folder.glob(f"*{_DRAFT}"):
            draft.unlink()
        results = (path for path in folder.iterdir() if not path.suffix)
        return all(checksum(a) == info.checksum for path in results for _, a, info in _read(path))
    except OSError, ValueError, struct.error, msgspec.DecodeError:
        return False


def _read(path: Path) -> list[tuple[str, NDArray[Any], ArrayInfo]]:
    with path.open("rb") as file:
        data = map_spans(file.fileno(), [range(file.seek(0, os.SEEK_END))])
    (position,) = _POSITION.unpack(data[-_POSITION.size :].data)
    contents = msgspec.json.decode(data[position : -_POSITION.size].data, type=_Contents)
    return [(name, info.view(data[at:end]), info) for name, (at, end, info) in contents.items()]


def whole(part: Any, name: str = "") -> Blocks:
    """The arrays of a named tuple, each as one block."""
    return ((path, [array]) for path, array in named_arrays(part, name))


def pool(parts: Sequence[Any], name: str = "") -> Blocks:
    """The rows of all parts, stored or not, one part after another."""

    def arrays(part: Any) -> dict[str, NDArray[Any]]:
        return dict(named_arrays(part.load() if isinstance(part, Stored) else part, name))

    def blocks(path: str) -> Iterator[NDArray[Any]]:
        passed = 0
        for number, part in enumerate(parts):
            array = arrays(part)[path]
            if path.endswith("offsets"):
                # Only the first part keeps its leading zero.
                array = (array[1:] if number else array) + passed
                passed = array[-1] if array.size else passed
            yield array

    return ((path, blocks(path)) for path in arrays(parts[0]))
