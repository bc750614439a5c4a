"""Give a grid's cells their types.

Types are guessed from a sample, and the whole file is converted on that guess. Cells that do not
fit join the sample. If that changes the guess, the file is converted again. Neither the
sample nor what joins it depends on how the rows are cut into blocks.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, chain
from typing import NamedTuple, cast

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from filone.data.dataset import PADDING, ColumnType, column_type
from filone.data.readers import spellings
from filone.data.readers.inference import Evidence, Judge, Verdict
from filone.data.readers.intake import STORED_POINT, Grid, Intake, PlainTypes, Sink, no_rows
from filone.data.readers.options import DecimalMark
from filone.data.readers.report import Report
from filone.data.readers.spellings import Native, Number, Spelling
from filone.data.readers.spool import Spool, in_parallel
from filone.data.readers.text import tidy, unstack
from filone.errors import InvalidError, suggestion

SAMPLE_ROWS = 200
SAMPLE_CELLS = 100_000
TYPES = ("number", "category", "boolean", "date")


class Converted(NamedTuple):
    batch: pa.RecordBatch
    unread: list[pl.DataFrame]  # column, text, count


def read_table(grid: Grid, intake: Intake, sink: Sink) -> Spool:
    intake.check_width(len(grid.names))
    return _Conversion(grid, intake, sink).run()


class _Conversion:
    def __init__(self, grid: Grid, intake: Intake, sink: Sink) -> None:
        self.grid, self.intake = grid, intake
        self.names = _unique_names(grid.names, intake)
        self.wanted = _wanted_types(self.names, intake)
        given = frozenset(text.strip() for text in intake.options.missing)
        self.given_missing = given | {text.replace(".", STORED_POINT) for text in given}
        self.absent = spellings.NO_VALUE | self.given_missing
        self.top_rows = max(10, SAMPLE_CELLS // len(self.names))  # from which the sample is drawn
        self.sample_rows = min(SAMPLE_ROWS, self.top_rows)
        self.seen: list[dict[str, float]] = [{} for _ in self.names]
        self.unread: list[dict[str, int]] = []
        self.native: set[int] = set()
        self.blank: set[int] = set()  # columns with neither a name nor a value
        self.spool = Spool(intake.scratch, sink)

    def run(self) -> Spool:
        blocks, top = self._blocks(), Spool(self.intake.scratch)
        top.fill(_until(self.top_rows, blocks))
        if not top.rows:
            raise no_rows()
        self.native = {i for i, kind in enumerate(top.schema.types) if kind != pa.string()}
        self._sample(top)
        blocks, used = chain(top.read(), blocks), None
        verdicts = self._judge()
        while used != (guess := [verdict.spelling for verdict in verdicts]):
            if self.grid.typed_blocks:
                blocks = self.grid.typed_blocks(self._plain_types(guess))
            self.spool.fill(self._convert_all(blocks, guess))
            if not self.spool.rows:
                raise no_rows()
            if self._learn():
                verdicts = self._judge()
            blocks, used = self._blocks(), guess

        report = Report(self.grid, self.intake, self.names, self.absent)
        for index, verdict in enumerate(verdicts):
            report.add(index, verdict, self.seen[index], self.unread[index])
        report.finish(self.judge, self._drop_filler())
        return self.spool

    def _blocks(self) -> Iterator[pa.RecordBatch]:
        """A stored type that the user overrides is turned back into text."""
        for block in self.grid.blocks():
            for index, wanted in self.wanted.items():
                if column_type(block.schema.field(index).type) not in (wanted, "category"):
                    block = block.set_column(index, "", block[index].cast(pa.string()))
            yield block

    def _plain_types(self, guess: list[Spelling]) -> PlainTypes:
        marks = (s.decimal for s in guess if isinstance(s, Number) and not s.whole)
        decimal: DecimalMark = next(filter(None, marks), "point")
        columns = zip(guess, self.seen, strict=True)
        return PlainTypes([s.plain_type(seen, decimal) for s, seen in columns], decimal)

    def _sample(self, top: Spool) -> None:
        columns = [index for index in range(len(self.names)) if index not in self.native]
        # Random, since evenly spaced rows can fall in step with sorted data.
        rows = np.random.default_rng(0).permutation(min(top.rows, self.top_rows))
        rows = np.sort(rows[: self.sample_rows])
        samples: list[list[str]] = [[] for _ in columns]
        for block in top.read(columns) if columns else ():
            own, rows = rows[rows < len(block)], rows[rows >= len(block)] - len(block)
            texts = tidy(pa.concat_arrays(block.take(own).columns)).to_pylist()
            for place, sample in enumerate(samples):
                sample += texts[place * len(own) : (place + 1) * len(own)]
        for index, sample in zip(columns, samples, strict=True):
            self.seen[index].update(Counter(filter(None, sample)))

    def _judge(self) -> list[Verdict]:
        declared = self.grid.declared
        columns = [
            Evidence(
                name,
                seen,
                self.wanted.get(i, declared.get(i)),
                verbatim=i in declared,
                given_missing=self.given_missing,
            )
            for i, (name, seen) in enumerate(zip(self.names, self.seen, strict=True))
        ]
        self.judge = Judge(columns, self.grid, self.intake.options)
        return [
            Verdict(Native()) if index in self.native else self.judge.verdict(column)
            for index, column in enumerate(columns)
        ]

    def _learn(self) -> bool:
        """Add to the sample what the last conversion could not read. True if there was any."""
        scale = min(1, self.sample_rows / self.spool.rows)
        for seen, unread in zip(self.seen, self.unread, strict=True):
            seen.update((text, count * scale) for text, count in unread.items())
        return any(text not in self.absent for unread in self.unread for text in unread)

    def _convert_all(
        self, blocks: Iterator[pa.RecordBatch], guess: list[Spelling]
    ) -> Iterator[pa.RecordBatch]:
        kept: list[pl.DataFrame] = []
        unnamed = [index for index, name in enumerate(self.grid.names) if not name]
        for batch, unread in in_parallel(partial(self._convert, guess), blocks):
            kept = [self._first_texts(pl.concat(kept + unread))] if unread else kept
            unnamed = [index for index in unnamed if batch[index].null_count == len(batch)]
            yield batch
        self.unread = [{} for _ in self.names]
        for index, text, count in chain.from_iterable(counts.rows() for counts in kept):
            self.unread[index][text] = count
        self.blank = {index for index in unnamed if not self.unread[index]}

    def _convert(self, guess: list[Spelling], block: pa.RecordBatch) -> Converted:
        """Columns of one spelling are converted as one array, so a wide table costs no more."""
        alike, text = defaultdict(list), pa.string()
        for index, kind in enumerate(block.schema.types):
            if kind == text or index in self.native:
                alike[guess[index], kind].append(index)
        columns, unread = block.columns if alike else [], []
        for (spelling, _), indices in alike.items():
            stacked = [columns[index] for index in indices]
            cells = pa.concat_arrays(stacked) if len(stacked) > 1 else stacked[0]
            values = spelling.convert(cells)
            if values.null_count > cells.null_count:
                unread.append(_unread(cells, values, indices))
            for index, column in zip(indices, unstack(values, len(indices)), strict=True):
                columns[index] = column
        batch = pa.record_batch(columns, self.names) if alike else block.rename_columns(self.names)
        if self.grid.has_filler and _has_empty_row(batch):
            batch = batch.filter(has_text(block))
        return Converted(batch, unread)

    def _first_texts(self, unread: pl.DataFrame) -> pl.DataFrame:
        """Each column's missing values, and the first few of its other texts."""
        counts = unread.group_by("column", "text", maintain_order=True).sum()
        is_absent = pl.col("text").is_in(list(self.absent))
        rank = (~is_absent).cum_sum().over("column")
        return counts.filter(is_absent | (rank <= 2 * self.sample_rows))

    def _drop_filler(self) -> Spool:
        if self.grid.has_filler and self.blank:
            self.spool.keep([index for index in range(len(self.names)) if index not in self.blank])
        return self.spool


