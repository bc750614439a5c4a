"""`decision_tree`: Hunt's algorithm, pruned by cost and complexity."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from filone.arrays import Floats
from filone.data.labelled import LABELLED, MAX_ROWS, Labelled
from filone.errors import InvalidError, suggestion
from filone.mining.algorithm import Algorithm, Facts, Predictor
from filone.mining.classification.classifier import Classifier, Fitted
from filone.mining.classification.evaluation import Evaluation
from filone.mining.classification.job import classify
from filone.mining.classification.prediction import class_predictor
from filone.mining.context import Context, Parcel
from filone.mining.summaries import TreeSummary
from filone.tables.table import Table

Weight = Annotated[float, Field(ge=1e-6, le=1e6)]


class DecisionTreeParams(Classifier):
    cells_worth_a_worker: ClassVar[int] = 100_000

    criterion: Literal["information_gain", "gain_ratio", "gini"] = "information_gain"
    categories: Literal["auto", "multiway", "subset"] = Field(
        "auto",
        description="A branch for each value, or two sets of values. `auto` is multiway for bins "
        "and for up to three values, unless subsets do better on the rows that pruning sets aside.",
    )
    prune: bool = Field(
        True, description="Cut back to the size that does best on validation rows of its own."
    )
    min_leaf: int = Field(1, ge=1, le=MAX_ROWS, description="The fewest rows that a split leaves.")
    max_depth: int | None = Field(None, ge=0, le=MAX_ROWS, description="The most tests on a path.")
    class_weights: Literal["balanced"] | dict[str, Weight] | None = Field(
        None,
        description="How much a row counts, by class; 1 where not given. `balanced` makes every "
        "class weigh the same in all.",
    )

    def check(self, facts: Facts) -> None:
        if facts.input.scale != "none":
            facts.warn("input.scale was not applied: it would change no split of a tree.")
        target = next(c for c in facts.profile.columns if c.name == facts.input.target)
        if target.type == "category" and target.distinct == len(target.commonest):
            self._check_weighted_classes([str(known.value) for known in target.commonest])

    def _check_weighted_classes(self, labels: list[str]) -> None:
        for label in self.class_weights if isinstance(self.class_weights, dict) else ():
            if label not in labels:
                raise InvalidError(
                    f"params.class_weights: there is no class '{label}'. "
                    + suggestion(label, labels)
                )

    def weights(self, training: Labelled) -> Floats:
        """By class, scaled so that the rows weigh 1 on average."""
        labels, counts = training.target.labels, training.class_counts()
        if self.class_weights == "balanced":
            weights = 1 / np.maximum(counts, 1)
        else:
            self._check_weighted_classes(labels)
            weights = np.array([(self.class_weights or {}).get(label, 1.0) for label in labels])
        return (
            weights / (weights @ counts / len(training))
            if np.ptp(weights)
            else np.ones(len(labels))
        )

    def fit(self, training: Labelled, context: Context) -> Fitted:
        from filone.mining.classification.trees.fitting import fit_tree

        return fit_tree(training, self, context)


def predictor(learned: Parcel, tables: Mapping[str, Table]) -> Predictor:
    from filone.mining.classification.trees.model import TreeModel

    return class_predictor(learned, tables, TreeModel.of(learned).decide)


ALGORITHM = Algorithm(
    name="decision_tree",
    description="A tree of tests that predicts a class, as readable rules with an honest accuracy.",
    params=DecisionTreeParams,
    form=LABELLED,
    run=classify,
    summary=TreeSummary,
    examples=[{"criterion": "information_gain"}],
    predictor=predictor,
    sections={"evaluation": Evaluation},
)
