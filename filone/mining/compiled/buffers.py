"""Output whose size is not known in advance."""

import numpy as np

from filone.arrays import Ints
from filone.mining.compiled.kernel import kernel


@kernel
def grown(buffer: Ints, used: int, needed: int) -> Ints:
    larger = np.empty(max(needed, 2 * len(buffer)), buffer.dtype)
    for index in range(used):
        larger[index] = buffer[index]
    return larger
