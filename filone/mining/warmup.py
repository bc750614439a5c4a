"""Compiles every kernel, or loads it from the cache, by running each algorithm's example."""

import threading
import time

from filone.data.dataset import ITEMS
from filone.data.input import Input
from filone.mining.cache import compiled_marker
from filone.mining.catalogue import CATALOGUE
from filone.mining.context import Context


def warm_up() -> None:
    """Starts no thread, so that the process can still fork."""
    context = Context()
    for algorithm in CATALOGUE.values():
        sample = algorithm.form.sample
        spec = Input() if ITEMS in sample.column_names else Input(columns=sample.column_names)
        data = algorithm.form.prepare(sample, spec, context.warn)
        result = algorithm.run(data, algorithm.params(**algorithm.example), context)
        for table in result.tables.values():
            table.chunk(0)
        if algorithm.predictor and result.model:
            algorithm.predictor(result.model).predict(sample)
    compiled_marker().touch()


def warm_up_when_compiled() -> None:
    """Loads the kernels in the background, once another process has compiled them."""

    def wait_and_load() -> None:
        while not compiled_marker().exists():
            time.sleep(0.1)
        warm_up()

    threading.Thread(target=wait_and_load, name="warm-up", daemon=True).start()


if __name__ == "__main__":
    warm_up()
