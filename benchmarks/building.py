"""What building and updating the mixed corpus cost, and what an update does to quality.

Every figure is of a whole `covey` command, start-up included.
"""

import common

import csv
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from covey import Client
from covey_core import Index, Method
from quality import SUITES, score_suites

PAGE = "performance.md"
FORMAT_RECORDS = 100_000
FIELDS = ("id", "title", "text")
# A workbook's cell holds no control codes and at most 32,767 characters, and = starts a formula.
UNFIT_FOR_A_CELL = re.compile(r"[\x00-\x08\x0b-\x1f]|\A[\s=]+")
CELL_CHARACTERS = 32_767

# The peer reads the corpus and makes stemmed tf-idf.
PEER = f"""
import json, sys, time
sys.path.insert(0, {str(Path(__file__).parent)!r})
from peers import stemmed_tf_idf

started = time.perf_counter()
with open(sys.argv[1], encoding="utf-8") as lines:
    stemmed_tf_idf([d["title"] + " " + d["text"] for d in map(json.loads, lines)])
print(time.perf_counter() - started)
"""

# A child's peak memory is at least its parent's, so a small process in between does the measuring.
METER = """
import resource, subprocess, sys, time
started = time.perf_counter()
output = subprocess.run(sys.argv[1:], check=True, stdout=subprocess.PIPE, text=True).stdout
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(output, time.perf_counter() - started, used.ru_utime + used.ru_stime, peak)
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: float

    @staticmethod
    def median(costs: Sequence[Cost]) -> Cost:
        return Cost(*map(statistics.median, zip(*costs, strict=True)))

    def cells(self) -> list[str]:
        return [f"{self.seconds:.1f}", f"{self.cpu_seconds:.1f}", f"{self.peak_bytes / 1e9:.2f}"]

    def relative_to(self, other: Cost) -> str:
        return f"{self.seconds / other.seconds:.2f}"


COST_HEADER = ["Seconds", "CPU seconds", "Peak memory, GB"]


def _metered(*command: object) -> list[str]:
    os.sync()  # Or this run would pay for the files that the last one left.
    done = subprocess.run(
        [sys.executable, "-c", METER, *map(str, command)], capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout.split()


def covey(*arguments: object) -> Cost:
    return Cost(*map(float, _metered(*common.COVEY, *arguments)[-3:]))


def peer(corpus: Path) -> Cost:
    """Its imports are not counted in its seconds."""
    seconds, _, cpu_seconds, peak = map(float, _metered(sys.executable, "-c", PEER, corpus))
    return Cost(seconds, cpu_seconds, peak)


def write(path: Path, lines: Iterable[str]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(lines)
    return path


def split(lines: Sequence[str], share: float, folder: Path) -> tuple[Path, Path]:
    """A corpus without a random share of the lines, and that share."""
    late = set(random.Random(0).sample(range(len(lines)), round(share * len(lines))))
    early = write(folder / "early.jsonl", (x for i, x in enumerate(lines) if i not in late))
    return early, write(folder / "late.jsonl", (lines[i] for i in sorted(late)))


def in_each_format(lines: Iterable[str], folder: Path) -> dict[str, Path]:
    """The same records as a file of each format, less the characters that any cannot hold."""
    rows = [
        [UNFIT_FOR_A_CELL.sub(" ", document[field])[:CELL_CHARACTERS].strip() for field in FIELDS]
        for document in map(json.loads, lines)
    ]
    records = [dict(zip(FIELDS, row, strict=True)) for row in rows]
    suffixes = {"JSON Lines": "jsonl", "CSV": "csv", "Parquet": "parquet", "Excel": "xlsx"}
    files = {name: folder / f"records.{suffix}" for name, suffix in suffixes.items()}
    write(files["JSON Lines"], (json.dumps(record) + "\n" for record in records))
    with files["CSV"].open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([FIELDS, *rows])
    pq.write_table(pa.Table.from_pylist(records), files["Parquet"])
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    for row in [FIELDS, *rows]:
        sheet.append(row)
    workbook.save(files["Excel"])
    return files


class Bench:
    def __init__(self, corpus: Path, folder: Path, rounds: int, write_docs: bool) -> None:
        self.corpus, self.folder, self.rounds = corpus, folder, rounds
        self.publish = partial(common.publish, PAGE, write=write_docs)
        with corpus.open(encoding="utf-8") as lines:
            self.lines = list(lines)
        self.index = folder / "whole.covey"
        self.rebuild = partial(covey, "build", corpus, "--out", self.index)
        self._compile_kernels()

    def _compile_kernels(self) -> None:
        early, late = split(self.lines[:3000], 0.2, self.folder)
        covey("build", early, "--out", small := self.folder / "small.covey")
        for _ in ("adds", "replaces"):
            covey("update", small, "--add", late)

    def _in_turn(self, jobs: Collection[Callable[[], Cost]]) -> list[Cost]:
        """Each job's median cost."""
        runs = [[job() for job in jobs] for _ in range(self.rounds)]
        return list(map(Cost.median, zip(*runs, strict=True)))

    def builds(self) -> None:
        jobs = {
            "scikit-learn, stemmed tf-idf alone": partial(peer, self.corpus),
            "`covey build`": self.rebuild,
            "`covey build --memory 800M`": partial(self.rebuild, "--memory", "800M"),
        }
        costs = self._in_turn(jobs.values())
        sizes = ["", *[f"{self.index.stat().st_size / len(self.lines):,.0f}"] * 2]
        rows = [
            [name, *cost.cells(), cost.relative_to(costs[0]), size]
            for name, cost, size in zip(jobs, costs, sizes, strict=True)
        ]
        self.publish("build", ["", *COST_HEADER, "Time, relative", "Bytes a document"], rows)

    def formats(self) -> None:
        files = in_each_format(random.Random(0).sample(self.lines, FORMAT_RECORDS), self.folder)
        indexes = {file: file.with_name(f"{file.name}.covey") for file in files.values()}
        costs = self._in_turn([partial(covey, "build", f, "--out", i) for f, i in indexes.items()])
        if len({Index.open(index).info.index_id for index in indexes.values()}) > 1:
            sys.exit("The formats gave different indexes.")
        rows = [
            [name, f"{file.stat().st_size / 1e6:.0f}", *cost.cells(), cost.relative_to(costs[0])]
            for (name, file), cost in zip(files.items(), costs, strict=True)
        ]
        header = [f"{FORMAT_RECORDS:,} records as", "File, MB", *COST_HEADER, "Time, relative"]
        self.publish("formats", header, rows)

    def updates(self) -> None:
        early, late = split(self.lines, 0.01, self.folder)
        ids = write(self.folder / "ids", (doc["id"] + "\n" for doc in common.read_jsonl(late)))
        covey("build", early, "--out", updated := self.folder / "updated.covey")
        jobs = {
            "Rebuild": self.rebuild,
            "Add 1%": partial(covey, "update", updated, "--add", late),
            "Replace 1%": partial(covey, "update", updated, "--add", late),
            "Delete 1%": partial(covey, "update", updated, "--delete", ids),
        }
        costs = self._in_turn(jobs.values())
        rows = [
            [name, *cost.cells(), cost.relative_to(costs[0])]
            for name, cost in zip(jobs, costs, strict=True)
        ]
        # The rebuild is only the yardstick: the build's own table has its time.
        self.publish("update", ["", *COST_HEADER, "Time, relative"], rows[1:])

    def quality(self, data: Path) -> None:
        early, late = split(self.lines, 0.2, self.folder)
        covey("build", early, "--out", updated := self.folder / "updated.covey")
        covey("update", updated, "--add", late)
        index, rows = Index.open(updated), []
        for method in (Method.REFINED, Method.NODES):
            scores = score_suites(index, data, method=method).values()
            rows.append([method.name, *(f"{x:.3f}" for x in (*scores, statistics.fmean(scores)))])
        self.publish("update-quality", ["Built on 80%, then updated", *SUITES, "Score"], rows)

    def scale(self) -> None:
        corpus = write(self.folder / "tenfold.jsonl", self._tenfold())
        large = self.folder / "tenfold.covey"
        base_cost, cost = self.rebuild(), covey("build", corpus, "--out", large)
        corpus.unlink()
        index = Index.open(large)
        base_call, call = _call_times([Index.open(self.index), index])
        row = [
            f"{index.document_count:,}",
            *cost.cells(),
            f"{cost.seconds / base_cost.seconds:.1f}",
            f"{index.stat.st_size / index.document_count:,.0f}",
            f"{call / base_call:.2f}",
        ]
        header = ["Documents", *COST_HEADER, "Time, relative", "Bytes a document"]
        self.publish("scale", [*header, "1,000-hit call, relative"], [row])

    def _tenfold(self) -> Iterable[str]:
        """The corpus, then nine times each text's first half with another's second half."""
        yield from self.lines
        documents, rng = [json.loads(line) for line in self.lines], random.Random(0)
        texts = [document["text"] for document in documents]
        cuts = [text.find(" ", len(text) // 2) + 1 for text in texts]
        for copy in range(1, 10):
            for own, other in enumerate(rng.sample(range(len(texts)), len(texts))):
                text = texts[own][: cuts[own]] + texts[other][cuts[other] :]
                name, title = f"{documents[own]['id']}~{copy}", documents[own]["title"]
                yield json.dumps({"id": name, "title": title, "text": text}) + "\n"


def _call_times(indexes: Sequence[Index]) -> list[float]:
    """Median seconds over gRPC. Each request is a fresh random sample of its whole index."""
    rng = random.Random(0)

    def sample(index: Index) -> list[str]:
        return index.ids.decode(rng.sample(range(index.document_count), 1000))

    requests = [{index.path.stem: sample(index) for index in indexes} for _ in range(500)]
    with common.serving(*(index.path for index in indexes)) as address, Client(address) as client:

        def call(name: str, request: dict[str, list[str]]) -> None:
            client.cluster_subset(request[name], p=5, index=name)

        rivals = {name: partial(call, name) for name in requests[0]}
        return list(common.in_turn(rivals, requests).values())


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="runs of which to take the median")
    parser.add_argument(
        "--only", nargs="+", choices=["build", "formats", "update", "quality", "scale"],
        default=["build", "formats", "update", "quality"],
        help="scale, which builds ten times the corpus and needs 20 GB of disk, is not a default",
    )  # fmt: skip
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.work) as folder:
        corpus = arguments.work / "mixed.jsonl"
        bench = Bench(corpus, Path(folder), arguments.rounds, arguments.write)
        parts = {
            "build": bench.builds,
            "formats": bench.formats,
            "update": bench.updates,
            "quality": partial(bench.quality, arguments.data),
            "scale": bench.scale,
        }
        for name in arguments.only:
            parts[name]()


if __name__ == "__main__":
    main()
