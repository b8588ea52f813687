"""Keep what is made from a corpus, such as its index, from those who cannot read the corpus."""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

_ACL = "system.posix_acl_access"


class Audience:
    """The users besides the owner who can read all the sources noted so far."""

    def __init__(self, folder: Path) -> None:
        """`folder` is where the new files go."""
        # These folders guard the new files just as they guard a source, so they do not count.
        self._seen = {folder, *folder.parents}
        self._last_folder: Path | None = None
        self._groups: set[int] = set()
        self._is_private = False

    def note(self, source: Path) -> None:
        """A pipe or a device has no lasting permissions, so it narrows nothing."""
        if not source.is_file():
            return
        self._narrow(source, stat.S_IRGRP, stat.S_IROTH)
        folder = source.resolve().parent if source.is_symlink() else source.parent
        if folder != self._last_folder:  # A folder may hold a million files.
            self._last_folder = folder
            self._note_folders(folder.resolve())

    def restrict(self, path: Path) -> None:
        """Take from `path` the permissions of all who are not in the audience."""
        if self._is_private or self._groups:
            is_for_group = not self._is_private and self._groups == {path.stat().st_gid}
            _deny(path, stat.S_IRWXO | (0 if is_for_group else stat.S_IRWXG))

    def _note_folders(self, innermost: Path) -> None:
        for folder in (innermost, *innermost.parents):
            if folder in self._seen:
                break
            self._seen.add(folder)
            try:
                self._narrow(folder, stat.S_IXGRP, stat.S_IXOTH)
            except OSError:  # Standard input can come from a folder that is closed to us, or gone.
                self._is_private = True

    def _narrow(self, path: Path, group_bit: int, others_bit: int) -> None:
        status = path.stat()
        if not status.st_mode & group_bit:
            self._is_private = True
        elif not status.st_mode & others_bit:
            # With an access list, the group's bits need not be that group's.
            self._is_private |= _has_access_list(path)
            self._groups.add(status.st_gid)


def copy_permissions(old: Path, new: Path) -> None:
    """Give `new` the owner, group, mode and access list of `old`, as far as this user may."""
    status = old.stat()
    with suppress(PermissionError):
        os.chown(new, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)
    with suppress(PermissionError):  # Some file systems have no permissions.
        shutil.copystat(old, new)
    os.utime(new)  # `copystat` set the old file's times.
    if new.stat().st_gid != status.st_gid and not status.st_mode & stat.S_IROTH:
        _deny(new, stat.S_IRWXG)  # Those bits were meant for another group.


def _deny(path: Path, bits: int) -> None:
    if (mode := stat.S_IMODE(path.stat().st_mode)) & bits:
        with suppress(PermissionError):  # Some file systems have no permissions.
            path.chmod(mode & ~bits)


def _has_access_list(path: Path) -> bool:
    try:
        return _ACL in os.listxattr(path)
    except AttributeError, OSError:  # Only Linux has the call, and not for every file system.
        return False
