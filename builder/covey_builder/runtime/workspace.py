"""Runs stages and keeps their results on disk, so that work can outgrow memory and resume."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, as_completed
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import xxhash

from covey_builder.progress import Progress
from covey_builder.runtime.executors import DaskError, open_executor
from covey_builder.runtime.memory import Budget
from covey_builder.runtime.stored import Blocks, Stored, is_sound, pool, whole


def _run(stage: Callable[..., Any], arguments: Sequence[Any], result: Stored[Any]) -> None:
    made = stage(*arguments)
    result.save(made if isinstance(made, Iterator) else whole(made))


class Workspace:
    """Runs each task unless its result is already on disk.

    Results are numbered in the order in which they are asked for. Stages are pure functions,
    so a job that is run again asks in the same order, and finds what it had finished.
    """

    def __init__(
        self, folder: Path, executor: Executor, budget: Budget, progress: Progress
    ) -> None:
        self.budget, self.progress = budget, progress
        self.resumed = any(folder.iterdir())
        self._folder, self._executor, self._numbers = folder, executor, count()

    def put[Part](self, part: Part) -> Stored[Part]:
        """Store a value, for workers to read."""
        return self.run_here(type(part), lambda: part)

    def run_here[Part](
        self, kind: type[Part], stage: Callable[..., Part | Blocks], *arguments: Any
    ) -> Stored[Part]:
        """Call `stage` in this process, so that its arguments need not be stored."""
        stored = self._next(kind, kind.__name__)
        if not stored.is_done():
            _run(stage, arguments, stored)
        return stored

    def map[Part](
        self, title: str, kind: type[Part], stage: Callable[..., Part | Blocks],
        tasks: Iterable[Sequence[Any]], consumes: bool = False,
    ) -> list[Stored[Part]]:  # fmt: skip
        """Call `stage` on the workers with each tuple of arguments.

        If it `consumes` the first of them, that is discarded as soon as its task is done.
        """
        results, futures = [], dict[Future[None], Sequence[Any]]()
        try:
            for arguments in tasks:
                results.append(stored := self._next(kind, stage.__name__))
                spent = arguments[:1] if consumes else ()
                if stored.is_done():
                    discard(spent)
                else:
                    futures[self._executor.submit(_run, stage, arguments, stored)] = spent
            if futures:
                self.progress(title, len(results) - len(futures), len(results))
            for done, future in enumerate(as_completed(futures), len(results) - len(futures) + 1):
                future.result()
                discard(futures[future])
                self.progress(title, done, len(results))
        finally:
            for future in futures:
                future.cancel()
        return results

    def run[Part](
        self, title: str, kind: type[Part], stage: Callable[..., Part | Blocks], *arguments: Any
    ) -> Stored[Part]:
        return self.map(title, kind, stage, [arguments])[0]

    def pool[Part](self, title: str, parts: list[Stored[Part]]) -> Stored[Part]:
        """Make one result of the rows of several, which it replaces."""
        if len(parts) == 1:
            return parts[0]
        pooled = self.run(title, parts[0].kind, pool, parts)
        discard(parts)
        return pooled

    def _next[Part](self, kind: type[Part], name: str) -> Stored[Part]:
        return Stored(kind, self._folder / f"{next(self._numbers):06}-{name}")


def discard(results: Iterable[Stored[Any]]) -> None:
    for stored in results:
        stored.discard()


@contextmanager
def open_workspace(
    root: Path, job: object, budget: Budget, scheduler: str, progress: Progress
) -> Iterator[Workspace]:
    """`job` is all that the results depend on, and names their folder.

    They are kept after an interruption, so that the job can resume, and removed after an error.
    """
    folder = root / xxhash.xxh3_128_hexdigest(repr(job).encode())
    if not is_sound(folder):
        shutil.rmtree(root, ignore_errors=True)
        folder.mkdir(parents=True)
    try:
        with open_executor(budget.fitting_workers, scheduler, folder, progress) as executor:
            yield Workspace(folder, executor, budget, progress)
    except Exception as error:
        if not (isinstance(error, DaskError) and any(folder.iterdir())):
            shutil.rmtree(root, ignore_errors=True)
        raise
