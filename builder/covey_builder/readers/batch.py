"""Documents on their way from a reader to the build."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from covey_core.text.fields import NO_WEIGHTS, FieldWeights

if TYPE_CHECKING:
    from covey_builder.readers.embeddings import Matrix


@dataclass(slots=True)
class Batch:
    """Consecutive sound records of one source, as columns of equal length."""

    source: str
    """The file or address, as messages name it."""
    lines: Sequence[int]
    """Each record's line in `source`, or its number where there are no lines, from 1."""
    ids: list[str]
    titles: list[str]
    texts: list[str]
    languages: list[str] | None = None
    """Each record's own language setting as written, or "" if it has none."""
    embeddings: Matrix | None = None
    """One row for each record."""
    id_field: str = "id"
    files: Sequence[Path] = ()
    """Files that the corpus is read from. A new index is no more readable than any of them."""
    weights: FieldWeights = NO_WEIGHTS
    """Where these are for several fields, the titles or texts are made by `mark_fields`."""
    unit: str = "line"
    """What `lines` counts, as messages name it."""
