"""What a running algorithm may ask of the job around it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

from filone.errors import LimitError
from filone.threads import Answer, Item, Threads


class Parcel(NamedTuple):
    """What can be stored, or sent to another worker: JSON and arrays, never pickles."""

    fields: dict[str, Any] = {}
    arrays: dict[str, NDArray[Any]] = {}


#: Takes the job's source and parameters, a part, and a context.
Step = Callable[[Any, Any, "Part", "Context"], Parcel]


class Part(NamedTuple):
    """One piece of a job's work. Other workers find `function` by its module and name."""

    function: Step
    shared: Parcel
    number: int
    of: int


class Fitness(NamedTuple):
    """Where an evolution stands."""

    generation: int
    best: float
    mean: float


class Checkpoints(Protocol):
    """What a job, or a part of one, keeps for its next attempt. Gone once the job has ended."""

    def save(self, name: str, state: Parcel) -> None:
        """Replaces that of the same name, whole or not at all. Threads may call it at once."""

    def load(self, name: str) -> Parcel | None: ...


def _ignore(*_: object) -> None:
    pass


@dataclass(frozen=True)
class Context:
    seed: int = 0
    max_rows: int = 1_000_000  # in any one table of the result
    max_bytes: int = 1 << 40
    threads: Threads = field(default_factory=Threads)
    progress: Callable[[float, str], None] = _ignore
    warn: Callable[[str], None] = _ignore
    fitness: Callable[[Fitness], None] = _ignore  # goes out with the next progress
    checkpoints: Checkpoints | None = None
    #: Runs parts on whichever workers are free. Absent within a part, and outside a worker.
    workers: Callable[[list[Part], "Context", str], list[Parcel]] | None = None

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

    def spread(
        self,
        function: Step,
        source: Any,
        params: Any,
        *,
        parts: int,
        note: str,
        shared: Parcel | None = None,
        here: bool = False,
    ) -> list[Parcel]:
        """Map over workers, or over threads if `here`: each part sent away costs milliseconds.

        A part must give the same answer wherever and however often it runs.
        """
        pieces = [Part(function, shared or Parcel(), number, parts) for number in range(parts)]
        if self.workers and parts > 1 and not here:
            return self.workers(pieces, self, note)
        inner = self.for_part()
        return self.map(lambda part: function(source, params, part, inner), pieces, note)

    def for_part(self) -> "Context":
        return replace(self, progress=_ignore, fitness=_ignore, workers=None)

    def check_rows(self, rows: float, what: str, advice: str) -> None:
        if rows > self.max_rows:
            raise LimitError(
                f"There are more than {self.max_rows:,} {what}, which is this job's "
                f"limits.result_rows. {advice}"
            )
