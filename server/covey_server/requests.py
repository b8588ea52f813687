"""Translates a request's fields into the core's options, which check their ranges."""

from enum import IntEnum
from typing import Any

from covey.v1 import cluster_service_pb2 as api
from covey_core.errors import RequestError
from covey_core.options import (
    BrowseOptions,
    Document,
    GoodnessTest,
    Method,
    SubsetOptions,
    VrcaOptions,
)

HitsRequest = api.ClusterSubsetRequest | api.VrcaRequest

# The fields that the server acts on. Every other is an option of the same name.
_NOT_OPTIONS = {"doc_ids", "tokens", "documents", "index", "assignments", "whole_corpus"}
_ENUMS: dict[str, type[IntEnum]] = {"test": GoodnessTest, "method": Method}


def subset_options(request: api.ClusterSubsetRequest) -> SubsetOptions:
    return SubsetOptions(**_options(request, request.assignments))


def vrca_options(request: api.VrcaRequest) -> VrcaOptions:
    return VrcaOptions(**_options(request, request.assignments))


def browse_options(request: api.BrowseRequest) -> BrowseOptions:
    return BrowseOptions(**_options(request, assignments=False))


def documents_of(request: HitsRequest) -> list[Document]:
    return [Document(each.id, each.title, each.text) for each in request.documents]


def check_whole_corpus(request: api.VrcaRequest, id_count: int) -> None:
    given = {
        "doc_ids": id_count,
        "documents": request.documents,
        "assignments": request.assignments,
    }
    for field, value in given.items():
        if value:
            message = f"whole_corpus excludes {field}. Omit one of them."
            raise RequestError(message, "WHOLE_CORPUS_CONFLICT", field=field)


def _options(request: HitsRequest | api.BrowseRequest, assignments: bool) -> dict[str, Any]:
    """Only the fields that are set, so that the core's defaults stand for the rest."""
    options = {}
    for field, value in request.ListFields():
        name = field.name
        if name in _ENUMS:
            options[name] = _member(name, value)
        elif name not in _NOT_OPTIONS:
            options[name] = tuple(value) if field.is_repeated else value
    if assignments:  # They replace the lists of ids. A negative count is still refused.
        options["max_ids_per_cluster"] = min(options.get("max_ids_per_cluster", 0), 0)
    return options


def _member(field: str, number: int) -> Any:
    try:
        return _ENUMS[field](number)
    except ValueError:
        allowed = ", ".join(f"{member.value} ({member.name})" for member in _ENUMS[field])
        raise RequestError(
            f"{field} is {number}, but must be one of {allowed}. Omit it to use the default.",
            f"{field.upper()}_OUT_OF_RANGE",
            field=field,
            value=number,
            min=0,
            max=max(_ENUMS[field]).value,
        ) from None
