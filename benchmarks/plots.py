"""The look of the docs' plots."""

import common

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure


@contextmanager
def panels(name: str, count: int, work: Path, write: bool) -> Iterator[list[Any]]:
    """Yield a row of axes, then save them to docs/images if `write`, and otherwise to `work`."""
    figure = Figure(figsize=(3.6 * count, 3.3), layout="constrained")
    row = list(figure.subplots(1, count, squeeze=False)[0])
    yield row
    for axes in row:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    folder = common.DOCS / "images" if write else work
    folder.mkdir(exist_ok=True)
    figure.savefig(folder / f"{name}.png", dpi=110)
