"""`covey vrca INDEX --out FILE`: clusters a whole index in this process."""

import csv
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, TextIO

import click
import numpy as np

import covey
from covey import VrcaResponse
from covey.v1.cluster_service_pb2 import Exemplar
from covey_cli.output.answers import IDS_FOR_A_TABLE
from covey_cli.output.progress import compiling_notice
from covey_cli.output.spreadsheets import defused
from covey_core import Answer, Cluster, Index, VrcaOptions, vrca
from covey_core.errors import CoveyError
from covey_core.index.container import looks_like_index

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_IDS_PER_BLOCK = 1 << 16


def cluster_index_file(path: Path, out: Path, given: dict[str, Any]) -> VrcaResponse:
    """Write every document's cluster to `out`, and return the clusters with a few ids each."""
    names = [field.name for field in fields(VrcaOptions)]
    chosen = {name: given[name] for name in names if given.get(name) is not None}
    listed = chosen.pop("max_ids_per_cluster", IDS_FOR_A_TABLE)
    options = VrcaOptions(**chosen)
    index = Index.open(path)
    with _replacing(out) as file, compiling_notice():
        answer = vrca(index, None, options)
        _write(_rows(answer, options.depth), file, _SEPARATORS.get(out.suffix.lower()))
    click.echo(f"Wrote the clusters of {answer.ids.size:,} documents to {out}.", err=True)
    return VrcaResponse(
        clusters=[_message(cluster, max(listed, 0)) for cluster in answer.clusters],
        unclustered_ids=answer.unclustered_ids,
        index_id=answer.index_id,
    )


def _message(cluster: Cluster, listed: int) -> covey.Cluster:
    return covey.Cluster(
        doc_ids=cluster.ids.decode(cluster.members[:listed]),
        size=cluster.size,
        label=cluster.label,
        terms=cluster.terms,
        exemplars=[Exemplar(id=id, title=title) for id, title in cluster.exemplars],
        cohesion=cluster.cohesion,
        coverage=cluster.coverage,
        subclusters=[_message(each, listed) for each in cluster.subclusters],
        features=[covey.Feature(term=term, weight=weight) for term, weight in cluster.features],
        other=cluster.other,
    )


@contextmanager
def _replacing(out: Path) -> Iterator[TextIO]:
    """A file that takes the place of `out` only once it is complete."""
    try:
        if out.exists() and not out.is_file():  # A pipe or a device cannot be replaced.
            with out.open("w", encoding="utf-8", newline="") as file:
                yield file
            return
        if out.exists() and out.stat().st_size and looks_like_index(out):
            raise CoveyError(f"{out} is an index. Give --out another name.")
        target = out.resolve()
        draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
        try:
            with draft.open("w", encoding="utf-8", newline="") as file:
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise CoveyError(f"Cannot write {out}: {error.strerror}.") from error


def _rows(answer: Answer, depth: int) -> Iterator[dict[str, Any]]:
    """Clusters are numbered as in the table. A document that is in none has no number."""
    blank = dict.fromkeys(["cluster", "label", "subcluster", "sublabel"][: 2 * depth])
    places, place_of = [blank], np.zeros(answer.ids.size, np.int32)
    for number, cluster in enumerate(answer.clusters, 1):
        place_of[cluster.members] = len(places)
        places.append(outer := blank | {"cluster": number, "label": cluster.label})
        for inner, subcluster in enumerate(cluster.subclusters, 1):
            place_of[subcluster.members] = len(places)
            places.append(outer | {"subcluster": inner, "sublabel": subcluster.label})
    for start in range(0, answer.ids.size, _IDS_PER_BLOCK):
        block = slice(start, start + _IDS_PER_BLOCK)
        for id, place in zip(answer.ids.decode(block), place_of[block].tolist(), strict=True):
            yield {"id": id, **places[place]}


def _write(rows: Iterator[dict[str, Any]], file: TextIO, separator: str | None) -> None:
    if separator is None:
        encode = json.JSONEncoder(ensure_ascii=False).encode
        file.writelines(encode(row) + "\n" for row in rows)
        return
    writer = csv.writer(file, delimiter=separator)
    for number, row in enumerate(rows):
        if number == 0:
            writer.writerow(row)
        writer.writerow(defused(cell) if isinstance(cell, str) else cell for cell in row.values())
