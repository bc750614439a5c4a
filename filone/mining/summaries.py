"""What a result's `summary` holds, by family. These describe replies, and never check them."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Summary(BaseModel):
    """A field with a default is given only by some algorithms, or with some parameters."""

    model_config = ConfigDict(defer_build=True)


class _Evolved(Summary):
    generations: int | None = None
    evaluations: int | None = None
    stopped_by: Literal["stall", "generations", "time_budget"] | None = None


class LevelThresholds(Summary):
    level: str
    min_count: int
    min_confidence: float


class RulesSummary(_Evolved):
    """The thresholds are those that were used."""

    itemsets: int
    rules: int
    baskets: int
    items: int
    min_count: int
    min_support: float
    min_confidence: float
    min_lift: float
    max_length: int | None
    method: str | None = Field(None, description="For `apriori`: how it searched.")
    partitions: int | None = None
    levels: list[LevelThresholds] | None = Field(None, description="For `multilevel`.")
    coverage: float | None = Field(None, description="For `gar`: the share of rows in an itemset.")


class ClustersSummary(_Evolved):
    k: int
    rows: int
    outliers: int
    converged: bool
    sse: float | None
    silhouette: float | None
    silhouette_rows: int
    davies_bouldin: float | None = None
    calinski_harabasz: float | None = None
    ari: float | None = Field(None, description="With input.target, as `nmi` is.")
    nmi: float | None = None
    iterations: int | None = None
    cost: float | None = Field(None, description="For `kmodes`, as `gamma` is.")
    gamma: float | None = None
    divisive_coefficient: float | None = Field(None, description="For `diana`.")
    threshold: float | None = Field(None, description="For `birch`, as the next two are.")
    entries: int | None = None
    tree_rows: int | None = None
    shrink: float | None = Field(None, description="For `cure`, as `outlier_stage` is.")
    outlier_stage: float | None = None
    theta: float | None = Field(None, description="For `rock`.")
    sample_rows: int | None = None


class _Evaluated(Summary):
    rows: int
    classes: int
    test_rows: int


class ClassifierSummary(_Evaluated):
    """Scores are of held-out rows, and null if there were none."""

    accuracy: float | None
    accuracy_interval: list[float] | None
    accuracy_deviation: float | None = Field(None, description="Between folds.")
    balanced_accuracy: float | None
    kappa: float | None
    macro_f1: float | None
    auc: float | None
    baseline_accuracy: float
    training_accuracy: float
    size: int


class TreeSummary(ClassifierSummary):
    nodes: int
    leaves: int
    depth: int
    conditions: int
    tree: str | None = Field(description="As text, if it is short.")


class RuleListSummary(_Evolved, ClassifierSummary):
    rules: int
    conditions: int
    text: str | None = Field(description="The rules, if they are short.")


class ProgramsSummary(_Evolved, ClassifierSummary):
    programs: int
    formula: str | None = Field(description="The programs, if they are short.")
    mean_size: float | None


class ComparisonSummary(_Evaluated):
    best_candidate: int | None
    best_algorithm: str | None
    error: float | None
    baseline_error: float | None


class PredictionsSummary(Summary):
    rows: int
