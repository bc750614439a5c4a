import subprocess
import sys

FIRST_COMPARISON = """
from numba.core import event
from filone.data.labelled import LABELLED
from filone.mining.classification import compare
from tests.support.mining import mine

train, loads = compare.train, []

def watched(*arguments):
    with event.install_recorder("numba:compiler_lock") as recorder:
        trained = train(*arguments)
    loads.append(len(recorder.buffer))
    return trained

compare.train = watched
candidates = [{"algorithm": "ga_rules", "params": {"generations": 2}}]
input = LABELLED.sample_input.model_dump()
mine("compare", LABELLED.sample, {"candidates": candidates}, input=input)
print(sum(loads) > 0, sum(loads[-10:]))
"""


def test_no_kernel_is_loaded_during_the_ten_fits_that_compare_times():
    said = subprocess.run([sys.executable, "-c", FIRST_COMPARISON], capture_output=True, text=True)
    assert said.stdout.split() == ["True", "0"], said.stderr
