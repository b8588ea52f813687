"""Knowing a file's format by its first bytes."""

import re

from covey_core.errors import CoveyError

PARQUET = b"PAR1"
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
"""Zip archives and old Office files, of which workbooks are one kind."""

_HEAD_BYTES = 1024
_MAX_ZEROS_IN_TEXT = 8
_CONVERT = ", which Covey does not read. Convert it to CSV or JSON Lines"
_UNPACK = ". Unpack it first"

_BINARY_FORMATS = {
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the file with git lfs pull",
    rb"\x04\x22\x4d\x18": "compressed with LZ4" + _UNPACK,
    rb"7z\xbc\xaf": "a 7-Zip archive" + _UNPACK,
    rb"Rar!\x1a": "a RAR archive" + _UNPACK,
    rb".{257}ustar[\0 ][0 ]": "a tar archive" + _UNPACK,
    rb"%PDF-": "a PDF file" + _CONVERT,
    rb"SQLite format 3\0": "an SQLite database" + _CONVERT,
    rb"ARROW1\0|FEA1\0": "an Arrow or Feather file" + _CONVERT,
    rb"Obj\x01": "an Avro file" + _CONVERT,
    rb"\x89HDF": "an HDF5 file" + _CONVERT,
    rb"\x80[\x04\x05]\x95": "a Python pickle" + _CONVERT,
    rb"\x93NUMPY": "a NumPy array. Name it with --embeddings, beside a corpus",
}
_TEXT_FORMATS = {
    rb"(?i)(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)\b": "HTML",
    rb"<(?:\?xml|!DOCTYPE|!--|[A-Za-z_][\w:.-]*(?:\s[^<>]*)?>\s*(?:<|\n))": "XML",
    rb"(?:[^\n]*\n){0,8}?TY  - ": "RIS",
    rb"(?:%[^\n]*\n\s*)*@[A-Za-z]+\{[^\s,]+,": "BibTeX",
    rb"PMID- \d": "MEDLINE text",
    rb"FN (?:Clarivate|Thomson|ISI)": "a Web of Science export",
    rb"%0 [A-Z]": "an EndNote export",
    rb"From \S+ +\w{3} \w{3} [ \d]\d ": "an mbox mailbox",
    rb"WARC/\d": "a WARC archive",
    rb"\{\\rtf": "RTF",
    rb"%YAML|(?:---\n)?(?:\w+:\n *)?- \w+: |---\n\w+:": "YAML",
    rb"(?:--[^\n]*\n\s*)*(?:CREATE TABLE|INSERT INTO|-- \w+ (?:database )?dump)": "an SQL dump",
}


def refuse_binary_formats(head: bytes, name: str) -> None:
    for signature, what in _BINARY_FORMATS.items():
        if re.match(signature, head, re.DOTALL):
            raise CoveyError(f"{name} is {what}.")


def refuse_text_formats(head: bytes, name: str, is_forced: bool) -> None:
    """`head` is in UTF-8. `is_forced` says that the user has named the file's format."""
    if head[:_HEAD_BYTES].count(0) > _MAX_ZEROS_IN_TEXT:
        raise CoveyError(f"{name} is neither text nor Parquet. If it is an archive, unpack it.")
    for signature, what in _TEXT_FORMATS.items():
        if not is_forced and re.match(signature, head.lstrip()[:_HEAD_BYTES]):
            raise CoveyError(f"{name} is {what}{_CONVERT}. If it is not, give --format.")
