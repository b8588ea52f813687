"""Documents' own embeddings, from a field of each record or from the rows of a .npy file."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey_builder.readers.fields import ABSENT, find
from covey_builder.readers.options import ReadOptions
from covey_builder.readers.records import BadRecordError, Record
from covey_core.errors import CoveyError

Matrix = NDArray[np.float32]


class Embeddings:
    """Gives each record a row of finite numbers, all as wide as the first."""

    def __init__(self, options: ReadOptions) -> None:
        path, self._field = options.embeddings, options.embedding_field or ""
        self._file = _MatrixFile(path) if path else None
        self._what = f"its row of {path}" if path else f"the embedding field {self._field!r}"
        self._width = 0

    def take(self, count: int) -> Matrix | None:
        """The file's rows for the next `count` records, if there is a file."""
        return self._file.take(count) if self._file else None

    def finish(self) -> None:
        if self._file:
            self._file.finish()

    @staticmethod
    def are_finite(rows: Any) -> bool:
        return bool(np.isfinite(rows).all())

    @staticmethod
    def stack(rows: Any) -> Matrix:
        return np.stack(rows)

    def row(self, record: Record, rows: Matrix | None, position: int) -> Matrix:
        """Raises `BadRecordError`."""
        value = find(record, self._field) if rows is None else rows[position]
        if isinstance(value, str):  # A table's cell, such as "[0.1, 0.2]" or "0.1 0.2".
            value = value.strip("[](){} \n").split("," if "," in value else None) or None
        if value is ABSENT or value is None:
            raise BadRecordError(f"{self._what} is missing")
        try:
            with np.errstate(over="ignore"):
                row = np.asarray(value, dtype=np.float32)
        except TypeError, ValueError, OverflowError:
            row = np.empty(0, np.float32)
        if row.ndim != 1 or not row.size:
            raise BadRecordError(f"{self._what} is not a list of numbers")
        if not np.isfinite(row).all():
            raise BadRecordError(f"{self._what} holds a value that is not a finite 32-bit number")
        self._width = self._width or row.size
        if row.size != self._width:
            raise BadRecordError(
                f"{self._what} has {row.size:,} numbers, but earlier ones have {self._width:,}"
            )
        return row


class _MatrixFile:
    """A memory-mapped matrix whose rows are handed out in step with the records."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._taken = 0
        try:
            self._rows = np.lib.format.open_memmap(path, mode="r")
        except OSError as error:
            raise CoveyError(f"Cannot read {path}: {error.strerror}.") from error
        except (ValueError, EOFError) as error:
            raise CoveyError(f"{path} is not a whole .npy file of numbers ({error}).") from error
        if self._rows.ndim != 2 or not self._rows.shape[1] or self._rows.dtype.kind not in "fi":
            raise CoveyError(
                f"{path} holds {self._rows.dtype} in the shape {self._rows.shape}, but embeddings "
                "must be floats or signed integers in the shape (records, dimensions)."
            )

    def take(self, count: int) -> Matrix:
        """The next `count` rows."""
        start, self._taken = self._taken, self._taken + count
        if self._taken > len(self._rows):
            raise self._mismatch("more records than that")
        with np.errstate(over="ignore"):
            return np.array(self._rows[start : self._taken], dtype=np.float32, order="C")

    def finish(self) -> None:
        if self._taken != len(self._rows):
            raise self._mismatch(f"{self._taken:,} records")

    def _mismatch(self, records: str) -> CoveyError:
        return CoveyError(
            f"{self._path} has {len(self._rows):,} rows, but the corpus has {records}. "
            "It needs one row for each record, in order, bad records included."
        )
