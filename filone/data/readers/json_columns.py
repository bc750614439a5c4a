"""What each key of a JSON file holds, settled only once every row has been seen."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from filone.data.readers.intake import BLOCK_CELLS, STORED_POINT, Intake, no_rows, quoted
from filone.data.readers.json_values import (
    Cells,
    Keys,
    Kind,
    fits_a_float,
    items,
    json_lists,
    texts,
)
from filone.data.readers.spool import Spool
from filone.errors import InvalidError

SHAPES = 'Send records, as in [{"a": 1}, {"a": 2}], or baskets, as in [["a", "b"], ["a"]].'

Convert = Callable[[Cells], pa.Array]


class Columns:
    """Keeps the parsed pieces, and counts the kinds of value under each key."""

    def __init__(self, pieces: Iterable[list[Cells]], intake: Intake) -> None:
        self._counts: dict[Keys, Counter[Kind]] = {}
        self._places: dict[tuple[Keys, Kind], str] = {}  # the names in the spool
        self._spool = Spool(intake.scratch)
        self._spool.fill(self._counted(piece, intake) for piece in pieces)
        if not self._spool.rows:
            raise no_rows()
        self.are_records = bool(self._counts[()]["object"])
        if not self.are_records and not self.holds_baskets(()):
            raise _mixed(())

    def names(self) -> dict[str, Keys]:
        """In order of appearance, with the keys of one object together."""
        ranks = {keys: rank for rank, keys in enumerate(self._counts)}
        named: dict[str, Keys] = {}
        for keys in sorted(
            self._leaves(), key=lambda k: [ranks[k[: n + 1]] for n in range(len(k))]
        ):
            if named.setdefault(name := ".".join(keys), keys) != keys:
                raise InvalidError(
                    f"{quoted(name)} is both a key and a path of nested keys. Rename one."
                )
        return named

    def holds_baskets(self, keys: Keys) -> bool:
        return self._holds_lists(keys) and not self._counts[keys]["nested"]

    def baskets(self, keys: Keys) -> Iterator[pa.ListArray]:
        for block in self._spool.read():
            yield self._merged(block, keys, items, pa.list_(pa.string()))

    def table(self, names: dict[str, Keys]) -> Callable[[], Iterator[pa.RecordBatch]]:
        plans = {name: (keys, *self._plan(keys)) for name, keys in names.items()}

        def blocks() -> Iterator[pa.RecordBatch]:
            """Converting costs less in larger blocks, whose texts repeat more."""
            held: list[pa.RecordBatch] = []
            for block in self._spool.read():
                if sum(map(len, held)) * len(names) > BLOCK_CELLS // 4:
                    yield pa.concat_batches(held)
                    held = []
                held.append(pa.record_batch({n: self._merged(block, *plans[n]) for n in plans}))
            yield pa.concat_batches(held)

        return blocks

    def _counted(self, piece: list[Cells], intake: Intake) -> pa.RecordBatch:
        columns = {}
        for keys, kind, values in piece:
            counts = self._counts.setdefault(keys, Counter())
            if present := len(values) - values.null_count:
                counts[kind] += present
                columns[self._places.setdefault((keys, kind), str(len(self._places)))] = values
            if 0 < counts["object"] < counts.total():
                raise _mixed(keys)
        block, width = pa.record_batch(columns), len(self._leaves())
        intake.check_width(width)
        intake.check_size((self._spool.rows + len(block)) * width)
        return block

    def _leaves(self) -> list[Keys]:
        return [keys for keys, counts in self._counts.items() if not counts["object"]]

    def _holds_lists(self, keys: Keys) -> bool:
        counts = self._counts[keys]
        return 0 < counts.total() <= 2 * (counts["list"] + counts["nested"])

    def _plan(self, keys: Keys) -> tuple[Convert, pa.DataType]:
        """Values that share no type become text, which is judged as a CSV file's is."""
        kinds = set(self._counts[keys])
        if kinds in ({"boolean"}, {"integer"}):
            return lambda cells: cells.values, pa.bool_() if "boolean" in kinds else pa.int64()
        is_number = kinds in ({"float"}, {"float", "integer"})
        if is_number and all(map(fits_a_float, self._all(keys, "integer"))):
            return lambda cells: cells.values.cast(pa.float64()), pa.float64()
        if self._holds_lists(keys):
            return json_lists, pa.string()
        is_doubtful = "float" in kinds and any(map(has_comma, self._all(keys, "text")))
        return partial(_as_text, STORED_POINT if is_doubtful else "."), pa.string()

    def _all(self, keys: Keys, kind: Kind) -> Iterator[pa.Array]:
        for block in self._spool.read() if self._counts[keys][kind] else ():
            yield from (cells.values for cells in self._cells(block, keys) if cells.kind == kind)

    def _cells(self, block: pa.RecordBatch, keys: Keys) -> Iterator[Cells]:
        for kind in self._counts[keys]:
            if (index := block.schema.get_field_index(self._places[keys, kind])) >= 0:
                yield Cells(keys, kind, block[index])

    def _merged(
        self, block: pa.RecordBatch, keys: Keys, convert: Convert, type: pa.DataType
    ) -> pa.Array:
        parts = list(map(convert, self._cells(block, keys))) or [pa.nulls(len(block), type)]
        return pc.coalesce(*parts) if len(parts) > 1 else parts[0]


def has_comma(cells: pa.Array) -> bool:
    return bool(pc.match_substring(cells, ",").true_count)


def _as_text(point: str, cells: Cells) -> pa.StringArray:
    return texts(cells.values, point)


def _mixed(keys: Keys) -> InvalidError:
    if not keys:
        return InvalidError(f"The JSON's rows are not all records or all lists. {SHAPES}")
    return InvalidError(
        f"The key {quoted('.'.join(keys))} holds an object in only some records. Make its other"
        " values objects too, or null."
    )
