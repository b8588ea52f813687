"""From a file's own encoding and line ends to UTF-8 and line feeds."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from covey_builder.readers.streams import UnreadableError

NOT_DECODABLE = "it holds bytes that are not valid in the file's encoding (see --encoding)"

_READ = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# Any bytes pass for Windows-1252, so other scripts must be recognised to be refused.
_REFUSED = (
    "cp1251",
    "koi8-r",
    "cp1253",
    "cp1255",
    "cp1256",
    "cp874",
    "gb18030",
    "big5",
    "cp932",
    "euc-jp",
    "cp949",
)
_MIN_CONFIDENCE = 0.2
# The start of UTF-16 without a byte-order mark, or else the first line that is not ASCII.
_SAMPLE = re.compile(rb"(?s)\A.?\0.{0,4096}|[\x80-\xff][^\n]{0,4096}\n?")

# Undecodable bytes become one byte that is never UTF-8, so that only their record is bad.
codecs.register_error("covey.spoil", lambda error: ("\udcff", error.end))


def as_utf8(blocks: Iterator[bytes], name: str, encoding: str | None) -> Iterator[bytes]:
    """The same text as UTF-8, with no byte-order mark and with line feeds."""
    decoded = _transcoded(blocks, name, encoding) if encoding else _detected(blocks, name)
    first = next(decoded, b"").removeprefix(codecs.BOM_UTF8)
    return _with_line_feeds(chain([first], decoded))


def _detected(blocks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """ASCII reads the same either way, so the first line with anything else decides."""
    for block in blocks:
        if block.isascii() and b"\0" not in block[:2]:
            yield block
        else:
            # That line may run on. At the file's end, its last byte must not look cut off.
            following = next(blocks, b"")
            encoding = _encoding_of(block + (following or b"\n"), name)
            yield from _transcoded(chain([block + following], blocks), name, encoding)


def _encoding_of(block: bytes, name: str) -> str:
    import chardet

    line = _SAMPLE.search(block)
    assert line
    start = max(block.rfind(b"\n", 0, line.start()) + 1, line.start() - 1024)
    guess = chardet.detect(
        block[start : line.end()], include_encodings=_READ + _REFUSED, compat_names=False
    )
    encoding = guess["encoding"] or "utf-8"
    if encoding in _READ:
        return encoding
    if guess["confidence"] < _MIN_CONFIDENCE:
        return "cp1252"
    raise UnreadableError(
        f"{name} is neither Unicode nor Windows-1252. Name its encoding: "
        f"it looks like --encoding {encoding}."
    )


def _transcoded(blocks: Iterable[bytes], name: str, encoding: str) -> Iterator[bytes]:
    if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
        yield from blocks  # Parsers check it, record by record.
        return
    try:
        for text in codecs.iterdecode(blocks, encoding, "covey.spoil"):
            yield text.encode(errors="surrogateescape")
    except UnicodeError as error:
        raise UnreadableError(f"Cannot read {name} as {encoding}: {error}.") from error


def _with_line_feeds(blocks: Iterable[bytes]) -> Iterator[bytes]:
    after_return = False
    for block in blocks:
        rest = block.removeprefix(b"\n") if after_return else block
        after_return = block.endswith(b"\r")
        yield rest.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in rest else rest


def has_surrogate(text: str) -> bool:
    """Whether `text` holds half a surrogate pair, or a bad byte kept by `surrogateescape`."""
    try:
        text.isascii() or text.encode()
    except UnicodeEncodeError:
        return True
    return False
