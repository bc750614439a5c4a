"""Rounding a winner's numbers."""

import numpy as np
import pytest

from filone.mining.evolution.programs import nodes
from filone.mining.evolution.programs.expression import Expression, flattened
from filone.mining.evolution.programs.polish import Polisher, Sample
from filone.mining.evolution.programs.rows import Columns


@pytest.mark.parametrize(("rare_value", "edge"), [(3.17, 3.15), (3.25, 3.2)])
def test_digits_stay_that_only_a_rare_class_needs(rare_value, edge):
    """Its five rows are nothing beside the other errors, and their outputs hardly move."""
    classes = np.repeat([0, 1, 2], [2000, 2000, 5])
    values = np.where(classes == 2, rare_value, -20.0)[None]
    sample = Sample(values, np.minimum(classes, 1), np.ones(len(classes)), classes)
    polisher = Polisher(sample, 1, lambda outputs: (outputs[0] >= 0).astype(int), 1.0, 0.0)
    program = flattened(Expression(nodes.COLUMN, weight=1.0, offset=3.1512))
    columns = Columns(np.zeros(1, bool), np.zeros(1), np.ones(1))
    assert polisher.polished(program, columns, 1)["offset"].tolist() == [edge]
