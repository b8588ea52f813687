"""Counters and histograms in shared memory, which workers write and the supervisor adds up.

prometheus-client's own multiprocess mode costs ten times as much for each observation, needs
a writable folder, and keeps a file for every worker that ever died.
"""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, product
from multiprocessing.sharedctypes import RawArray

from prometheus_client import core
from prometheus_client.utils import floatToGoString

Labels = Mapping[str, Sequence[str]]
LabelValues = tuple[str, ...]


class SharedMetric(ABC):
    """A row of cells for each worker and each combination of labels."""

    rows: dict[LabelValues, memoryview[float]]
    """Those that this process writes."""
    _width = 1

    def __init__(self, name: str, help: str, labels: Labels) -> None:
        self._name, self._help, self._label_names = name, help, list(labels)
        self._series = list(product(*labels.values()))

    def allocate(self, workers: int) -> None:
        self._workers = workers
        self._cells = RawArray("d", workers * len(self._series) * self._width)

    @abstractmethod
    def export(self) -> core.Metric: ...

    def rows_of(self, worker: int) -> dict[LabelValues, memoryview[float]]:
        cells, width = memoryview(self._cells).cast("B").cast("d"), self._width
        numbered = enumerate(self._series, worker * len(self._series))
        return {labels: cells[row * width : (row + 1) * width] for row, labels in numbered}

    def _totals(self) -> Iterator[tuple[LabelValues, list[float]]]:
        workers = [self.rows_of(worker) for worker in range(self._workers)]
        for labels in self._series:
            columns = zip(*(rows[labels] for rows in workers), strict=True)
            yield labels, [sum(column) for column in columns]


class Counter(SharedMetric):
    def add(self, labels: LabelValues = (), amount: float = 1) -> None:
        self.rows[labels][0] += amount

    def export(self) -> core.Metric:
        family = core.CounterMetricFamily(self._name, self._help, labels=self._label_names)
        for labels, (total,) in self._totals():
            family.add_metric(labels, total)
        return family


class Gauge(SharedMetric):
    def set(self, value: float) -> None:
        self.rows[()][0] = value

    def export(self) -> core.Metric:
        ((_, (total,)),) = self._totals()
        return core.GaugeMetricFamily(self._name, self._help, total)


class Histogram(SharedMetric):
    """A row holds a count for each bound, one for larger values, and the sum."""

    def __init__(self, name: str, help: str, labels: Labels, bounds: Sequence[float]) -> None:
        super().__init__(name, help, labels)
        self._bounds, self._width = [float(bound) for bound in bounds], len(bounds) + 2

    def observe(self, labels: LabelValues, value: float) -> None:
        row = self.rows[labels]
        row[bisect_left(self._bounds, value)] += 1
        row[-1] += value

    def export(self) -> core.Metric:
        family = core.HistogramMetricFamily(self._name, self._help, labels=self._label_names)
        bounds = [*map(floatToGoString, self._bounds), "+Inf"]
        for labels, (*counts, total) in self._totals():
            if any(counts):  # Most combinations of labels never occur.
                family.add_metric(labels, list(zip(bounds, accumulate(counts), strict=True)), total)
        return family
