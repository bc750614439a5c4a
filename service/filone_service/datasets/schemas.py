from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from filone.data.dataset import Profile
from filone.data.readers.options import Reading, ReadOptions
from filone.spec import Spec
from filone.store.records import DatasetRecord
from filone_service.routing import Listing, Name
from filone_service.tables import TableView


class UploadOptions(ReadOptions, Spec):
    name: Name | None = Field(
        None, description="Jobs can use it in place of the id, for the newest upload of that name."
    )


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
