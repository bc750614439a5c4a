"""Fisher's exact test. SciPy's takes about a millisecond a table, and there can be millions."""

import math

import numpy as np

from filone.arrays import Floats
from filone.mining.compiled.kernel import kernel

TIE = 1e-7  # tables this close in log probability count as equally likely, as in R
NEGLIGIBLE = 1e-17


@kernel
def two_sided(both: Floats, lefts: Floats, rights: Floats, total: float) -> Floats:
    """The chance, under independence, of an overlap that is no more likely than the one seen."""
    chances = np.empty(len(both))
    for row in range(len(both)):
        seen, margins = both[row], (lefts[row], rights[row], total)
        mode = (lefts[row] + 1) * (rights[row] + 1) // (total + 2)
        level = _log_weight(seen, margins) + TIE
        if _log_weight(mode, margins) <= level:
            chances[row] = 1
            continue
        # Bisect for the first table on the mode's other side that is as unlikely.
        outward = 1.0 if seen > mode else -1.0
        lowest, highest = max(lefts[row] + rights[row] - total, 0), min(lefts[row], rights[row])
        likelier, beyond = mode, lowest - 1 if seen > mode else highest + 1
        while abs(beyond - likelier) > 1:
            middle = (beyond + likelier) // 2
            if _log_weight(middle, margins) <= level:
                beyond = middle
            else:
                likelier = middle
        other_tail = _tail(beyond, -outward, margins) if lowest <= beyond <= highest else 0
        chances[row] = min(_tail(seen, outward, margins) + other_tail, 1)
    return chances


@kernel
def _log_weight(overlap: float, margins: tuple[float, float, float]) -> float:
    """The hypergeometric log probability, less a term that depends only on the margins."""
    left, right, total = margins
    cells = overlap, left - overlap, right - overlap, total - left - right + overlap
    weight = 0.0
    for cell in cells:
        weight -= math.lgamma(cell + 1)
    return weight


@kernel
def _tail(overlap: float, outward: float, margins: tuple[float, float, float]) -> float:
    left, right, total = margins
    scale = _log_weight(overlap, margins) - math.lgamma(total + 1)
    for margin in (left, right, total - left, total - right):
        scale += math.lgamma(margin + 1)
    # Each step outward takes one from two cells of the table and adds one to the other two.
    shrinking, growing = (
        (left - overlap, right - overlap),
        (overlap, total - left - right + overlap),
    )
    (a, b), (c, d) = (shrinking, growing) if outward > 0 else (growing, shrinking)
    term = terms = 1.0
    while term > NEGLIGIBLE * terms:
        term *= a * b / ((c + 1) * (d + 1))
        terms += term
        a, b, c, d = a - 1, b - 1, c + 1, d + 1
    return math.exp(scale) * terms
