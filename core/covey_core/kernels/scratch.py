"""Each thread's scratch table, which has a cell for every possible term."""

import threading
from collections.abc import Callable
from functools import wraps

import numpy as np

from covey_core.errors import CoveyError
from covey_core.kernels.arrays import Keys
from covey_core.kernels.entries import MAX_TERMS


class _ThreadTable(threading.local):
    columns: Keys | None = None


_table = _ThreadTable()


def term_columns() -> Keys:
    """This thread's table from term to column. Kernels must leave it as they find it: all zero.

    It is too large to clear for each request. Only the pages that are touched take memory, and
    those are few, because the commonest terms have neighbouring numbers.
    """
    if _table.columns is None:
        _table.columns = np.zeros(MAX_TERMS, np.uint32)
    return _table.columns


def uses_scratch[**Arguments, Result](
    function: Callable[Arguments, Result],
) -> Callable[Arguments, Result]:
    """Mark an entry point, so that the table is replaced if its work is cut short.

    A kernel that runs out of memory leaves cells set, and the next would index arrays with them.
    """

    @wraps(function)
    def guarded(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        try:
            return function(*arguments, **options)
        except CoveyError:  # We raise these ourselves, between kernels.
            raise
        except BaseException:
            _table.columns = None
            raise

    return guarded
