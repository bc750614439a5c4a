"""Every algorithm that the service offers."""

from typing import Any

from filone.mining import predict
from filone.mining.algorithm import Algorithm
from filone.mining.associations import apriori, multilevel
from filone.mining.classification import decision_tree
from filone.mining.clustering import kmeans

_ENTRIES: list[Algorithm[Any, Any]] = [
    apriori.ALGORITHM,
    multilevel.ALGORITHM,
    kmeans.ALGORITHM,
    decision_tree.ALGORITHM,
    predict.ALGORITHM,
]

CATALOGUE = {entry.name: entry for entry in _ENTRIES}
