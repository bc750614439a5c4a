"""A job's `input`: which rows and columns to use, and how to prepare them."""

from typing import Literal, Self

from pydantic import Field, model_validator

from filone.data.bins import Binning
from filone.data.conditions import Condition
from filone.spec import Spec


class Input(Spec):
    columns: list[str] | None = Field(
        None,
        min_length=1,
        description="By default, every column that suits the algorithm, less identifiers.",
    )
    exclude: list[str] = []
    id: str | None = Field(None, description="A column passed through to the output.")
    target: str | None = Field(None, description="The class column, never a feature.")
    transaction: str | None = Field(None, description="With `item`: the column naming the basket.")
    item: str | None = Field(None, description="With `transaction`: the column naming the item.")
    where: list[Condition] = Field([], max_length=100, description="A row must meet them all.")
    missing: Literal["impute", "drop", "error"] | None = Field(
        None, description="By default, clustering imputes the mean and rule miners see no item."
    )
    scale: Literal["none", "standard", "minmax"] = "none"
    flags: bool | None = Field(
        None,
        description="Whether a true/false, 1/0 or yes/no column is one item, present where true. "
        "By default, only if every column is such.",
    )
    bins: Binning | None = Field(None, description="How numbers become items.")

    @model_validator(mode="after")
    def _roles_agree(self) -> Self:
        if (self.transaction is None) != (self.item is None):
            raise ValueError("`transaction` and `item` go together; give both")
        columns = set(self.columns or ())
        if len(columns) < len(self.columns or ()):
            raise ValueError("`columns` names a column twice; name each once")
        if self.target in columns:
            raise ValueError(f"the target '{self.target}' is no feature; take it out of `columns`")
        if both := columns.intersection(self.exclude):
            raise ValueError(f"'{min(both)}' is in both `columns` and `exclude`; keep one")
        return self

    def named_columns(self) -> dict[str, list[str]]:
        """The column names that each field mentions."""
        roles = ("id", "target", "transaction", "item")
        return {
            "columns": self.columns or [],
            "exclude": self.exclude,
            "where": [condition.column for condition in self.where],
            "bins": list(self.bins.columns) if self.bins else [],
            **{role: [name] for role in roles if (name := getattr(self, role)) is not None},
        }
