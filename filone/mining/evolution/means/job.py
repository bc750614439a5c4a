"""From an evolution's best individual to clusters."""

from dataclasses import replace
from typing import Any

from filone.data.points import Points
from filone.mining.algorithm import Source
from filone.mining.clustering.params import Clustering
from filone.mining.clustering.space import count_distinct
from filone.mining.context import Context
from filone.mining.evolution.archipelago import Blueprint
from filone.mining.evolution.engine import HISTORY_PREVIEW, Evolution
from filone.mining.evolution.genetic_kmeans import GeneticMeans
from filone.mining.evolution.means.centres import Centres
from filone.mining.evolution.means.labels import FastLabels, Labels

STRINGS = {"gka": Labels, "fgka": FastLabels}


def species_of(
    source: Source[Points], params: Any, fields: dict[str, Any], context: Context
) -> Labels | Centres:
    if params.genome not in STRINGS:
        return Centres(source.whole(), fields["k"], params, context)
    return STRINGS[params.genome](source.whole().values, fields["k"], params, context.threads)


def cluster(source: Source[Points], params: GeneticMeans, k: int, context: Context) -> Clustering:
    points = source.whole().values
    fields = {"k": count_distinct(points, k)}
    species = species_of(source, params, fields, context)
    evolution = Evolution(params, context, points, name=str(k))
    best = evolution.run(species, blueprint=Blueprint(species_of, source, fields)).best
    solution = species.solution(best.genomes)
    clustering = solution.clustering({"converged": solution.converged, **evolution.summary()})
    return replace(clustering, tables={"history": evolution.history()}, previews=HISTORY_PREVIEW)
