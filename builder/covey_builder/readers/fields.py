"""Finding a named field in a record, and turning its value into an id or a text."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from covey_builder.readers.decoding import has_surrogate
from covey_builder.readers.options import ReadOptions
from covey_builder.readers.records import BadRecordError, Record
from covey_core.errors import CoveyError
from covey_core.limits import LIMITS

ABSENT: Any = object()
"""The value of a field that a record lacks. A null is present."""

_SURROGATE = re.compile("[\ud800-\udfff]")
_MAX_LISTED = 30
_MAX_LIST_DEPTH = 32


def fold(name: str) -> str:
    """A field's name without regard to case, padding, or the spelling of a space."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


@lru_cache(maxsize=1024)
def routes(keys: tuple[str, ...], name: str) -> tuple[tuple[str, str], ...]:
    """The keys that can lead to field `name`, each with the rest of its dotted path."""
    if name in keys:
        return ((name, ""),)
    parts = name.split(".")
    rests = {fold(".".join(parts[:n])): ".".join(parts[n:]) for n in range(1, len(parts) + 1)}
    return tuple((key, rests[fold(key)]) for key in keys if fold(key) in rests)


def find(value: Any, name: str, depth: int = 0) -> Any:
    """The value of field `name`, or `ABSENT`. A path through a list gives a list."""
    if not name:
        return value
    if isinstance(value, list):
        _check_depth(name, depth)
        results = (find(item, name, depth + 1) for item in value)
        return [found for found in results if found is not ABSENT] or ABSENT
    if not isinstance(value, dict):
        return ABSENT
    if name in value:
        return value[name]
    matches = {
        key: found
        for key, rest in routes(tuple(value), name)
        if (found := find(value[key], rest)) is not ABSENT
    }
    if len(matches) > 1:
        raise BadRecordError(f"the field {name!r} could be any of {listed(matches)}")
    return next(iter(matches.values()), ABSENT)


def as_id(record: Record, name: str) -> str:
    """The record's id, exactly as written."""
    value = find(record, name)
    if value is ABSENT:
        raise BadRecordError(
            f"the id field {name!r} is missing; the record has {listed(field_names(record))} "
            "(--id-field chooses another)"
        )
    if isinstance(value, list) and len(value) == 1:  # Search engines return stored fields so.
        value = value[0]
    if isinstance(value, list | dict | bool):
        kind = {list: "a list", dict: "an object", bool: "true or false"}[type(value)]
        raise BadRecordError(f"the id field {name!r} holds {kind}, not a string or a number")
    if isinstance(value, float) and abs(value) >= 2**53:
        raise BadRecordError(f"the id field {name!r} holds {value}, a float that has lost digits")
    text = _scalar_text(value, name)
    if not text.strip():
        raise BadRecordError(f"the id field {name!r} is empty")
    if has_surrogate(text):
        raise BadRecordError(f"the id field {name!r} is not valid Unicode: {text[:80]!r}")
    check_bytes(f"the id field {name!r}", len(text.encode()), "id_bytes")
    return text


def as_text(value: Any, name: str, depth: int = 0) -> str:
    """A field's value as text: a list is joined by line breaks, and null is empty."""
    if isinstance(value, list):
        _check_depth(name, depth)
        return "\n".join(filter(None, (as_text(item, name, depth + 1) for item in value)))
    if isinstance(value, dict) and value:
        inner = listed(field_names(value, f"{name}."))
        raise BadRecordError(f"the field {name!r} holds an object; choose among {inner}")
    text = "" if value is ABSENT or isinstance(value, dict) else _scalar_text(value, name)
    # Half a surrogate pair is what remains of an emoji when a text is cut to length.
    return _SURROGATE.sub("\ufffd", text) if has_surrogate(text) else text


def _scalar_text(value: Any, name: str) -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():  # Only from Parquet, where a column of integers with gaps becomes floats.
            return "" if value != value else repr(value).removesuffix(".0")
        case bytes():
            try:
                return value.decode()
            except UnicodeDecodeError:
                raise BadRecordError(f"the field {name!r} holds bytes, not text") from None
        case _:
            return str(value)


def _check_depth(name: str, depth: int) -> None:
    if depth > _MAX_LIST_DEPTH:
        raise BadRecordError(f"the field {name!r} is nested too deeply")


def check_bytes(what: str, size: int, limit: str) -> None:
    if size > LIMITS[limit]:
        raise BadRecordError(f"{what} has {size:,} bytes, but the limit is {LIMITS[limit]:,}")


def field_names(record: Record, prefix: str = "") -> Iterator[str]:
    """The dotted names of a record's fields."""
    for key, value in record.items():
        inner = value[0] if isinstance(value, list) and value else value
        if isinstance(inner, dict) and inner and prefix.count(".") < 4:
            yield from field_names(inner, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}"


def check_columns(source: str, columns: tuple[str, ...], options: ReadOptions) -> None:
    """Refuse a table that lacks a column which the options need."""
    for name, option in {options.id_field or "id": "--id-field", **options.required_fields}.items():
        if not routes(columns, name):
            raise no_such_field(source, name, columns, option)


def no_such_field(source: str, name: str, present: Iterable[str], option: str) -> CoveyError:
    return CoveyError(
        f"{source} has no field {name!r}. It has {listed(present)}. Choose with {option}."
    )


def listed(names: Iterable[str]) -> str:
    """Names for a message: bounded, and quoted so that they cannot steer a terminal."""
    shown = [repr(name[:60]) for name in islice(names, _MAX_LISTED + 1)]
    more = " and more" if len(shown) > _MAX_LISTED else ""
    return (", ".join(shown[:_MAX_LISTED]) or "no fields") + more
