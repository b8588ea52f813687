"""An open index."""

import logging
import os
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
from numpy.typing import NDArray

from covey_core.errors import IndexFileError
from covey_core.index.boilerplate import Boilerplate
from covey_core.index.container import Container
from covey_core.index.contents import Contents, IndexInfo
from covey_core.index.id_table import find_rows
from covey_core.index.migration import find_aliases
from covey_core.index.naming import assemble, named_arrays
from covey_core.index.old_uses import find_uses
from covey_core.index.probes import describe_versions, run_probes
from covey_core.index.word_vectors import NO_WORD_VECTORS
from covey_core.kernels.arrays import Ragged
from covey_core.kernels.strings import Strings
from covey_core.text.aliases import Aliases

_FAIR_SHARE = 0.01


class Index:
    """A read-only map of an index file. Any number of threads can share one."""

    def __init__(self, container: Container) -> None:
        self.container = container
        self.path, self.file, self.stat = container.path, container.file, container.stat
        try:
            self.info = msgspec.json.decode(container.settings, type=IndexInfo)
            self.contents = assemble(
                Contents, {**_lacking(self.info, container), **container.arrays}
            )
        except (KeyError, msgspec.DecodeError) as error:
            raise IndexFileError(
                f"{self.path} is unsound: a part is missing or malformed ({error}). "
                "Rebuild it with `covey build`."
            ) from error
        self.documents, self.hierarchy = self.contents.documents, self.contents.hierarchy
        self.ids = Strings.of_rows(self.documents.ids)
        self.document_count = self.documents.size
        self.term_count = self.contents.vocabulary.terms.size
        self.node_count = self.hierarchy.starts.size
        self._has_warned = False

    @staticmethod
    def open(path: str | os.PathLike[str]) -> Index:
        """Check the whole file against its checksum, and map it. Raises IndexFileError."""
        return Index(Container(Path(path)))

    @cached_property
    def aliases(self) -> Aliases:
        """How new text finds the index's terms. For format 1, they are worked out at first use."""
        if self.info.format_version > 1:
            return self.contents.aliases
        return find_aliases(self.documents, self.contents.vocabulary, self.info.analysis.language)

    @cached_property
    def languages(self) -> list[str]:
        """The main language, and then any other that a fair share of the documents is in."""
        counts = Counter(probe.language for probe in self.info.probes.values())
        common = {code for code, count in counts.items() if count >= _FAIR_SHARE * counts.total()}
        return [self.info.analysis.language, *sorted(common - {self.info.analysis.language})]

    @cached_property
    def analysis_mismatch(self) -> str:
        """Empty if this installation analyses text as the index's own was, else a message."""
        if not (probes := self.info.probes):
            return ""
        rows = find_rows(self.contents.id_table, self.ids, Strings.of(list(probes)))
        codes = [probe.language for probe in probes.values()]
        if run_probes(self.documents, rows, codes, self.info.analysis) == list(probes.values()):
            return ""
        return (
            f"Text is no longer analysed as it was for {self.path}, so new text would miss some "
            f"of its words: {describe_versions(self.info.versions)}. Rebuild the index, or "
            "install the versions that built it."
        )

    def warn_of_mismatch(self) -> None:
        """Log the `analysis_mismatch`, if there is one, the first time that this is called."""
        if self.analysis_mismatch and not self._has_warned:
            self._has_warned = True
            logging.getLogger("covey.analysis_mismatch").warning(self.analysis_mismatch)

    def __repr__(self) -> str:
        return f"<Index {self.path}: {self.document_count:,} documents>"


def _lacking(info: IndexInfo, container: Container) -> dict[str, NDArray[Any]]:
    """Stand-ins for the arrays that an earlier format did not have."""
    if info.format_version > 1:
        return {}
    unknown = Boilerplate.unknown(container.arrays["documents/ids/offsets"].size - 1)
    counts, spellings = (
        assemble(Ragged, container.arrays, f"documents/{name}") for name in ("counts", "spellings")
    )
    parts = {
        "boilerplate": unknown,
        "aliases": Aliases.none(),
        "word_vectors": NO_WORD_VECTORS,
        "documents/uses": find_uses(counts, spellings, info.analysis.language),
    }
    return {name: array for path, part in parts.items() for name, array in named_arrays(part, path)}
