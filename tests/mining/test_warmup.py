import multiprocessing
from concurrent.futures import ProcessPoolExecutor

from tests.support.mining import kernels_missed_by_warm_up


def test_the_examples_reach_the_kernels_that_long_tables_need():
    """In a new process, where no other test has loaded any."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        assert process.submit(kernels_missed_by_warm_up).result() == []
