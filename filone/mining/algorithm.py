"""What an entry of the catalogue consists of."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

import pyarrow as pa
from numpy.typing import NDArray

from filone.data.dataset import ColumnType, Profile
from filone.data.input import Input
from filone.data.selection import Form
from filone.mining.context import Context
from filone.spec import Spec
from filone.tables.table import Codec, Table


class Params(Spec):
    def check(self, profile: Profile, spec: Input) -> None:
        """Raise `InvalidError` for whatever is known to fail before the job is queued."""


class Model(NamedTuple):
    fields: dict[str, Any]  # JSON
    arrays: dict[str, NDArray[Any]]


class Predictor(NamedTuple):
    columns: dict[str, ColumnType]  # what each new row must have
    predict: Callable[[pa.Table], pa.Table]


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
Data = TypeVar("Data")


@dataclass(frozen=True)
class Algorithm(Generic[P, Data]):
    """`run` and `predictor` import their kernels when called, so the catalogue loads quickly."""

    name: str
    description: str
    params: type[P]
    form: Form[Data]
    run: Callable[[Data, P, Context], Result]
    #: Parameters that suit the form's sample and reach every kernel.
    example: dict[str, Any]
    predictor: Callable[[Model], Predictor] | None = None
    codecs: Mapping[str, Codec] = field(default_factory=dict)  # by table
