"""The way in: from the names of sources to batches of documents."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from covey_builder.batch import Batch
from covey_builder.readers import streams
from covey_builder.readers.documents import DocumentMaker
from covey_builder.readers.json_files import read_json
from covey_builder.readers.options import ReadOptions
from covey_builder.readers.rejects import Rejects

_DEFAULTS = ReadOptions()


def read_corpus(
    sources: Sequence[str],
    options: ReadOptions = _DEFAULTS,
    rejects: Rejects | None = None,
    progress: Callable[[int, int | None], None] | None = None,
) -> Iterator[Batch]:
    """Stream the documents of files, or of standard input for "-"."""
    paths = [Path(source) for source in sources]
    if rejects:
        rejects.start(paths)
    total = sum(p.stat().st_size for p in paths) if all(p.is_file() for p in paths) else None
    done = 0

    def advance(size: int) -> None:
        nonlocal done
        done += size
        if progress:
            progress(done, total)

    maker = DocumentMaker(options, rejects)
    for source in sources:
        name = streams.display_name(source)
        for chunk in read_json(streams.read_blocks(source, advance), name):
            if (batch := maker.batch(name, chunk)).ids:
                yield batch
    maker.finish()


def read_ids(source: str, encoding: str | None = None) -> list[str]:
    """The ids in a file that has one on each line."""
    lines = b"".join(streams.read_blocks(source, lambda _: None)).splitlines()
    return [line.decode() for line in lines if line.strip()]
