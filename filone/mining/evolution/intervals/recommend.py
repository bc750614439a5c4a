"""Recommendations for a row, which holds every interval that its value lies in."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from filone.arrays import Bools, Ints
from filone.data.items import as_text
from filone.mining.associations.recommend import Lists, Recommender
from filone.mining.context import Parcel
from filone.tables.table import Table


class IntervalRecommender(Recommender):
    def __init__(self, learned: Parcel, rules: Table) -> None:
        self._columns: list[str] = learned.fields["columns"]
        self._items = learned.fields["items"]
        super().__init__(learned, rules)

    def _columns_of_items(self) -> Ints:
        places = {name: place for place, name in enumerate(self._columns, 1)}
        return np.array([places.get(item["column"], 0) for item in self._items], np.int64)

    def _baskets(self, new: pa.Table) -> tuple[Lists, Bools]:
        if pa.types.is_list(new.schema.types[0]):
            return super()._baskets(new)
        holds = np.zeros((len(new), len(self._items)), bool)
        for number in np.flatnonzero(self._column_of):
            item = self._items[number]
            cells = new[item["column"]]
            if "interval" in item:
                values = cells.cast(pa.float64(), safe=False).to_numpy()
                holds[:, number] = (item["interval"][0] <= values) & (values <= item["interval"][1])
            else:
                label = self._names[number].as_py().removeprefix(item["column"] + "=")
                holds[:, number] = pc.equal(as_text(cells), label).fill_null(False)
        offsets = np.append(0, holds.sum(axis=1).cumsum())
        filled = [np.zeros(len(new), bool), *(new[name].is_valid() for name in self._columns)]
        return Lists(offsets, holds.nonzero()[1].astype(np.int32)), np.column_stack(filled)
