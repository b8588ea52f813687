"""The way in: from the names of sources to batches of documents."""

from collections.abc import Callable, Generator, Iterator, Sequence

from covey_builder.readers.batch import Batch
from covey_builder.readers.documents import DocumentMaker
from covey_builder.readers.fields import may_have
from covey_builder.readers.formats import Findings, Formats
from covey_builder.readers.merging import Merger
from covey_builder.readers.missing_fields import MissingFields
from covey_builder.readers.options import ReadOptions
from covey_builder.readers.rejects import Rejects
from covey_builder.readers.sources import expand, input_paths
from covey_builder.readers.streams import display_name
from covey_core.index.field_options import FieldOptions

_DEFAULTS = ReadOptions()

ByteProgress = Callable[[int, int | None], None]
"""Hears the bytes read, and their total if that is known."""


def read_corpus(
    sources: Sequence[str],
    options: ReadOptions = _DEFAULTS,
    rejects: Rejects | None = None,
    progress: ByteProgress | None = None,
) -> CorpusReader:
    """Stream the documents of files, folders, standard input ("-") and search engines' URLs.

    Without `rejects`, the first bad record raises a `CoveyError`. Some faults show only at the
    end, so publish nothing before then.
    """
    return CorpusReader(list(map(str, sources)), options, rejects, progress)


class CorpusReader(Iterator[Batch]):
    """Reads nothing before the first batch is asked for. Until then, `options` may change."""

    def __init__(
        self,
        sources: list[str],
        options: ReadOptions,
        rejects: Rejects | None,
        progress: ByteProgress | None,
    ) -> None:
        self.options, self.rejects = options, rejects
        self.findings, self.merger = Findings(), Merger()
        self.fields: FieldOptions | None = None
        """What the index should record. Set once the corpus has been read to its end."""
        self._sources, self._progress = sources, progress
        self._bytes_read = 0
        self._total_bytes: int | None = None
        self._batches = self.merger.merge(self._read()) if options.merge_repeats else self._read()

    def __next__(self) -> Batch:
        return next(self._batches)

    def close(self) -> None:
        """Stop early, and release the files or the search engine's snapshot."""
        self._batches.close()

    def _read(self) -> Generator[Batch]:
        options = self.options
        found = [source for name in self._sources for source in expand(name, options)]
        files = input_paths([*self._sources, *(source.name for source in found)], options)
        if self.rejects:
            self.rejects.start(files)
        files = [*files, *(file.path for source in found for file in source.texts)]
        sizes = [source.size for source in found]
        self._total_bytes = None if None in sizes else sum(filter(None, sizes))
        formats = Formats(options, self.findings, self._advance)
        maker, missing = DocumentMaker(options, self.rejects), MissingFields(options)
        for source in found:
            name = display_name(source.name)
            for chunk in formats.read(source, name):
                missing.note(chunk)
                self.findings.has_title_field |= may_have(chunk, options.titles)
                if (batch := maker.batch(name, chunk)).ids:
                    batch.files, files = files, []
                    yield batch
            missing.end_source(name)
        missing.end_corpus()
        maker.finish()
        self.findings.pages.check()
        self.fields = options.recorded(missing.has_text, maker.last_number)

    def _advance(self, size: int) -> None:
        self._bytes_read += size
        if self._progress:
            self._progress(self._bytes_read, self._total_bytes)
