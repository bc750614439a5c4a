"""What a user may say about a file, and what reading it reports back."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from filone.data.dataset import Kind, Profile

Format = Literal["csv", "baskets", "spmf", "arff", "excel", "parquet", "arrow", "json", "jsonl"]
Compression = Literal["gzip", "zstd", "zip"]
DecimalMark = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy"]


class ReadOptions(BaseModel):
    """Whatever is left out is detected."""

    model_config = ConfigDict(extra="forbid")

    format: Format | None = Field(
        None, description="`csv` is a delimited table, and `baskets` is one basket a line."
    )
    kind: Kind | None = Field(
        None, description="Whether each row of a sheet or JSON file is a record or a basket."
    )
    encoding: str | None = Field(None, description="Such as `utf-8`, `utf-16` or `cp1251`.")
    delimiter: str | None = Field(
        None,
        description="One character, or `comma`, `semicolon`, `tab`, `pipe`, `space` or `none`.",
    )
    sheet: str | None = Field(None, description="A sheet's name, or its position from 1.")
    field: str | None = Field(
        None, description="The JSON key that holds the rows, or the column that holds the baskets."
    )
    skip_rows: int | None = Field(None, ge=0, description="Lines to leave out above the data.")
    skip_footer: int | None = Field(None, ge=0, description="Rows to leave out below a table.")
    header: bool | None = Field(None, description="Whether the first row names the columns.")
    decimal: DecimalMark | None = Field(None, description="The decimal mark: `1.5` or `1,5`.")
    date_order: DateOrder | None = Field(
        None, description="Whether `01/02/2024` has the day first (`dmy`) or the month (`mdy`)."
    )
    missing: list[str] = Field(
        [], description="A spelling of a missing value; repeat it. Replaces the usual spellings."
    )
    type: list[str] = Field(
        [], description="`column:number`, `:category`, `:boolean` or `:date`; repeat it."
    )


class ReadLimits(NamedTuple):
    bytes: int  # after decompression
    columns: int


class Reading(ReadOptions):
    """How a file was read. Each choice has the name of the option that overrides it."""

    compression: Compression | None = Field(None, description="Known by the file's first bytes.")


class Ingested(NamedTuple):
    profile: Profile
    reading: Reading
    warnings: list[str]
