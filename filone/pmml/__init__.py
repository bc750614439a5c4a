"""Models as PMML 4.4, with their preparation, for other programs to score."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from filone.errors import ConflictError
from filone.mining.catalogue import CATALOGUE
from filone.mining.context import Parcel
from filone.pmml import clusters, items, rules, trees
from filone.pmml.document import Content, Fields, document
from filone.tables.table import Table

Writer = Callable[[Parcel, Mapping[str, Table], Fields], Content]

#: Algorithms that predict in the same way are written in the same way.
_WRITERS: dict[Any, Writer] = {
    CATALOGUE["apriori"].predictor: partial(rules.association_model, items.mined_items),
    CATALOGUE["gar"].predictor: partial(rules.association_model, items.interval_items),
    CATALOGUE["kmeans"].predictor: clusters.clustering_model,
    CATALOGUE["decision_tree"].predictor: trees.tree_model,
}


def as_pmml(
    name: str, algorithm: str, learned: Parcel, tables: Mapping[str, Table]
) -> Iterator[bytes]:
    """In pieces. Any of them may instead raise the reason that there is no PMML."""
    try:
        if not (write := _WRITERS.get(CATALOGUE[algorithm].predictor)):
            raise ConflictError("Only decision trees, cluster centres and association rules have.")
        fields = Fields()
        yield from document(name, algorithm, fields, write(learned, tables, fields))
    except ConflictError as error:
        raise ConflictError(
            f"This {algorithm} model has no PMML form. {error} The JSON export holds any model."
        ) from error
