"""Write an index file from the stages' results."""

import time
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from covey_builder.nodes import make_postings
from covey_builder.progress import Progress
from covey_builder.tree import Layout
from covey_builder.tree_stages import Companions
from covey_builder.workspace import Blocks, Stored, pool, whole
from covey_core.arrays import Floats, Ints, Ragged, offsets_of
from covey_core.collection import Collection
from covey_core.container import Writer
from covey_core.hierarchy import Hierarchy
from covey_core.id_table import make_id_table
from covey_core.index import IndexInfo
from covey_core.strings import Strings
from covey_core.text.lexicon import Lexicon

_ROWS_IN_A_BLOCK = 1 << 15


class Parts(NamedTuple):
    documents: Stored[Collection]
    layout: Stored[Layout]
    """Puts `documents` in the index's order, and may leave some out."""
    lexicon: Stored[Lexicon]
    companions: list[Stored[Companions]]
    hierarchy: Stored[Hierarchy]
    centroids: list[Stored[Ragged]]
    projection: Floats


def write_index(path: Path, parts: Parts, info: IndexInfo, progress: Progress) -> None:
    """Write a new file, giving `info` its id, time and version."""
    with Writer(path) as writer:
        for done, (name, blocks) in enumerate(_arrays(parts)):
            progress("Writing", done, None)
            writer.add(name, blocks)
        content = msgspec.json.encode((writer.arrays, info.analysis))
        stamped = msgspec.structs.replace(
            info,
            index_id=xxhash.xxh3_64_hexdigest(content),
            builder_version=version("covey"),
            built_at=time.time(),
        )
        writer.seal(msgspec.json.encode(stamped))
        progress("Writing", len(writer.arrays), len(writer.arrays))


def _arrays(parts: Parts) -> Blocks:
    """The arrays of `Contents`, one at a time."""
    rows = parts.layout.load().rows
    for field in Collection._fields:
        yield from _reordered(f"documents/{field}", getattr(parts.documents.load(), field), rows)
    yield "id_table", [make_id_table(Strings.of_rows(parts.documents.load().ids.take(rows)))[0]]
    yield from whole(parts.lexicon.load(), "vocabulary")
    yield from pool(parts.companions)
    yield from whole(parts.hierarchy.load(), "hierarchy")
    yield from pool(parts.centroids, "centroids")
    yield from whole(make_postings(parts.hierarchy.load()), "postings")
    yield "projection", [parts.projection]


def _reordered(name: str, column: Ragged | NDArray[Any], rows: Ints) -> Blocks:
    if isinstance(column, Ragged):
        yield f"{name}/offsets", [offsets_of(column.lengths()[rows])]
        yield f"{name}/values", (column.take(block).values for block in _blocks(rows))
    else:
        yield name, (column[block] for block in _blocks(rows))


def _blocks(rows: Ints) -> Iterator[Ints]:
    return iter(np.split(rows, range(_ROWS_IN_A_BLOCK, rows.size, _ROWS_IN_A_BLOCK)))
