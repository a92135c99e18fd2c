"""Read ahead and write behind on threads, so that inference never waits for a file."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def ahead(items: Iterator[T], count: int) -> Iterator[T]:
    """The same items, with up to `count` made in advance. None ends them."""
    with ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(next, items, None) for _ in range(count))
        while (item := coming.popleft().result()) is not None:
            coming.append(thread.submit(next, items, None))
            yield item


class Behind:
    """Makes calls in order, at most `count` behind. After one fails no more are made."""

    def __init__(self, count: int) -> None:
        self._thread, self._count = ThreadPoolExecutor(1), count
        self._calls: deque[Future[None]] = deque()
        self._error: Exception | None = None

    def __call__(self, function: Callable[..., None], *arguments: Any) -> None:
        self._calls.append(self._thread.submit(self._attempt, function, *arguments))
        if len(self._calls) > self._count:
            self._calls.popleft().result()
        if self._error:
            raise self._error

    def __enter__(self) -> "Behind":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self._thread.shutdown()
        if self._error and kind is None:
            raise self._error

    def _attempt(self, function: Callable[..., None], *arguments: Any) -> None:
        try:
            if self._error is None:
                function(*arguments)
        except Exception as error:  # raised again on the caller's thread
            self._error = error
