"""Picks the winner on more rows than the search saw, and rids it of each part that does not pay."""

import numpy as np

from filone.mining.evolution.programs import breeding, nodes
from filone.mining.evolution.programs.judge import Judge
from filone.mining.evolution.programs.nodes import Nodes

STEPS, SCREENING_STEPS = 6, 2  # of tuning
SHORTER, FINALISTS = 1000, 2  # forms of the winner screened in all; and judged each round


def finished(finalists: Nodes, few: Judge, many: Judge, whole: Judge, is_tuned: bool) -> Nodes:
    """Shorter forms are screened on `few` rows and judged on `many`."""
    program, cost = _champion(finalists, many, is_tuned)
    left = SHORTER
    while len(rivals := breeding.shortenings(program, left)):
        left -= len(rivals)
        hopeful = few.costs(rivals.copy(), SCREENING_STEPS * is_tuned).argsort(kind="stable")
        shorter, its_cost = _champion(rivals[hopeful[:FINALISTS]], many, is_tuned)
        if its_cost > cost:
            break
        program, cost = shorter, its_cost
    return _champion(program[None], whole, is_tuned)[0]


def _champion(rivals: Nodes, judge: Judge, is_tuned: bool) -> tuple[Nodes, float]:
    """Each also stands as it is, since tuning lowers the log loss but may add errors."""
    forms = np.concatenate([rivals] * (1 + is_tuned))
    costs = judge.costs(forms, STEPS * (np.arange(len(forms)) >= len(rivals)))
    return nodes.trimmed(forms[costs.argmin()]), float(costs.min())
