"""The parameters of the two rule learners."""

from abc import abstractmethod
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from filone.data.labelled import Labelled
from filone.mining.algorithm import Facts
from filone.mining.classification.classifier import Classifier, Fitted
from filone.mining.context import Context
from filone.mining.evolution.params import (
    Crossing,
    CrossoverRate,
    Generations,
    Population,
    Rate,
    Stall,
    StringCrossover,
)
from filone.mining.evolution.rules.grid import MOST_COLUMNS
from filone.mining.evolution.rules.interest import check_interest

Weight = Annotated[float, Field(ge=0, le=1e6)]

PITTSBURGH_DEFAULTS = {"population": 24, "generations": 1000, "stall": 200, "crossover_rate": 0.3}
SHORTEST_STALL, LONGEST_STALL = 8, 50  # by default
COLUMNS_A_GENERATION = 3  # that it takes to try each beside the best rule's
TREES_STALL = 160  # shared among the classes, since a tree of many rules gains slowly
INTEREST_WEIGHT = 0.2
BYTES_A_WORD = 4 * 8  # of a genome: parents, children, and both as they are ranked


class RuleLearner(Classifier, Crossing):
    population: Population = 30
    stall: Stall = Field(
        SHORTEST_STALL,
        description="Stop after this many generations with no better best. By default it suits "
        "the columns and classes.",
    )
    tuning_rate: Rate = Field(
        0.7, description="The share of children in which one condition is set to its best."
    )
    prune: bool = Field(
        True, description="Afterwards simplify and adjust the list while it compresses better."
    )
    parsimony: Weight = Field(
        0.5, description="What a bit that describes rules costs, in bits that describe errors."
    )

    def check(self, facts: Facts) -> None:
        if facts.input.scale != "none":
            facts.warn("input.scale was not applied: it would change no rule.")
        target = next(c for c in facts.profile.columns if c.name == facts.input.target)
        columns = min(len(facts.input.columns or ()), MOST_COLUMNS)
        words = self.genome_words(columns, target.distinct) * self.population * self.islands
        facts.check_memory(
            BYTES_A_WORD * words,
            "The individuals",
            "Lower the population, `islands`, or the size allowed to each.",
        )
        if "stall" not in self.model_fields_set:
            wanted = self.wanted_stall(columns, target.distinct)
            self.stall = min(max(wanted, SHORTEST_STALL), LONGEST_STALL)

    def wanted_stall(self, columns: int, classes: int) -> int:
        return columns // COLUMNS_A_GENERATION

    @abstractmethod
    def genome_words(self, columns: int, classes: int) -> int:
        """What one individual takes, with its counts."""


class GaRulesParams(RuleLearner):
    approach: Literal["michigan", "pittsburgh"] = Field(
        "michigan",
        description="An individual is one rule, or a whole list. `pittsburgh` has other defaults: "
        + ", ".join(f"`{name}` {value}" for name, value in PITTSBURGH_DEFAULTS.items()),
    )
    generations: Generations = 100
    crossover: StringCrossover = "two_point"
    mutation_rate: Rate | None = Field(
        None, description="Each gene's chance. By default, one gene of each child on average."
    )
    consequent: Literal["encoded", "majority", "best_fitness"] = Field(
        "best_fitness", description="How a rule gets its class."
    )
    max_rules: int | None = Field(
        None,
        ge=1,
        le=5000,
        description="By default 100 and 10 a class; for `pittsburgh`, 30 and 3 a class, up to 300.",
    )
    measure: Literal["compression", "confidence_completeness"] = Field(
        "compression", description="The accuracy term of fitness."
    )
    accuracy_weight: Weight = 0.9
    comprehensibility_weight: Weight = 0.1
    interest_weight: Weight = Field(0, description=f"{INTEREST_WEIGHT} if `interest` is given.")
    interest: dict[str, Weight | dict[str, Weight]] = Field(
        {},
        description="Weights by column, or by column and value, the target's values included: "
        '`{"age": 1, "region": {"north": 2}}`.',
    )

    @classmethod
    def respell(cls, given: dict[str, Any]) -> dict[str, Any]:
        implied = PITTSBURGH_DEFAULTS if given.get("approach") == "pittsburgh" else {}
        weight = {"interest_weight": INTEREST_WEIGHT} if given.get("interest") else {}
        return implied | weight | given

    @model_validator(mode="after")
    def _weights_have_a_use(self) -> Self:
        if self.interest_weight and not self.interest:
            raise ValueError("`interest_weight` needs `interest`, the weights of columns or values")
        if not self.accuracy_weight + self.comprehensibility_weight + self.interest_weight:
            raise ValueError("every term of fitness has the weight 0; raise `accuracy_weight`")
        return self

    def check(self, facts: Facts) -> None:
        super().check(facts)
        check_interest(self.interest, facts)

    def genome_words(self, columns: int, classes: int) -> int:
        rules = 1 if self.approach == "michigan" else self.most_rules(classes)
        return rules * (columns + 1) + 3 * classes

    def most_rules(self, classes: int) -> int:
        usual = 100 + 10 * classes if self.approach == "michigan" else min(30 + 3 * classes, 300)
        return self.max_rules or usual

    def fit(self, training: Labelled, context: Context) -> Fitted:
        from filone.mining.evolution.rules.fitting import fit_ga_rules

        return fit_ga_rules(training, self, context)


class GpRulesParams(RuleLearner):
    generations: Generations = 200
    crossover: Literal["subtree"] = "subtree"
    crossover_rate: CrossoverRate = 0.3
    mutation_rate: Rate = Field(0.5, description="The share of children that grow a new subtree.")
    pruning_rate: Rate = Field(0.2, description="The share of children that lose a condition.")
    max_size: int = Field(127, ge=3, le=2000, description="Nodes in the tree of one class.")
    measure: Literal["compression", "sensitivity_specificity"] = Field(
        "compression", description="A tree's fitness."
    )

    def wanted_stall(self, columns: int, classes: int) -> int:
        return max(super().wanted_stall(columns, classes), TREES_STALL // classes)

    def genome_words(self, columns: int, classes: int) -> int:
        return 3 * self.max_size

    def fit(self, training: Labelled, context: Context) -> Fitted:
        from filone.mining.evolution.rules.fitting import fit_gp_rules

        return fit_gp_rules(training, self, context)
