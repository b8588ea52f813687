"""What a worker tells the supervisor, which logs and counts each event once for all of them."""

import os
from typing import NamedTuple


class FileVersion(NamedTuple):
    """Differs once a file has been replaced or written to."""

    device: int
    inode: int
    size: int
    modified_ns: int

    @staticmethod
    def of(stat: os.stat_result) -> FileVersion:
        return FileVersion(stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns)


class Loaded(NamedTuple):
    name: str
    version: FileVersion
    index_id: str
    built_at: float
    documents: int


class Refused(NamedTuple):
    """The file at the index's path cannot be served. `version` is None if there is no file."""

    name: str
    version: FileVersion | None
    problem: str


class Overwritten(NamedTuple):
    """The file that was being served has changed in place. A new worker knows no `version`."""

    name: str
    version: FileVersion | None


IndexReport = Loaded | Refused | Overwritten
