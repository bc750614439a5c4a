"""What a comparison is asked: which classifiers, each checked by its own parameters' model."""

from collections.abc import Mapping
from functools import reduce
from operator import or_
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Discriminator, Field, create_model

from filone.errors import InvalidError, suggestion
from filone.mining.algorithm import Facts, Params
from filone.mining.classification.classifier import Classifier
from filone.mining.classification.evaluation import Evaluation
from filone.spec import Spec

MOST_CANDIDATES = 50


class Candidate(Spec):
    algorithm: str
    params: Classifier


class Comparison(Params):
    candidates: list[Candidate]

    def check(self, facts: Facts) -> None:
        warnings: list[str] = []
        for number, candidate in enumerate(self.candidates):
            try:
                candidate.params.check(facts._replace(warn=warnings.append))
            except InvalidError as error:
                joint = "." if str(error).startswith("params.") else ": "
                raise InvalidError(f"params.candidates.{number}{joint}{error}") from error
        for warning in dict.fromkeys(warnings):
            facts.warn(warning)


class SharedEvaluation(Evaluation):
    """The test rows, which are the same for every candidate."""

    method: Literal["holdout", "cv", "dataset"] = "cv"
    folds: int | None = Field(None, ge=2, le=100, description="For `cv`: by default 10.")


def comparison_of(classifiers: Mapping[str, type[Classifier]]) -> type[Comparison]:
    """The parameters of `compare`, typed for these classifiers by name."""
    models = {name: _candidate_of(name, params) for name, params in classifiers.items()}

    def by_own_model(given: Any) -> Any:
        """The union would put its tag into each error's place, and word a wrong tag poorly."""
        if isinstance(given, Candidate):
            return given
        name = given.get("algorithm") if isinstance(given, dict) else None
        if not isinstance(name, str):
            raise ValueError(f'name a classifier, as in {{"algorithm": "{next(iter(models))}"}}')
        if name not in models:
            raise ValueError(f"there is no classifier '{name:.100}'. {suggestion(name, models)}")
        return models[name].model_validate(given)

    union = reduce(or_, models.values())
    candidate: Any = Annotated[union, Discriminator("algorithm"), BeforeValidator(by_own_model)]
    field = Field(
        [{"algorithm": name} for name in models],
        validate_default=True,
        min_length=1,
        max_length=MOST_CANDIDATES,
        description="By default, every classifier with its own defaults.",
    )
    return create_model("CompareParams", __base__=Comparison, candidates=(list[candidate], field))


def _candidate_of(name: str, params: type[Classifier]) -> type[Candidate]:
    fields: dict[str, Any] = {
        "algorithm": (Literal[name], ...),
        "params": (params, Field(default_factory=dict, validate_default=True)),
    }
    title = params.__name__.replace("Params", "Candidate")
    return create_model(title, __base__=Candidate, **fields)
