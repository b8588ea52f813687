"""Replace an index atomically, one writer at a time."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import filelock
import lmdb

from covey_builder.progress import Progress
from covey_core.container import looks_like_index
from covey_core.errors import CoveyError, IndexFileError
from covey_core.index import Index


@dataclass(frozen=True)
class Publication:
    target: Path
    folder: Path
    """For work files. It lies beside the target, so that a rename can publish the draft."""

    @property
    def draft(self) -> Path:
        return self.folder / "draft"

    def check_size(self, document_count: int) -> None:
        """Refuse what looks like the index of a cut-off export."""
        try:
            old_count = Index.open(self.target).document_count
        except IndexFileError:
            return
        if 2 * document_count < old_count:
            raise CoveyError(
                f"{self.target} holds {old_count:,} documents, and the new index only "
                f"{document_count:,}, less than half. If that is intended, pass --force."
            )

    def publish(self) -> None:
        if self.target.exists():
            shutil.copymode(self.target, self.draft)
        self.draft.replace(self.target)
        folder = os.open(self.target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextmanager
def publishing(target: Path, progress: Progress) -> Iterator[Publication]:
    """Wait until no one else writes `target`. Work files outlive only an interruption."""
    target = target.resolve()
    _check_target(target)
    publication = Publication(target, target.with_name(f".{target.name}.work"))
    try:
        with _lock(target, progress):
            publication.folder.mkdir(exist_ok=True)
            publication.draft.unlink(missing_ok=True)
            try:
                yield publication
            except (CoveyError, OSError, lmdb.Error):
                shutil.rmtree(publication.folder, ignore_errors=True)
                raise
            shutil.rmtree(publication.folder, ignore_errors=True)
    except (OSError, lmdb.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise CoveyError(
            f"Cannot write {target}: {cause}. Any index there is unchanged."
        ) from error


def _check_target(target: Path) -> None:
    if not target.parent.is_dir():
        raise CoveyError(f"Cannot write {target}: the folder {target.parent} does not exist.")
    if target.exists() and not (target.is_file() and looks_like_index(target)):
        raise CoveyError(f"{target} exists and is not an index. Remove it, or choose another name.")


@contextmanager
def _lock(target: Path, progress: Progress) -> Iterator[None]:
    lock = filelock.FileLock(target.with_name(f".{target.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        progress("Waiting for another writer", 0, None)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
