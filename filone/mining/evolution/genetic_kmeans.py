"""`gka`, `fgka` and `hgmeans`: k-means, with evolution to leave its local minima."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from filone.data.points import POINTS, Points
from filone.errors import InvalidError
from filone.mining.algorithm import Facts, Source
from filone.mining.clustering.params import Clusterer, CountedParams, clustering_algorithm
from filone.mining.context import Context
from filone.mining.evolution import params as ga

MOST_LABELS = 1 << 16
FEW_ROWS = 300  # up to which the defaults are those of the papers
USUAL_WORK = 12_000_000_000  # hgmeans's generations, times its effort on one child
BYTES_A_GENE = 8  # parents, children, and two copies while they are ranked
BYTES_A_COORDINATE = 32  # likewise


class GeneticMeans(CountedParams, ga.Evolving):
    genome: ClassVar[str]

    def clusterer(self, source: Source[Points], context: Context) -> Clusterer:
        from filone.mining.evolution.means.job import cluster

        return lambda k, context: cluster(source, self, k or 1, context)


class LabelStringParams(GeneticMeans):
    generations: ga.Generations = 200
    selection: ga.Selection = "roulette"
    elitism: ga.Elitism = 0
    init: Literal["labels", "k-means++"] = Field(
        "labels",
        description="The first generation: random labels, or by default above 300 rows, those of "
        "the nearest of centres that k-means++ draws.",
    )
    mutation_rate: ga.Rate = Field(
        0.05,
        description="The chance that a row's label is redrawn. By default at most 15 / rows.",
    )
    kmeans_operator: bool = Field(True, description="Give every child one step of k-means.")

    @classmethod
    def respell(cls, given: dict[str, Any]) -> dict[str, Any]:
        for name in ("crossover", "crossover_rate"):
            if name in given:
                raise ValueError(
                    f"{cls.genome} has no use for `{name}`, since a step of k-means takes the "
                    "place of crossover. Leave it out, or use hgmeans"
                )
        return given

    def check(self, facts: Facts) -> None:
        super().check(facts)
        if (self.ks[-1] or 0) > MOST_LABELS:
            raise InvalidError(f"params.k: at most {MOST_LABELS:,} here; use kmeans for more.")
        if not facts.input.where:
            facts.check_memory(
                BYTES_A_GENE * self.population * self.islands * facts.profile.rows,
                "A label for every row in each individual",
                "Lower the population, or use hgmeans.",
            )
        # Over many rows chance averages out. Random labels put every centre at the mean of all, and
        # a fixed rate draws every centre towards it, alike in each individual.
        rows, given = facts.profile.rows, self.model_fields_set
        if rows > FEW_ROWS and "init" not in given:
            self.init = "k-means++"
        if rows > FEW_ROWS and "mutation_rate" not in given:
            self.mutation_rate *= FEW_ROWS / rows


class GkaParams(LabelStringParams):
    genome: ClassVar[str] = "gka"


class FgkaParams(LabelStringParams):
    genome: ClassVar[str] = "fgka"


class HgMeansParams(GeneticMeans, ga.Crossing):
    genome: ClassVar[str] = "hgmeans"

    population: ga.Population = 20
    generations: Annotated[
        ga.Generations, Field(description="By default, fewer for more data, and at least 10.")
    ] = 5000
    stall: Annotated[ga.Stall, Field(description="By default 100 + 4k, and at most 500.")] = 500
    tournament_size: ga.TournamentSize = 2
    elitism: ga.Elitism = 0.5
    crossover: Annotated[
        Literal["matching", "one_point", "two_point", "uniform"],
        Field(description="Which of each matched pair of centres is kept; `matching` is uniform."),
    ] = "matching"
    crossover_rate: ga.CrossoverRate = 1
    mutation_rate: ga.Rate = Field(1, description="The chance that a child has a centre moved.")

    def check(self, facts: Facts) -> None:
        super().check(facts)
        k, given = self.ks[-1] or 1, self.model_fields_set
        columns = len(facts.input.columns or ())
        facts.check_memory(
            8 * k * k + BYTES_A_COORDINATE * self.population * self.islands * k * columns,
            "Holding and matching the individuals' centres",
            "Lower k or the population, or use kmeans.",
        )
        work = facts.profile.rows * (columns + 8) * (k + 30)
        if "generations" not in given and self.time_budget is None:
            self.generations = min(max(USUAL_WORK // work, 10), self.generations)
        if "stall" not in given:
            self.stall = min(100 + 4 * k, 500)


_EXAMPLES: list[dict[str, Any]] = [{"k": 3, "generations": 20}]

GKA = clustering_algorithm(
    "gka",
    "Genetic k-means: strings of labels evolve by distance-based mutation and steps of k-means.",
    GkaParams,
    POINTS,
    examples=_EXAMPLES,
)
FGKA = clustering_algorithm(
    "fgka",
    "Fast genetic k-means: as gka, but it tolerates empty clusters and has cheaper operators.",
    FgkaParams,
    POINTS,
    examples=_EXAMPLES,
)
HGMEANS = clustering_algorithm(
    "hgmeans",
    "Hybrid genetic k-means, for the lowest squared error there is, at many times kmeans's cost.",
    HgMeansParams,
    POINTS,
    examples=[{"k": 3, "generations": 2}],
)
