"""What /v1/algorithms says of a job's tables is what jobs give."""

import pytest

from filone.mining.catalogue import CATALOGUE
from filone.mining.context import Context
from filone.mining.memory import MemorySource
from filone_service.outlines import outline


@pytest.mark.parametrize("name", [name for name in CATALOGUE if outline(CATALOGUE[name])])
def test_the_examples_and_a_sweep_give_the_outlined_tables_and_no_other_column(name):
    algorithm, found = CATALOGUE[name], {}
    sweeps = [algorithm.examples[0] | {"k": [2, 3]}] if "sweep" in outline(algorithm) else []
    for example in (*algorithm.examples, *sweeps):
        params = algorithm.params(**example)
        if not any(isinstance(getattr(params, field), str) for field in params.references):
            form = params.form(algorithm.form)
            source = MemorySource(form, form.sample, form.sample_input)
            sections = {field: section() for field, section in algorithm.sections.items()}
            for table, rows in algorithm.run(source, params, Context(), **sections).tables.items():
                found.setdefault(table, set()).update(rows.layout.known)
    assert set(found) == set(outline(algorithm))
    assert all(columns <= set(outline(algorithm)[table]) for table, columns in found.items())