def _until(rows: int, blocks: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Takes no more blocks than hold that many rows."""
    while rows > 0 and (block := next(blocks, None)) is not None:
        rows -= len(block)
        yield block


def _unread(cells: pa.Array, values: pa.Array, columns: list[int]) -> pl.DataFrame:
    """How often each text of these stacked columns gave no value."""
    lost = pc.indices_nonzero(pc.and_(cells.is_valid(), values.is_null()))
    owners = np.array(columns)[lost.to_numpy() // (len(cells) // len(columns))]
    return (
        pl.DataFrame({"column": owners, "text": tidy(cells.take(lost).cast(pa.string()))})
        .filter(pl.col("text") != "")
        .group_by("column", "text", maintain_order=True)
        .len()
    )


def _has_empty_row(batch: pa.RecordBatch) -> bool:
    empty = accumulate((batch[index].is_null() for index in range(batch.num_columns)), pc.and_)
    return all(so_far.true_count for so_far in empty)


def has_text(block: pa.RecordBatch) -> pa.BooleanArray:
    texts = pa.concat_arrays([cells.cast(pa.string()) for cells in block.columns])
    cells = pc.utf8_trim(texts, PADDING)
    lengths = pc.binary_length(cells).fill_null(0).to_numpy()
    return pa.array(lengths.reshape(block.num_columns, -1).any(axis=0))


def _unique_names(given: list[str], intake: Intake) -> list[str]:
    given = tidy(pa.array(given, pa.string())).to_pylist()
    taken, names, renamed = set(given), {}, []
    copies: Counter[str] = Counter()
    for position, original in enumerate(given, 1):
        name = stem = original or f"column_{position}"
        while name in names or (name != original and name in taken):
            copies[stem] += 1
            name = f"{stem}_{copies[stem] + 1}"
        if original and name != original:
            renamed.append(name)
        names[name] = position
    if renamed:
        intake.warnings.append(f"Repeated column names are numbered: {', '.join(renamed[:10])}.")
    return list(names)


def _wanted_types(names: list[str], intake: Intake) -> dict[int, ColumnType]:
    positions = {name: index for index, name in enumerate(names)}
    wanted = {}
    for setting in intake.options.type:
        name, _, kind = setting.rpartition(":")
        if kind not in TYPES or not name:
            raise InvalidError(
                f"type={setting} is not a column, a colon and a type, as in type=zip:category."
                f" {suggestion(kind, TYPES)}"
            )
        if name not in positions:
            raise InvalidError(f"type={setting} names no column. {suggestion(name, names)}")
        wanted[positions[name]] = cast(ColumnType, kind)
    return wanted
