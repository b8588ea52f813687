"""Replace an index atomically, one writer at a time."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import lmdb

from covey_builder.output.locking import locked
from covey_builder.output.writing import DIGESTS
from covey_builder.progress import Progress
from covey_builder.runtime.permissions import Audience, copy_permissions
from covey_core.errors import CoveyError, IndexFileError
from covey_core.index.container import Container, looks_like_index
from covey_core.index.opening import Index


class Publication:
    """The replacement of one index file by a draft."""

    def __init__(self, name: Path) -> None:
        self.name, self.target = name, name.resolve()
        # Work files lie beside the target, so that a rename can publish the draft.
        self.folder = self.target.with_name(f".{self.target.name}.work")
        self._audience = Audience(self.target.parent)
        self._original: tuple[int, ...] | None = None
        self._is_sealed = False

    @property
    def scratch(self) -> Path:
        """The folder for files that no later run can use."""
        return self.folder / "scratch"

    @property
    def results(self) -> Path:
        """The folder for the stages' results, from which a later run can resume."""
        return self.folder / "results"

    @property
    def draft(self) -> Path:
        return self.scratch / "draft"

    def check_replaceable(self) -> None:
        if self.target.exists() and not looks_like_index(self.target):
            raise CoveyError(
                f"{self.target} exists and is not an index. Remove it, or choose another name."
            )

    def check_size(self, document_count: int) -> None:
        """Refuse to halve the index, which usually means that an export was cut off."""
        try:
            old_count = len(Container(self.target).arrays[DIGESTS])
        except IndexFileError, KeyError:
            return
        if 2 * document_count < old_count:
            raise CoveyError(
                f"{self.target} holds {old_count:,} documents, and the new index only "
                f"{document_count:,}, less than half. If that is intended, pass --force."
            )

    def open_original(self) -> Index:
        """Open the index that is to be updated. From now on, `check_unchanged` watches it.

        Reading a mapped file that someone overwrites kills the process, so a copy is mapped.
        """
        self._original = _version(self.target)
        if not looks_like_index(self.target):
            return Index.open(self.target)  # It raises the error that names the cause.
        self.note_sources([self.target])
        copy = shutil.copyfile(self.target, self.scratch / "original")
        try:
            self.check_unchanged()
            return Index(Container(self.target, copy))
        finally:
            copy.unlink()

    def check_unchanged(self) -> None:
        """Refuse to go on if a program that takes no lock, such as mv, has been at the index."""
        is_replaced = self._original is not None and _version(self.target) != self._original
        if is_replaced or self.name.resolve() != self.target:
            raise CoveyError(
                f"{self.name} was replaced or removed while Covey worked on it. It is left as it "
                "now is, without this command's changes. Run the command again."
            )

    def note_sources(self, files: Iterable[Path]) -> None:
        """Keep work files and a new index from everyone who cannot read these."""
        for file in files:
            self._audience.note(file)
        self._audience.restrict(self.folder)

    def publish(self) -> None:
        """Put the draft in the target's place. An index there passes on its permissions."""
        self.check_unchanged()
        self.check_replaceable()
        if self.target.exists():
            copy_permissions(self.target, self.draft)
        if not (self.target.exists() and self.target.stat().st_size):
            self._audience.restrict(self.draft)
        self._is_sealed = True
        self.draft.replace(self.target)
        with suppress(OSError):  # Some file systems cannot sync a folder.
            folder = os.open(self.target.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    @property
    def is_published(self) -> bool:
        return self._is_sealed and not self.draft.exists()


@contextmanager
def publishing(name: Path, is_shared: bool, progress: Progress) -> Iterator[Publication]:
    """Wait until no one else writes the index. Other users see work files only if `is_shared`."""
    target, has_succeeded = name.resolve(), False
    try:
        _check_target(target)
        publication = Publication(name)
        with locked(publication.folder, 0o777 if is_shared else 0o700, progress):
            try:
                shutil.rmtree(publication.scratch, ignore_errors=True)
                publication.scratch.mkdir()
                yield publication
                has_succeeded = True
            except KeyboardInterrupt as interrupt:
                interrupt.add_note(_state(publication))
                raise
            finally:
                # Results can hold text that is deleted by now, even if this run changed nothing.
                if has_succeeded or publication.is_published:
                    shutil.rmtree(publication.results, ignore_errors=True)
                shutil.rmtree(publication.scratch, ignore_errors=True)
    except (OSError, lmdb.Error, MemoryError) as error:
        raise CoveyError(
            f"Cannot write {target}: {_cause(error)}. Any index there is unchanged."
        ) from error


def _version(path: Path) -> tuple[int, ...]:
    """Changes when the file is written, replaced or removed."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def _state(publication: Publication) -> str:
    if publication.is_published:
        return f"The new {publication.target} is already in place."
    unchanged = f"Any index at {publication.target} is unchanged."
    if not publication.results.exists():
        return unchanged
    return f"{unchanged} Run the same command again to resume, or remove {publication.folder}."


def _cause(error: Exception) -> str:
    is_memory = isinstance(error, MemoryError | lmdb.MemoryError)
    if is_memory or getattr(error, "errno", None) == errno.ENOMEM:
        return (
            "out of memory or address space. Set --memory to what this machine can spare, "
            "and check `ulimit -v`"
        )
    if isinstance(error, OSError):
        return error.strerror or str(error)
    # LMDB reports a write that stopped short as an input/output error.
    return f"the disk is full or faulty, or a quota is reached ({error})"


def _check_target(target: Path) -> None:
    if not target.parent.is_dir():
        raise CoveyError(f"Cannot write {target}: the folder {target.parent} does not exist.")
    if target.is_dir():
        raise CoveyError(f"{target} is a folder, but an index is one file.")
