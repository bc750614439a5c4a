"""`predict`: a model's prediction for every row or basket of a data set."""

from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np
import pyarrow as pa
from pydantic import Field

from filone.data.dataset import ITEMS, Profile
from filone.data.input import Input
from filone.data.lines import group_lines
from filone.data.new_rows import check_columns, conformed
from filone.data.points import POINTS
from filone.data.selection import (
    Form,
    Warn,
    beside,
    check_names,
    choose_rows,
    refuse_fields,
    require_rows,
)
from filone.errors import InvalidError
from filone.mining.algorithm import Algorithm, Facts, Params, Result, Source
from filone.mining.context import Context
from filone.mining.summaries import PredictionsSummary
from filone.tables.table import Table

Top = Annotated[int, Field(ge=1, le=1000, description="The most items to recommend to each.")]

BATCH_ROWS = 1 << 14


class PredictParams(Params):
    references: ClassVar[dict[str, Literal["dataset", "model"]]] = {"model": "model"}

    model: str = Field(description="A model's name, or the id of a job that has succeeded.")
    top: Top = 10

    def check(self, facts: Facts) -> None:
        (_, needs, takes_baskets), columns = facts.models[self.model], facts.profile.columns
        if facts.profile.kind == "baskets" or facts.input.item is not None:
            if not takes_baskets:
                raise InvalidError("The model takes the rows of a table, and not baskets.")
        elif needs.get(ITEMS) == "items":
            raise InvalidError(
                "The model was mined from baskets. Give a data set of baskets, or one with an "
                "item a row and input.transaction and input.item."
            )
        else:
            empty = [column.name for column in columns if column.missing == facts.profile.rows]
            check_columns({column.name: column.type for column in columns}, needs, empty)


class Subjects(NamedTuple):
    rows: pa.Table
    labels: pa.Table  # what identifies each in the output


def _resolve(profile: Profile, spec: Input, _: Warn) -> Input:
    preparation = ("columns", "exclude", "target", "missing", "scale", "flags", "bins")
    refuse_fields(spec, preparation, "the model prepares rows as its own job did")
    if profile.kind == "baskets":
        refuse_fields(spec, Input.model_fields, "the data set holds baskets, and has no columns")
    if spec.transaction is not None:
        refuse_fields(spec, ["id"], "predictions are labelled by input.transaction")
    check_names(profile, spec)
    return spec


def _prepare(table: pa.Table, spec: Input, warn: Warn) -> Subjects:
    if spec.transaction is not None:
        transactions, lengths, codes, names = group_lines(table, spec, warn)
        lists = pa.ListArray.from_arrays(np.append(0, lengths.cumsum()), names.take(codes))
        return Subjects(pa.table({ITEMS: lists}), pa.table({"transaction": transactions}))
    rows = choose_rows(table, spec, [], warn)
    return Subjects(rows.table, rows.labels(spec))


def run(source: Source[Subjects], params: PredictParams, context: Context) -> Result:
    (needs, predictor), (rows, labels) = source.predictor(params.model), source.whole()
    require_rows(len(rows))
    context.check_rows(len(rows), "rows to predict for", "Raise that, or use input.where.")
    if not pa.types.is_list(rows.schema.types[0]):
        rows = conformed(rows, needs)

    def predict(start: int) -> pa.Table:
        return predictor(rows.slice(start, BATCH_ROWS), params.top)

    batches = context.map(predict, range(0, len(rows), BATCH_ROWS), "Predicting")
    predictions = beside(labels, pa.concat_tables(batches))
    return Result({"rows": len(rows)}, {"predictions": _compact(predictions)})


def _compact(predictions: pa.Table) -> Table:
    """A predictor may give one column as indices into texts, which are then stored only once."""
    for place, name in enumerate(predictions.column_names):
        cells = predictions[place]
        if pa.types.is_dictionary(cells.type):
            indices = pa.chunked_array([chunk.indices for chunk in cells.chunks])
            table = Table.of(predictions.set_column(place, name, indices))
            layout = table.layout.model_copy(update={"coded": [name]})
            return Table(layout, table.stored, vocabulary=cells.chunk(0).dictionary)
    return Table.of(predictions)


ALGORITHM = Algorithm(
    name="predict",
    description="A model's prediction for every row or basket of a data set.",
    params=PredictParams,
    form=Form(_resolve, _prepare, POINTS.sample, POINTS.sample_name),
    run=run,
    summary=PredictionsSummary,
    examples=[{"model": "segments"}],
)
