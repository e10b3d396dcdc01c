"""How many threads the arithmetic gets."""

from contextlib import AbstractContextManager

from threadpoolctl import threadpool_limits


def one_thread() -> AbstractContextManager:
    """On many small products more gain little, and on a busy computer they cost tenfold."""
    return threadpool_limits(1)
