"""Splits a population for threads, in a way that does not depend on how many there are."""

from collections.abc import Callable

from numpy.random import SFC64, Generator

from filone.threads import Threads

WORTH_A_THREAD = 400_000  # simple steps
MOST = 8


def batches(count: int, work_each: int) -> list[slice]:
    parts = min(1 << (count * work_each // (2 * WORTH_A_THREAD)).bit_length(), MOST, count)
    return [slice(count * n // parts, count * (n + 1) // parts) for n in range(parts)]


def by_chance(
    step: Callable[[slice, Generator], object],
    parts: list[slice],
    random: Generator,
    threads: Threads,
) -> None:
    """Gives each part chance of its own, so that they may run in any order."""
    if len(parts) == 1:
        step(parts[0], random)
    else:
        seeded = zip(parts, random.integers(1 << 63, size=len(parts)), strict=True)
        threads.map(lambda pair: step(pair[0], Generator(SFC64(pair[1]))), seeded)
