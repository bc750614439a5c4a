"""What a running algorithm may ask of the job around it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from filone.errors import LimitError
from filone.threads import Answer, Item, Threads


def _ignore(*_: object) -> None:
    pass


@dataclass(frozen=True)
class Context:
    seed: int = 0
    max_rows: int = 1_000_000  # in any one table of the result
    threads: Threads = field(default_factory=Threads)
    progress: Callable[[float, str], None] = _ignore
    warn: Callable[[str], None] = _ignore

    def stage(self, start: float, stop: float) -> "Context":
        """A context whose progress from 0 to 1 fills that stretch of this one's."""
        return replace(
            self, progress=lambda done, note: self.progress(start + done * (stop - start), note)
        )

    def map(
        self, function: Callable[[Item], Answer], items: Sequence[Item], note: str
    ) -> list[Answer]:
        """Map over threads, reporting the share of items done."""
        done = count(1)

        def step(item: Item) -> Answer:
            answer = function(item)
            self.progress(next(done) / len(items), note)
            return answer

        self.progress(0, note)
        return self.threads.map(step, items)

    def check_rows(self, rows: float, what: str, advice: str) -> None:
        if rows > self.max_rows:
            raise LimitError(
                f"There are more than {self.max_rows:,} {what}, which is this job's "
                f"limits.result_rows. {advice}"
            )
