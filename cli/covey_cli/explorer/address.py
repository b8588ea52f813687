"""The page's address, which says all that the page shows. `static/address.js` writes it."""

import re
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct
from starlette.datastructures import QueryParams

from covey_core.errors import CoveyError
from covey_core.limits import LIMITS

_DEFAULT_HITS = 1000
_MAX_STEPS = 100
_MAX_NESTING = 8
"""Kept topics can come from a place that gathered other kept topics, and so on."""
_FIELD_IN_ERROR = re.compile(r"at `\$\.(\w+)[^`]*`$")
_FAULTS = {
    "q": f"The query is longer than {LIMITS['query_bytes']:,} bytes.",
    "p": f"Topics must be a whole number from 1 to {LIMITS['p']}.",
    "hits": f"Hits must be a whole number from 1 to {LIMITS['documents']:,}.",
    "method": "The address names a method that Covey does not have.",
    "test": "The address names a goodness test that Covey does not have.",
    "gather": "The part of the address that says what was gathered is damaged.",
    "keep": "The part of the address that says which topics are kept is damaged.",
}

Count = Annotated[int, Meta(ge=0, lt=2**31)]


class AddressError(CoveyError):
    """A fault in one field, which the page can offer to leave out."""

    def __init__(self, field: str, message: str | None = None) -> None:
        super().__init__(message or _FAULTS.get(field, f"The address has a damaged “{field}”."))
        self.field = field


class ScatterSettings(Struct, frozen=True, kw_only=True):
    p: Annotated[int, Meta(ge=0, le=LIMITS["p"])] = 0
    method: Literal["refined", "nodes", "direct", "vrca"] = "refined"
    test: Literal["root_ratio", "ratio", "information"] = "root_ratio"
    keep: Place | None = None
    """The place whose topics are kept. The hits are sorted into them, and not clustered."""


class Step(ScatterSettings, frozen=True):
    """Topics that were gathered, by their numbers from 1, with the settings that formed them."""

    picked: tuple[Count, ...]


class Place(ScatterSettings, frozen=True):
    """A set of documents, and how to scatter it."""

    q: str = ""
    hits: Annotated[int, Meta(ge=1, le=LIMITS["documents"])] = _DEFAULT_HITS
    hide: tuple[str, ...] = ()
    gather: Annotated[tuple[Step, ...], Meta(max_length=_MAX_STEPS)] = ()


class Listing(Struct, frozen=True):
    """The part of a place's documents to list."""

    pick: frozenset[Count] = frozenset()
    start: Count = 0
    rows: Count = 30


def read_address(parameters: QueryParams) -> tuple[Place, Listing]:
    fields = _fields(parameters, 0)
    try:
        place = msgspec.convert(fields, Place, strict=False)
        listing = msgspec.convert(fields, Listing, strict=False)
    except msgspec.ValidationError as error:
        raise AddressError(*_FIELD_IN_ERROR.findall(str(error))) from None
    if len(place.q.encode()) > LIMITS["query_bytes"]:
        raise AddressError("q")
    return place, listing


def _fields(parameters: QueryParams, nesting: int) -> dict[str, object]:
    return {
        **{name: value.strip() for name, value in parameters.items() if value.strip()},
        "keep": _kept(parameters.get("keep", ""), nesting),
        "hide": parameters.getlist("hide"),
        "gather": [_step(text, nesting) for text in parameters.getlist("gather")],
        "pick": [number for number in parameters.get("pick", "").split(".") if number],
    }


def _step(text: str, nesting: int) -> dict[str, object]:
    """Read "1.3-8-nodes-ratio": topics 1 and 3, of 8 that this method and test formed.

    If they were kept topics, a fifth part says from where.
    """
    step = dict(zip(("picked", "p", "method", "test", "keep"), text.split("-", 4), strict=False))
    return step | {"picked": step["picked"].split("."), "keep": _kept(step.get("keep"), nesting)}


def _kept(address: str | None, nesting: int) -> dict[str, object] | None:
    """Read another place's address, such as "?q=window"."""
    if not address:
        return None
    if nesting == _MAX_NESTING:
        raise CoveyError(f"Topics can be kept and gathered in turn {_MAX_NESTING} times at most.")
    return _fields(QueryParams(address.removeprefix("?")), nesting + 1)
