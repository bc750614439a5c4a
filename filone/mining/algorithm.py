"""What an entry of the catalogue consists of."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Literal, NamedTuple, Protocol, TypeVar

import pyarrow as pa

from filone.data.dataset import ColumnType, Profile
from filone.data.input import Input
from filone.data.selection import Form, Warn
from filone.errors import InvalidError
from filone.mining.context import Parcel
from filone.mining.summaries import Summary
from filone.settings import MB
from filone.spec import Spec
from filone.tables.table import Codec, Table

Inputs = dict[str, ColumnType]  # the columns that a model needs of each new row

#: From new rows, and the most recommendations to make for each, to one prediction a row.
Predictor = Callable[[pa.Table, int], pa.Table]


class ModelFacts(NamedTuple):
    algorithm: str
    inputs: Inputs
    takes_baskets: bool


class Facts(NamedTuple):
    """What is known before a job is queued. Data sets and models are those referred to, by id."""

    profile: Profile
    input: Input
    datasets: Mapping[str, Profile]
    models: Mapping[str, ModelFacts]
    max_bytes: int  # the memory that the job may use
    warn: Warn

    def check_memory(self, needed: int, what: str, advice: str) -> None:
        check_memory(needed, self.max_bytes, what, advice)


def check_memory(needed: int, max_bytes: int, what: str, advice: str) -> None:
    """Refuses a job that is known not to fit."""
    if needed > max_bytes:
        raise InvalidError(
            f"{what} can need {needed // MB:,} MB, and limits.memory_mb is "
            f"{max_bytes // MB:,}. {advice}"
        )


class Params(Spec):
    #: Fields that name another data set or a model. They hold its id once the job is submitted.
    references: ClassVar[dict[str, Literal["dataset", "model"]]] = {}

    def check(self, facts: Facts) -> None:
        """Raise `InvalidError` for whatever is already known to fail."""

    def adapted(self, spec: Input, models: Mapping[str, ModelFacts]) -> Input:
        """For parameters that decide part of `input`, before its defaults are filled in."""
        return spec

    def form(self, usual: Form[Any]) -> Form[Any]:
        """For parameters that change what data the algorithm takes."""
        return usual


class Model(NamedTuple):
    inputs: Inputs
    learned: Parcel
    tables: tuple[str, ...] = ()  # those of the result that belong to the model


class Preview(NamedTuple):
    """The order in which a table's most telling rows come first."""

    sort: str | None
    first_chunk_only: bool = False


@dataclass(frozen=True)
class Result:
    summary: dict[str, Any]
    tables: dict[str, Table]
    previews: dict[str, Preview] = field(default_factory=dict)
    model: Model | None = None


P = TypeVar("P", bound=Params)
Data = TypeVar("Data", covariant=True)


class Source(Protocol[Data]):
    """A job's data, loaded and prepared only when asked for."""

    @property
    def input(self) -> Input: ...

    @property
    def rows(self) -> int: ...

    @property
    def bytes(self) -> int:
        """Of the whole data set, as Arrow."""

    def whole(self) -> Data: ...

    def share(self, number: int, count: int) -> Data:
        """One of `count` disjoint shares, loaded without the others where the form allows."""

    def dataset(self, id: str | None = None) -> pa.Table:
        """One that the parameters refer to, or else the job's own, as it was uploaded."""

    def learned(self, id: str) -> Parcel:
        """What a model that the parameters refer to has learned."""

    def predictor(self, id: str) -> tuple[Inputs, Predictor]:
        """That of a model which the parameters refer to."""


@dataclass(frozen=True)
class Algorithm(Generic[P, Data]):
    """`run` and `predictor` import their kernels when called, so the catalogue loads quickly."""

    name: str
    description: str
    params: type[P]
    form: Form[Data]
    #: Takes a `Source`, the parameters, a `Context`, and each of `sections` by keyword.
    run: Callable[..., Result]
    #: Parameters that suit the form's sample. The first is shown; together they reach every kernel.
    examples: list[dict[str, Any]]
    summary: type[Summary]  # describes the result's, for the OpenAPI document
    predictor: Callable[[Parcel, Mapping[str, Table]], Predictor] | None = None
    takes_baskets: bool = False  # whether its predictor does
    #: Makes one of a finished job's tables, by name, for another k or height.
    recut: (
        Callable[[Parcel, Callable[[str], Table], str, int | None, float | None], Table] | None
    ) = None
    codecs: Mapping[str, Codec] = field(default_factory=dict)  # by table
    sections: Mapping[str, type[Params]] = field(default_factory=dict)  # more fields of the job
