"""Compiles every kernel, or loads it from the cache, by running each algorithm's example."""

import logging
import os
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor, as_completed
from typing import Any

from filone import logs
from filone.lasting import making_lasting_objects
from filone.mining.algorithm import Algorithm, Params
from filone.mining.cache import compiled_marker
from filone.mining.catalogue import CATALOGUE
from filone.mining.context import Context
from filone.mining.memory import MemorySource
from filone.settings import Settings

log = logging.getLogger("filone.mining.warmup")  # also when it runs as __main__


def warm_up(names: Iterable[str] = CATALOGUE) -> None:
    """Starts no thread, so that the process can still fork."""
    with making_lasting_objects():
        _run_examples(names)


def _families() -> list[list[str]]:
    """Algorithms that give the same kind of result share most of their kernels."""
    families: dict[type, list[str]] = {}
    for name, algorithm in CATALOGUE.items():
        families.setdefault(algorithm.summary, []).append(name)
    return list(families.values())


def _run_examples(names: Iterable[str]) -> None:
    for name in names:
        algorithm = CATALOGUE[name]
        for example in algorithm.examples:
            params = algorithm.params(**example)
            if not any(isinstance(getattr(params, field), str) for field in params.references):
                _run_on_sample(algorithm, params)


def mark_compiled() -> None:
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


def warm_up_when_compiled(names: Iterable[str] = CATALOGUE) -> threading.Thread:
    """Loads the kernels in the background, once another process has compiled them."""

    def wait_and_load() -> None:
        while not compiled_marker().exists():
            time.sleep(0.1)
        warm_up(names)

    thread = threading.Thread(target=wait_and_load, name="warm-up", daemon=True)
    thread.start()
    return thread


def _compile_all() -> None:
    os.nice(10)  # a job that compiles its own kernels meanwhile goes first
    families, done = _families(), 0
    with ProcessPoolExecutor(min(Settings().threads, len(families))) as processes:
        compiling = {processes.submit(_run_examples, names): names for names in families}
        for family in as_completed(compiling):
            family.result()
            done += len(names := compiling[family])
            log.info("Compiled %d of %d algorithms: %s", done, len(CATALOGUE), ", ".join(names))
    mark_compiled()


if __name__ == "__main__":
    logs.configure(Settings())
    _compile_all()
