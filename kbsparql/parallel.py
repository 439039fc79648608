"""Working on a stream of items side by side, in order and in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from kbsparql.compression import cores

Item = TypeVar("Item")
Result = TypeVar("Result")


def side_by_side(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, with a thread for each core. Only a few items are taken ahead of the results."""
    pool = ThreadPoolExecutor(cores(), "kbsparql")
    try:
        yield from in_order((pool.submit(work, item) for item in items), 2 * cores())
    finally:
        pool.shutdown(cancel_futures=True)


def in_order(futures: Iterable[Future[Result]], ahead: int) -> Iterator[Result]:
    """The results of futures that start as they are taken, at most `ahead` beyond the awaited."""
    pending: deque[Future[Result]] = deque()
    for future in futures:
        pending.append(future)
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
