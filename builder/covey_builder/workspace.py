"""The folder where stages leave their results, so that a build can outgrow memory and resume."""

import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from covey_builder.progress import Progress
from covey_core.arrays import frozen
from covey_core.container import ArrayInfo, ByteStream, checksum
from covey_core.index import assemble, named_arrays

Part = TypeVar("Part")
Blocks = Iterable[tuple[str, Iterable[NDArray[Any]]]]
"""Named arrays, each in one or more blocks."""

_MANIFEST = "arrays.json"


@dataclass(frozen=True)
class Stored(Generic[Part]):
    """Named tuples of arrays in a folder. It is small, so it can be sent to any worker."""

    kind: type[Part]
    folder: Path

    def load(self) -> Part:
        """Map the arrays. Their memory is given back when the last reference goes."""
        arrays = {name: self._map(name, info) for name, info in self._manifest().items()}
        return assemble(self.kind, arrays)

    def save(self, blocks: Blocks) -> None:
        """Appears whole or not at all, even if two workers run the same task."""
        draft = self.folder.with_suffix(f".{uuid.uuid4().hex}")
        draft.mkdir()
        manifest = {name: _write(draft / name.replace("/", "."), parts) for name, parts in blocks}
        (draft / _MANIFEST).write_bytes(msgspec.json.encode(manifest))
        if not self.folder.exists():
            draft.rename(self.folder)

    def is_sound(self) -> bool:
        """Whether an earlier run left it whole. Nothing is synced, so a power cut may not have."""
        try:
            infos = self._manifest().items()
            return all(checksum(self._map(name, info)) == info.checksum for name, info in infos)
        except (OSError, ValueError, msgspec.DecodeError):
            return False

    def _manifest(self) -> dict[str, ArrayInfo]:
        content = (self.folder / _MANIFEST).read_bytes()
        return msgspec.json.decode(content, type=dict[str, ArrayInfo])

    def _map(self, name: str, info: ArrayInfo) -> NDArray[Any]:
        if not all(info.shape):
            return frozen(np.empty(info.shape, info.dtype))
        path = self.folder / name.replace("/", ".")
        return np.asarray(np.memmap(path, info.dtype, "r", shape=tuple(info.shape)))


def _write(path: Path, blocks: Iterable[NDArray[Any]]) -> ArrayInfo:
    stream = ByteStream(blocks)
    with path.open("wb") as file:
        file.writelines(stream)
    return stream.info()


def whole(part: Any, name: str = "") -> Blocks:
    return ((path, [array]) for path, array in named_arrays(part, name))


def _run(stage: Callable[..., Any], arguments: Sequence[Any], result: Stored[Any]) -> None:
    made = stage(*arguments)
    result.save(made if isinstance(made, Iterator) else whole(made))


class Workspace:
    """Runs stages, which are pure functions, and names each result after its arguments."""

    def __init__(self, folder: Path, executor: Executor, progress: Progress) -> None:
        self.folder, self.executor, self.progress = folder, executor, progress
        self.reused = 0
        """The number of results that an earlier run had left."""

    def put(self, part: Part) -> Stored[Part]:
        """Store a value under the hash of its content."""
        stored, is_done = self._claim(
            type(part), "input", [checksum(a) for _, a in named_arrays(part)]
        )
        if not is_done:
            stored.save(whole(part))
        return stored

    def map(
        self, title: str, kind: type[Part], stage: Callable[..., Part | Blocks],
        tasks: Iterable[Sequence[Any]],
    ) -> list[Stored[Part]]:  # fmt: skip
        """Call `stage` on the workers with each tuple of arguments."""
        results, futures = [], list[Future[None]]()
        for arguments in tasks:
            stored, is_done = self._claim(kind, stage.__name__, arguments)
            if not is_done and stored not in results:
                futures.append(self.executor.submit(_run, stage, arguments, stored))
            results.append(stored)
            self.reused += is_done
        try:
            self.progress(title, 0, len(futures))
            for done, future in enumerate(as_completed(futures), 1):
                future.result()
                self.progress(title, done, len(futures))
        finally:
            for future in futures:
                future.cancel()
        return results

    def run(
        self, title: str, kind: type[Part], stage: Callable[..., Part | Blocks], *arguments: Any
    ) -> Stored[Part]:
        return self.map(title, kind, stage, [arguments])[0]

    def _claim(self, kind: type[Part], name: str, key: object) -> tuple[Stored[Part], bool]:
        digest = xxhash.xxh3_128_hexdigest(repr(key).encode())
        stored = Stored(kind, self.folder / f"{name}-{digest}")
        is_done = stored.is_sound()
        if not is_done:
            shutil.rmtree(stored.folder, ignore_errors=True)
        return stored, is_done


def pool(parts: Sequence[Stored[Any]], name: str = "") -> Blocks:
    """The rows of all parts, one part after another. One part is mapped at a time."""

    def blocks(path: str) -> Iterator[NDArray[Any]]:
        passed = 0
        for number, part in enumerate(parts):
            array = dict(named_arrays(part.load(), name))[path]
            if path.endswith("offsets"):
                array = array[bool(number) :] + passed
                passed = array[-1] if array.size else passed
            yield array

    return ((path, blocks(path)) for path, _ in named_arrays(parts[0].load(), name))
