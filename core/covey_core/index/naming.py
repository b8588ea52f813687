"""A stored array is named by its path through nested named tuples, as in "hierarchy/starts"."""

from collections.abc import Iterator, Mapping
from typing import Any, get_type_hints

import numpy as np
from numpy.typing import NDArray


def named_arrays(part: Any, name: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    """The arrays in nested named tuples, each with its path."""
    if isinstance(part, np.ndarray):
        yield name, part
    else:
        for field, value in part._asdict().items():
            yield from named_arrays(value, f"{name}/{field}".lstrip("/"))


def assemble[Part](kind: type[Part], arrays: Mapping[str, NDArray[Any]], name: str = "") -> Part:
    """The opposite of `named_arrays`."""
    if not hasattr(kind, "_fields"):
        return arrays[name]  # type: ignore[return-value]
    fields = get_type_hints(kind).items()
    return kind(*(assemble(k, arrays, f"{name}/{field}".lstrip("/")) for field, k in fields))
