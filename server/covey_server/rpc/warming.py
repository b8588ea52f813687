"""Compile or load the kernels that read requests and write responses, so that no call has to."""

import numpy as np

from covey.v1 import cluster_service_pb2 as api
from covey_core.answer import Answer, Level, Outline
from covey_server.rpc import json_wire, responses, wire
from covey_server.rpc.topics import read_topics


def warm_up_formats() -> None:
    ids, _ = wire.split_request(
        api.VrcaRequest, json_wire.read_request("Vrca", b'{"docIds":["a"]}')
    )
    read_topics([api.Topic(features=[api.Feature(term="a")])])
    texts, floats, numbers = np.empty(0, np.uint8), np.empty(0, np.float32), np.empty(0, np.int32)
    label_terms, first = numbers.reshape(0, 0, 0), np.zeros(1, np.int32)
    level = Level(texts, texts, texts, floats, floats, label_terms, numbers, numbers, numbers)
    for assignments in (False, True):
        responses.write(Answer(Outline(level), "", ids, first, first, first), assignments)
