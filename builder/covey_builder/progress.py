"""How a build reports its progress, without knowing who listens."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Takes a stage's title, the work done, and the work in all, if that is known."""


def silent(title: str, done: int, total: int | None) -> None:
    """Report nothing."""
