"""The choices that a build or an update offers."""

from dataclasses import dataclass

from covey_core.text.languages import AUTO


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """How the work is done, and what it refuses. None of these changes an answer."""

    workers: int = 0
    """Local processes; 0 means one for each core."""
    memory: int = 3 << 30
    """The bytes that the local processes may use together."""
    scheduler: str = ""
    """A Dask scheduler's address. Its workers must see the index's folder at the same path."""
    keep_last: bool = False
    """Keep the last of the documents that share an id, rather than stop."""
    force: bool = False
    """Replace an index even with one of less than half as many documents."""


@dataclass(frozen=True, kw_only=True)
class BuildOptions(RunOptions):
    language: str = AUTO
    stop_words: tuple[str, ...] = ()
    titles: bool = True
    """Store titles for exemplars. Their words count either way."""
