"""What an algorithm provides in order to be evaluated, stored and asked for predictions."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Protocol

from filone.arrays import Floats, Int32s
from filone.data.labelled import Labelled
from filone.mining.algorithm import Params, Preview
from filone.mining.context import Context, Parcel
from filone.tables.table import Table


class Decisions(NamedTuple):
    """For each row."""

    classes: Int32s
    probabilities: Floats  # of every class
    rules: Int32s  # the one that fired


#: Takes contiguous values by feature and row, as in `Labelled`. A category may be `UNSEEN`.
Decide = Callable[[Floats], Decisions]


class Description(NamedTuple):
    summary: dict[str, Any]
    #: The first belongs to the model, and has the `text` of each rule that can fire.
    tables: dict[str, Table]
    previews: dict[str, Preview]
    learned: Parcel  # all that it takes to decide again


class Fitted(Protocol):
    @property
    def size(self) -> int:
        """Conditions over all rules, at most one a column in each; or the nodes of programs."""

    def decide(self, values: Floats) -> Decisions: ...

    def describe(self) -> Description:
        """Asked only of the model that is delivered."""


class Classifier(Params):
    """The parameters of an algorithm that classifies."""

    #: On less data than this, fitting a fold takes less time than sending it to another worker.
    cells_worth_a_worker: ClassVar[int] = 0

    @abstractmethod
    def fit(self, training: Labelled, context: Context) -> Fitted:
        """Never sees a held-out row. A class or a category may have no row in `training`."""
