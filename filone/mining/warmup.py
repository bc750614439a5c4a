"""Compiles every kernel, or loads it from the cache, by running each algorithm's example."""

import threading
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from filone.mining.algorithm import Algorithm, Params
from filone.mining.cache import compiled_marker
from filone.mining.catalogue import CATALOGUE
from filone.mining.context import Context
from filone.mining.memory import MemorySource
from filone.settings import Settings


def warm_up() -> None:
    """Starts no thread, so that the process can still fork."""
    _run_examples(list(CATALOGUE))
    _mark_compiled()


def _families() -> list[list[str]]:
    """The algorithms' names by package, the largest package first."""
    by_package: dict[str, list[str]] = {}
    for name, algorithm in CATALOGUE.items():
        by_package.setdefault(algorithm.params.__module__.split(".")[2], []).append(name)
    return sorted(by_package.values(), key=len, reverse=True)


def _run_examples(names: list[str]) -> None:
    for name in names:
        algorithm = CATALOGUE[name]
        for example in algorithm.examples:
            params = algorithm.params(**example)
            if not any(isinstance(getattr(params, field), str) for field in params.references):
                _run_on_sample(algorithm, params)


def _mark_compiled() -> None:
    compiled_marker().parent.mkdir(parents=True, exist_ok=True)
    compiled_marker().touch()


def _run_on_sample(algorithm: Algorithm[Any, Any], params: Params) -> None:
    form = params.form(algorithm.form)
    source = MemorySource(form, form.sample, form.sample_input)
    sections = {name: section() for name, section in algorithm.sections.items()}
    result = algorithm.run(source, params, Context(), **sections)
    for table in result.tables.values():
        table.show(table.chunk(0))
    if algorithm.predictor and result.model and form.sample_input.item is None:
        algorithm.predictor(result.model.learned, result.tables)(form.sample, 1)


def warm_up_when_compiled() -> threading.Thread:
    """Loads the kernels in the background, once another process has compiled them."""

    def wait_and_load() -> None:
        while not compiled_marker().exists():
            time.sleep(0.1)
        warm_up()

    thread = threading.Thread(target=wait_and_load, name="warm-up", daemon=True)
    thread.start()
    return thread


if __name__ == "__main__":
    # Each family has a cache of its own, so they can compile side by side.
    with ProcessPoolExecutor(min(Settings().threads, len(_families()))) as processes:
        list(processes.map(_run_examples, _families()))
    _mark_compiled()
