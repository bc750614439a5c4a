"""An ordered map over threads, for kernels and Arrow calls that release the GIL."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")


class Threads:
    def __init__(self, count: int = 1) -> None:
        self.count = count
        self._helpers = ThreadPoolExecutor(max(count - 1, 1), "filone")

    def map(self, function: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
        """The caller works too, so maps may nest, and a short one never waits for a helper."""
        # An unused `work` stays queued while the helpers are busy, so it must be left empty.
        waiting = [(index, partial(function, item)) for index, item in enumerate(items)][::-1]
        if len(waiting) == 1:
            return [waiting[0][1]()]
        answers: dict[int, Answer] = {}

        def work() -> None:
            while True:
                try:
                    index, call = waiting.pop()
                except IndexError:
                    return
                try:
                    answers[index] = call()
                except BaseException:
                    waiting.clear()
                    raise

        helpers = [self._helpers.submit(work) for _ in range(min(self.count, len(waiting)) - 1)]
        try:
            work()
        finally:
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
        return [answers.pop(index) for index in range(len(answers))]
