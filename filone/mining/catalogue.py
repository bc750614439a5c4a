"""Every algorithm that the service offers."""

from typing import Any

from filone.mining import predict
from filone.mining.algorithm import Algorithm
from filone.mining.associations import apriori, multilevel
from filone.mining.classification import compare, decision_tree
from filone.mining.clustering import birch, chameleon, cure, hierarchies, kmeans, kmodes, rock
from filone.mining.evolution import ga_rules, gar, genetic_kmeans, gp_classifier, gp_rules

_ENTRIES: list[Algorithm[Any, Any]] = [
    apriori.ALGORITHM,
    multilevel.ALGORITHM,
    gar.ALGORITHM,
    kmeans.ALGORITHM,
    kmodes.ALGORITHM,
    hierarchies.AGNES,
    hierarchies.DIANA,
    birch.ALGORITHM,
    cure.ALGORITHM,
    rock.ALGORITHM,
    chameleon.ALGORITHM,
    genetic_kmeans.GKA,
    genetic_kmeans.FGKA,
    genetic_kmeans.HGMEANS,
    decision_tree.ALGORITHM,
    ga_rules.ALGORITHM,
    gp_rules.ALGORITHM,
    gp_classifier.ALGORITHM,
    predict.ALGORITHM,
]

CATALOGUE = {entry.name: entry for entry in (*_ENTRIES, compare.among(_ENTRIES))}
