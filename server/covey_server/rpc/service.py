"""The four methods of `covey.v1.ClusterService`, each from a request's bytes to a response's."""

from collections.abc import Callable
from contextlib import nullcontext
from importlib.metadata import version
from time import perf_counter
from typing import Any

from grpc import StatusCode

from covey.v1 import cluster_service_pb2 as api
from covey_core import (
    BrowseOptions,
    Index,
    SubsetOptions,
    VrcaOptions,
    browse,
    cluster_subset,
    vrca,
)
from covey_core.answer import Answer
from covey_core.limits import LIMITS
from covey_server.admission.calls import Call, Lane, Method
from covey_server.indexes.catalog import Catalog
from covey_server.rpc import requests, responses, wire
from covey_server.status import RefusalError


class Service:
    def __init__(self, catalog: Catalog, allow_browse: bool) -> None:
        self._catalog, self._allow_browse = catalog, allow_browse
        self._version = version("covey")

    def methods(self) -> dict[str, Method]:
        return {
            "ClusterSubset": self.cluster_subset,
            "Vrca": self.vrca,
            "Browse": self.browse,
            "DescribeIndex": self.describe_index,
        }

    def cluster_subset(self, data: bytes, call: Call) -> bytes:
        ids, request = requests.read(api.ClusterSubsetRequest, SubsetOptions, data, call)
        return self._answer(request, call, cluster_subset, ids, request.options, request.documents)

    def vrca(self, data: bytes, call: Call) -> bytes:
        ids, request = requests.read(api.VrcaRequest, VrcaOptions, data, call)
        if request.whole_corpus:
            self._check_browsing("whole_corpus")
            requests.check_whole_corpus(request, ids)
        if request.whole_corpus or request.options.p > LIMITS["p"]:
            call.require(Lane.ALONE)
        hits = None if request.whole_corpus else ids
        return self._answer(request, call, vrca, hits, request.options, request.documents)

    def browse(self, data: bytes, call: Call) -> bytes:
        self._check_browsing("Browse")
        tokens, request = requests.read(api.BrowseRequest, BrowseOptions, data, call)
        return self._answer(request, call, browse, tokens.decode(), request.options)

    def describe_index(self, data: bytes, call: Call) -> bytes:
        response = api.DescribeIndexResponse(
            server_version=self._version,
            limits=LIMITS,
            indexes=self._catalog.names,
            browse_allowed=self._allow_browse,
        )
        if mapped := self._catalog.choose(wire.parse(api.DescribeIndexRequest, data).index):
            call.index = mapped.name
            with mapped as index:
                response.MergeFrom(_describe(mapped.name, index))
        return response.SerializeToString(deterministic=True)

    def _answer(
        self, request: requests.Request[Any], call: Call, work: Callable[..., Answer], *inputs: Any
    ) -> bytes:
        mapped = self._catalog.choose(request.index)
        call.index = mapped.name if mapped else ""
        decoding = perf_counter() - call.started
        with mapped or nullcontext() as index:
            answer = work(index, *inputs, call.checkpoint)
            answered = perf_counter()
            # The answer's ids may be in the index's memory map, so encode while we hold it.
            response = responses.write(answer, request.assignments)
        call.ids, call.unknown_ids = answer.assignments.size, answer.unknown.size
        call.unclustered_ids = answer.unclustered.size
        call.stages = {"decode": decoding, **answer.seconds, "encode": perf_counter() - answered}
        return response

    def _check_browsing(self, what: str) -> None:
        if not self._allow_browse:
            message = (
                f"{what} shows documents that the caller did not name, "
                "so the server must run with --allow-browse."
            )
            raise RefusalError(StatusCode.PERMISSION_DENIED, message, "BROWSE_NOT_ALLOWED")
        if not self._catalog.names:
            message = f"{what} needs an index, and this server has none."
            raise RefusalError(StatusCode.FAILED_PRECONDITION, message, "NO_INDEX")


def _describe(name: str, index: Index) -> api.DescribeIndexResponse:
    description = api.DescribeIndexResponse(
        index=name,
        index_id=index.info.index_id,
        document_count=index.document_count,
        term_count=index.term_count,
        node_count=index.node_count,
        size_bytes=index.stat.st_size,
        format_version=index.info.format_version,
        builder_version=index.info.builder_version,
        settings=index.info.settings,
    )
    description.build_time.FromMicroseconds(round(index.info.built_at * 1e6))
    return description
