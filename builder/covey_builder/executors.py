"""Where stages run."""

import os
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from covey_builder.options import RunOptions


def worker_count(options: RunOptions) -> int:
    return options.workers or os.cpu_count() or 1


@contextmanager
def open_executor(options: RunOptions) -> Iterator[Executor]:
    with ThreadPoolExecutor(worker_count(options)) as executor:
        yield executor
