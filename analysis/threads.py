"""How many threads the arithmetic gets."""

from contextlib import AbstractContextManager

from threadpoolctl import threadpool_limits


def one_thread() -> AbstractContextManager:
    """Threads gain little on many small products, and on a busy computer they wait for each other.

    With another program on one of two cores, two threads made an analysis ten times slower.
    """
    return threadpool_limits(1)
