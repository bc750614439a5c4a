from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field, field_validator

from filone.data.dataset import Profile
from filone.data.readers.options import Reading, ReadOptions
from filone.spec import Spec
from filone.store.records import DatasetRecord, is_id
from filone_service.routing import Listing
from filone_service.tables import TableView

ID_PREFIX = "ds"


class UploadOptions(ReadOptions, Spec):
    name: str | None = Field(
        None,
        min_length=1,
        max_length=200,
        description="Jobs can use it in place of the id. It means the newest upload of that name.",
    )

    @field_validator("name")
    @classmethod
    def _fits_in_a_path(cls, name: str | None) -> str | None:
        if name and ("/" in name or not name.isprintable() or not name.strip(".")):
            raise ValueError("a name must fit in a URL's path: no '/', and no control characters")
        if name and is_id(name, ID_PREFIX):
            raise ValueError("that looks like an id; choose another name")
        return name


class DatasetListing(Listing):
    name: str | None = None


class ItemsView(TableView):
    column: str | None = Field(None, description="For a table: the column whose values to count.")


class Dataset(Profile):
    id: str
    name: str
    created_at: datetime
    reading: Reading
    warnings: list[str]


class DatasetList(BaseModel):
    datasets: list[Dataset]
    next: str | None


def show_dataset(record: DatasetRecord) -> dict[str, Any]:
    return {
        "id": record.id,
        "name": record.name,
        "created_at": record.created_at,
        **record.profile,
        "reading": record.reading,
        "warnings": record.warnings,
    }
