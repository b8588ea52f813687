"""Replacing a served file, well and badly."""

import random
import shutil

import pytest
from grpc import StatusCode

import covey
import covey_core
from covey import CallError
from covey_core import SubsetOptions
from servers import Server, Traffic, publish, together, wait_until


@pytest.fixture
def path(index_path, tmp_path):
    return publish(index_path, tmp_path / "served.covey")


@pytest.fixture(scope="module")
def is_right(index, newer_index, hits):
    """Whether a response is what the index that it names should answer."""
    expected = {
        each.info.index_id: covey_core.cluster_subset(each, hits, SubsetOptions(p=4)).clusters
        for each in (index, newer_index)
    }

    def contents(clusters):
        return [(c.label, list(c.terms), list(c.doc_ids)) for c in clusters]

    return lambda response: contents(response.clusters) == contents(expected[response.index_id])


def wait_for_index(traffic, index):
    wait_until(lambda: [a.index_id for a in traffic.answers[-9:]] == [index.info.index_id] * 9, 120)


def damage(data, rng):
    at = rng.randrange(len(data))
    flipped = data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :]
    holed = data[:4096] + bytes(4096) + data[8192:]
    return [flipped, holed, data[:at], data + b"\n", rng.randbytes(5000), b""]


def test_damaged_files_are_refused_and_a_good_one_swapped_in(
    path, index, newer_index, hits, is_right
):
    with Server(path, "--workers", 2) as server, server.client() as client:
        with Traffic(lambda: client.cluster_subset(hits, p=4)) as traffic:
            for count, bad in enumerate(damage(path.read_bytes(), random.Random(0)), 1):
                (draft := path.with_suffix(f".{count}")).write_bytes(bad)
                draft.replace(path)
                wait_until(lambda n=count: len(server.events("index_refused")) == n)
        assert server.metric("covey_index_reloads_total", result="refused") == 6
        assert all(str(path) in event["message"] for event in server.events("index_refused"))
        assert not traffic.failures

        for worker in server.workers():  # Their replacements must find the old file.
            worker.kill()
        wait_until(lambda: len(server.events("worker_died")) == 2)
        wait_until(lambda: server.metric("covey_workers") == 2, 120)
        with server.client() as fresh, Traffic(lambda: fresh.cluster_subset(hits, p=4)) as later:
            wait_for_index(later, index)
            publish(newer_index.path, path)
            wait_for_index(later, newer_index)
        assert not later.failures
        assert all(map(is_right, traffic.answers + later.answers))
        assert server.metric("covey_index_reloads_total", result="loaded") == 1
        assert server.metric("covey_index_documents") == newer_index.document_count


def test_overwriting_in_place_never_gives_a_wrong_answer(path, index, newer_index, hits, is_right):
    with Server(path) as server, server.client() as client:
        with path.open("r+b") as file:
            file.write(random.Random(0).randbytes(path.stat().st_size))
        with pytest.raises(CallError, match="being overwritten"):
            client.cluster_subset(hits)
        wait_until(lambda: server.health() == "NOT_SERVING" and not server.is_ready())
        assert server.metric("covey_index_available") == 0

        with Traffic(lambda: client.cluster_subset(hits, p=4)) as traffic:
            for each in (index, newer_index, index):
                shutil.copyfile(each.path, path)
                wait_for_index(traffic, each)
        assert all(map(is_right, traffic.answers))
        assert {failure.code for failure in traffic.failures} <= {StatusCode.UNAVAILABLE}
        assert server.metric("covey_worker_restarts_total") <= 2
        wait_until(lambda: server.health() == "SERVING" and server.is_ready())


def test_three_replicas_lose_no_call_to_a_kill_a_stop_and_a_swap(path, newer_index, hits, is_right):
    # Repeats take the request past the 256 KiB that gRPC would retry by default.
    padded = hits * 300
    servers = [Server(path, "--max-connection-age", 1) for _ in range(3)]
    with together(*servers) as (killed, stopped, last):
        with (
            covey.Client([each.address for each in servers], timeout=60) as client,
            Traffic(lambda: client.cluster_subset(padded, p=4), threads=8) as traffic,
        ):
            wait_until(lambda: all(each.metric("covey_ids_total") for each in servers))
            killed.kill()
            traffic.wait_for_more()
            publish(newer_index.path, path)
            wait_for_index(traffic, newer_index)
            assert stopped.stop() == 0
            traffic.wait_for_more()
        assert not traffic.failures
        assert all(map(is_right, traffic.answers))
        assert len({answer.SerializeToString() for answer in traffic.answers}) == 2
        assert last.metric("covey_worker_restarts_total") == 0
