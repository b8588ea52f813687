"""Every request through every interface, from 10 to 1,000,000 hits, and the time to start."""

import common

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import grpc
import numpy as np

import covey_core as core
from covey import Client
from covey.v1 import cluster_service_pb2 as api
from rivals import embedded_index
from vrca_speed import generated_index, labelled_set

PAGE = "performance.md"
LIBRARIES = "import grpc, lmdb, numba, numpy, prometheus_client, scipy.linalg, google.protobuf"


class Workload(NamedTuple):
    name: str
    index: core.Index
    hits: int
    rpc: str = "ClusterSubset"
    method: str = "REFINED"
    p: int = 5
    inline: int = 0
    """So many of the hits come with their text."""


def workloads(data: Path, work: Path) -> Iterator[Workload]:
    mixed, huge = common.mixed_index(work), core.Index.open(generated_index(work, 1_800_000))
    for hits in (10, 100, 1000, 15_000, 100_000):
        yield Workload("REFINED", mixed, hits)
    yield Workload("REFINED, generated text", huge, 1_000_000)
    for hits in (100, 1000, 15_000):
        yield from (Workload(method, mixed, hits, method=method) for method in ("NODES", "DIRECT"))
    yield Workload("NODES, generated text", huge, 1_000_000, method="NODES")
    yield Workload("REFINED, p = 100", mixed, 15_000, p=100)
    for name in ("20ng", "stackoverflow", "thucnews_zh"):
        yield Workload(f"REFINED, {name}", labelled_set(data, work, name)[0], 1000)
    for hits in (100, 1000, 15_000):
        yield Workload("REFINED, embeddings", embedded_index(data, work), hits)
    for hits, inline in ((100, 100), (1000, 10), (10_000, 10_000), (100_000, 10)):
        yield Workload(f"REFINED, {inline:,} inline", mixed, hits, inline=inline)
    for hits in (10, 100, 1000, 15_000, 100_000):
        yield Workload("Vrca", mixed, hits, "Vrca")
    yield Workload("Vrca, p = 100", mixed, 15_000, "Vrca", p=100)
    yield Workload("Vrca, generated text", huge, 1_000_000, "Vrca")
    yield Workload("Browse", mixed, 0, "Browse")


class Request(NamedTuple):
    doc_ids: list[str]
    documents: list[dict[str, str]]
    encoded: bytes


class Caller:
    """One workload, through each interface."""

    def __init__(self, load: Workload, address: str, client: Client, channel: grpc.Channel) -> None:
        self.load, self.address, self.client = load, address, client
        self.stub = channel.unary_unary(f"/covey.v1.ClusterService/{load.rpc}")
        self.function = {"ClusterSubset": "cluster_subset", "Vrca": "vrca", "Browse": "browse"}[
            load.rpc
        ]
        self.fields: dict[str, Any] = {"p": load.p}
        if load.rpc == "ClusterSubset":
            self.fields["method"] = f"METHOD_{load.method}"

    def request(self, seed: int, texts: list[dict[str, str]]) -> Request:
        index, load = self.load.index, self.load
        rows = np.random.default_rng(seed).choice(index.document_count, load.hits, replace=False)
        doc_ids = index.ids.decode(rows)
        documents = [texts[seed + i] | {"id": doc_ids[i]} for i in range(load.inline)]
        hits = {"doc_ids": doc_ids, "documents": documents} if doc_ids else {}
        message = getattr(api, f"{load.rpc}Request")(**self.fields, **hits)
        return Request(doc_ids, documents, message.SerializeToString())

    def in_process(self, request: Request) -> None:
        load = self.load
        options = {
            "ClusterSubset": core.SubsetOptions(p=load.p, method=core.Method[load.method]),
            "Vrca": core.VrcaOptions(p=load.p),
            "Browse": core.BrowseOptions(p=load.p),
        }[load.rpc]
        inline = (
            [[core.Document(**document) for document in request.documents]] if load.inline else []
        )
        getattr(core, self.function)(load.index, request.doc_ids, options, *inline)

    def raw_grpc(self, request: Request) -> None:
        self.stub(request.encoded)

    def python_client(self, request: Request) -> None:
        inline = {"documents": request.documents} if request.documents else {}
        getattr(self.client, self.function)(request.doc_ids, **self.fields, **inline)

    def command_line(self, request: Request) -> None:
        command = [
            self.function.removesuffix("_subset"),
            "--server",
            self.address,
            "-p",
            self.load.p,
        ]
        if self.load.rpc == "ClusterSubset":
            command += "--method", self.load.method.lower()
        with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as documents:
            documents.writelines(json.dumps(document) + "\n" for document in request.documents)
            documents.flush()
            command += ["--documents", documents.name, "-"] if request.documents else []
            _run(*common.COVEY, *command, input="\n".join(request.doc_ids).encode())


def _run(*command: object, input: bytes = b"") -> None:
    subprocess.run(list(map(str, command)), input=input, check=True, stdout=subprocess.DEVNULL)


def interfaces_table(data: Path, work: Path, write: bool) -> None:
    texts, rows = common.read_jsonl(work / "mixed.jsonl")[:20_000], []
    with ExitStack() as servers:
        connections = {}
        for load in workloads(data, work):
            if load.index.path not in connections:
                address = servers.enter_context(common.serving(load.index.path, "--allow-browse"))
                channel = grpc.insecure_channel(address, [("grpc.max_receive_message_length", -1)])
                both = map(servers.enter_context, (Client(address), channel))
                connections[load.index.path] = address, *both
            caller = Caller(load, *connections[load.index.path])
            rounds = 40 if load.hits <= 1000 else 4
            times = []
            for way in (
                caller.in_process,
                caller.raw_grpc,
                caller.python_client,
                caller.command_line,
            ):
                seeds = range(
                    100 * len(times), 100 * len(times) + (rounds if len(times) < 3 else 3)
                )
                requests = [caller.request(seed, texts) for seed in seeds]
                times += common.in_turn({"": way}, requests).values()
            rows.append(
                [load.name, f"{load.hits:,}" if load.hits else "", *map(common.milliseconds, times)]
            )
    header = ["Request", "Hits", "In-process", "gRPC, encoded", "Python client", "Command line"]
    common.publish(PAGE, "interfaces", header, rows, write)


def start_table(data: Path, work: Path, write: bool) -> None:
    index = common.mixed_index(work)
    with ExitStack() as servers:  # They stop after the timing.
        rivals = {
            "Python alone": lambda _: _run(sys.executable, "-c", "pass"),
            "`covey --help`": lambda _: _run(*common.COVEY, "--help"),
            "Importing the server's libraries": lambda _: _run(sys.executable, "-c", LIBRARIES),
            "`covey serve` until SERVING": lambda _: servers.enter_context(
                common.serving(index.path)
            ),
        }
        times = common.in_turn(rivals, range(6))
    rows = [[name, common.milliseconds(seconds)] for name, seconds in times.items()]
    common.publish(PAGE, "start", ["", "Milliseconds"], rows, write)


if __name__ == "__main__":
    common.run_tables(__doc__, interfaces_table, start_table)
