"""Folders: of text files, one document each, or of the parts of one export."""

import os
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from covey_builder.readers import streams
from covey_builder.readers.decoding import NOT_DECODABLE, has_surrogate
from covey_builder.readers.records import BadRecordError, Chunk, Entry, in_chunks
from covey_core.errors import CoveyError
from covey_core.limits import LIMITS

_KINDS = {
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".csv": "table",
    ".tsv": "table",
    ".parquet": "parquet",
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
}
_KINDS_OF_FORMATS = {"jsonl": "json", "csv": "table", "tsv": "table", "plain-tsv": "table"}
_CLUTTER = {"_SUCCESS", "_metadata", "_common_metadata", "__MACOSX", "Thumbs.db", "desktop.ini"}
_HIDDEN = (".", "~$")  # Excel keeps a ~$ file beside a workbook that is open.

_OpenText = Callable[[Path, str], Iterator[bytes]]
"""Takes a file's path and its name for messages, and gives its text as blocks of UTF-8."""


class File(NamedTuple):
    id: str
    """Its path within its folder."""
    path: Path
    size: int | None
    """None for a pipe or a broken link."""

    @staticmethod
    def at(id: str, path: Path) -> File:
        return File(id, path, path.stat().st_size if path.is_file() else None)


def kind_of_format(format: str) -> str:
    """Which reader a format needs: json, table, parquet, excel or text."""
    return _KINDS_OF_FORMATS.get(format, format)


def kind_of_name(path: Path) -> str | None:
    return _KINDS.get(_uncompressed(path).suffix.lower())


def _uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in (".gz", ".bz2", ".xz", ".zst") else path


def list_folder(folder: Path, format: str | None) -> tuple[list[File], bool]:
    """The files to read, in a fixed order, and whether each is one document."""
    name = streams.display_name(str(folder))
    try:
        files = list(_walk(folder, "", frozenset()))
    except OSError as error:
        raise streams.unreadable(error.filename, error) from error
    parts = [file for file in files if kind_of_name(file.path)]
    if format is None and 0 < len(parts) < len(files):
        text = next(file for file in files if not kind_of_name(file.path))
        raise CoveyError(
            f"{name} holds both files of records, such as {parts[0].path.name!r}, and other "
            f"files, such as {text.path.name!r}. Say which to read with --format; text makes "
            "each file one document."
        )
    if format and format != "text" and parts:
        files = [file for file in parts if kind_of_name(file.path) == kind_of_format(format)]
    if not files:
        raise CoveyError(f"{name} holds no {format + ' ' if format else ''}files.")
    return files, format == "text" or (format is None and not parts)


def _walk(folder: Path, prefix: str, above: frozenset[Path]) -> Iterator[File]:
    if (real := folder.resolve()) in above:  # A link back up the tree.
        return
    for entry in sorted(os.scandir(folder), key=attrgetter("name")):
        name = entry.name
        if name.startswith(_HIDDEN) or name in _CLUTTER or name.endswith(".covey"):
            continue
        path = folder / name
        if entry.is_file(follow_symlinks=False):  # The listing knows this, which saves three calls.
            yield File(prefix + name, path, entry.stat().st_size)
        elif path.is_dir():
            yield from _walk(path, f"{prefix}{name}/", above | {real})
        elif path.is_file() or not path.exists():  # A broken link is reported; a socket is not.
            yield File.at(prefix + name, path)


def read_texts(files: Iterable[File], open_text: _OpenText) -> Iterator[Chunk]:
    """One record for each file, with its name as its title."""

    def entries() -> Iterator[Entry]:
        for number, (doc_id, path, _) in enumerate(files, 1):
            try:
                text = _text(path, open_text)
            except streams.UnreadableError as error:
                yield number, BadRecordError(str(error).removesuffix("."), doc_id), len(doc_id)
            else:
                record = {"id": doc_id, "title": _uncompressed(path).stem, "text": text}
                yield number, record, len(doc_id) + len(text)

    return in_chunks(entries(), "file")


def _text(path: Path, open_text: _OpenText) -> str:
    name, limit = streams.display_name(str(path)), LIMITS["document_bytes"]
    data = bytearray()
    for block in open_text(path, name):
        data += block
        if b"\0" in block or data.startswith(b"%PDF-"):
            raise streams.UnreadableError(f"{name} is not a text file.")
        if len(data) > limit:
            raise streams.UnreadableError(f"{name} is over the limit of {limit:,} bytes.")
    text = data.decode(errors="surrogateescape")
    if has_surrogate(text):
        raise streams.UnreadableError(f"{name}: {NOT_DECODABLE}.")
    return text.strip()
