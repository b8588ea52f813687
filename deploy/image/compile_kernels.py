"""Fill numba's cache with the kernels that building, updating, verifying and serving need."""

import json
import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from covey_core import Index, warm_up
from covey_server.rpc.warming import warm_up_formats

# An update sends new documents down the tree only if it has over 2,000 leaves.
BUILT, ADDED = range(3000), range(2900, 3100)


def write_corpus(path: Path, ids: range) -> Path:
    rng = random.Random(0)
    words = ["".join(rng.choices("abdegiklmnoprtu", k=7)) for _ in range(500)]
    rng.seed(ids.start)
    records = ({"id": n, "text": " ".join(rng.sample(words, 20))} for n in ids)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def covey(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "covey_cli", *arguments], check=True)


def main() -> None:
    with TemporaryDirectory() as folder:
        corpus, index = Path(folder, "corpus.jsonl"), Path(folder, "sample.covey")
        covey("build", write_corpus(corpus, BUILT), "--out", index, "--language", "en")
        covey("update", index, "--add", write_corpus(corpus, ADDED))
        covey("verify", index)
        warm_up(Index.open(index))
    warm_up(None)
    warm_up_formats()


if __name__ == "__main__":
    main()
