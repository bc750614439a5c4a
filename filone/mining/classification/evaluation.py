"""A job's `evaluation`: which rows are held out."""

from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from filone.arrays import Bools, Int32s
from filone.data.new_rows import check_columns
from filone.errors import InvalidError
from filone.mining.algorithm import Facts, Params
from filone.mining.classification.folds import folds_of, held_out

_METHOD_OF = {"test_fraction": "holdout", "folds": "cv", "dataset": "dataset"}


class Evaluation(Params):
    """How the procedure is scored. The delivered model is then fitted on all rows."""

    references: ClassVar[dict[str, Literal["dataset", "model"]]] = {"dataset": "dataset"}

    method: Literal["holdout", "cv", "dataset", "none"] = "holdout"
    test_fraction: float | None = Field(
        None, gt=0, lt=1, description="For `holdout`: the share of rows held out, by default 0.2."
    )
    folds: int | None = Field(None, ge=2, le=1000, description="For `cv`: by default 10.")
    dataset: str | None = Field(None, description="For `dataset`: the test rows, by id or name.")

    @classmethod
    def respell(cls, given: dict[str, Any]) -> dict[str, Any]:
        implied = [method for field, method in _METHOD_OF.items() if given.get(field) is not None]
        return {"method": implied[0], **given} if implied else given

    @model_validator(mode="after")
    def _fields_suit_method(self) -> Self:
        for field, method in _METHOD_OF.items():
            if getattr(self, field) is not None and method != self.method:
                raise ValueError(f"`{field}` goes with the method '{method}'; drop one of them")
        if self.method == "dataset" and self.dataset is None:
            raise ValueError(
                "the method 'dataset' needs `dataset`, the id or name of the test rows"
            )
        if self.method == "holdout":
            self.test_fraction = self.test_fraction or 0.2
        if self.method == "cv":
            self.folds = self.folds or 10
        return self

    def check(self, facts: Facts) -> None:
        if self.dataset is None:
            return
        test, used = (
            facts.datasets[self.dataset],
            {*(facts.input.columns or ()), facts.input.target},
        )
        needs = {c.name: c.type for c in facts.profile.columns if c.name in used}
        empty = [column.name for column in test.columns if column.missing == test.rows]
        try:
            check_columns({column.name: column.type for column in test.columns}, needs, empty)
        except InvalidError as error:
            raise InvalidError(f"evaluation.dataset: {error}") from error
        if facts.input.target in empty:
            raise InvalidError(
                f"evaluation.dataset: '{facts.input.target}' is empty there, so nothing can be "
                "scored. To predict it, run a `predict` job."
            )
        if test == facts.profile:
            facts.warn(
                "The test data set looks like the training one, so its rows are not held out."
            )

    def test_rows(self, classes: Int32s, seed: int, fold: int) -> Bools:
        """These depend on nothing else, so every classifier meets the same folds."""
        random = np.random.default_rng([seed, 0])
        if self.folds:
            in_fold: Bools = folds_of(classes, self.folds, random) == fold
            return in_fold
        assert self.test_fraction
        return held_out(classes, self.test_fraction, random)
