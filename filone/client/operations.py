"""Everything that a client can do, written once for both of them."""

import asyncio
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

from filone.client import bodies
from filone.client.bodies import Baskets, Data, FilePath, Rows, as_json
from filone.client.drivers import operation
from filone.client.events import OnProgress
from filone.client.files import replacing
from filone.client.replies import (
    Algorithm,
    Algorithms,
    Dataset,
    Job,
    Model,
    Page,
    Row,
    Schema,
    Status,
)
from filone.client.requests import (
    WAIT_SECONDS,
    Ref,
    Requests,
    View,
    name_of,
    new_key,
    parsed,
    path,
    table_path,
    view_query,
)
from filone.client.steps import Exchange, Steps, Work
from filone.errors import InvalidError

if TYPE_CHECKING:
    import pandas as pd  # type: ignore[import-untyped]
    import polars as pl
    import pyarrow as pa

PREDICTIONS_AT_ONCE = 1000
TABLE_FORMATS = {".csv": "csv", ".parquet": "parquet", ".arrow": "arrow"}
TABLE_FORMATS |= {".ndjson": "ndjson", ".jsonl": "ndjson"}


class JobFields(TypedDict, total=False):
    input: Mapping[str, Any]
    evaluation: Mapping[str, Any]
    seed: int
    limits: Mapping[str, Any]
    expires_in: float
    webhook: Any


class Operations(Requests):
    @operation
    def upload(
        self,
        /,
        data: Data,
        name: str | None = None,
        *,
        idempotency_key: str | None = None,
        **reading: Any,
    ) -> Steps[Dataset]:
        """A path, a file's bytes, a data frame, or a list of records or baskets."""
        with (yield Work(lambda: bodies.opened(data))) as file:
            size, query = file.seek(0, os.SEEK_END), {"name": name, **reading}
            headers = {"Content-Length": str(size), "Idempotency-Key": idempotency_key or new_key()}

            def from_the_start() -> Exchange:
                file.seek(0)
                return Exchange("POST", path("datasets"), query, headers, file)

            return parsed(Dataset, (yield from self._persist(from_the_start)))

    @operation
    def dataset(self, dataset: str | Dataset) -> Steps[Dataset]:
        return self._get(Dataset, path("datasets", dataset))

    @operation
    def datasets(self, limit: int | None = None, name: str | None = None) -> Steps[list[Dataset]]:
        """Newest first."""
        return self._list(Dataset, "datasets", limit, name=name)

    @operation
    def delete_dataset(self, dataset: str | Dataset) -> Steps[None]:
        """By id, and never by name."""
        yield from self._send("DELETE", path("datasets", dataset))

    @operation
    def algorithms(self) -> Steps[list[Algorithm]]:
        return (yield from self._get(Algorithms, path("algorithms"))).algorithms

    @operation
    def algorithm(self, name: str) -> Steps[Algorithm]:
        return self._get(Algorithm, path("algorithms", name))

    @operation
    def job_schema(self, algorithm: str) -> Steps[dict[str, Any]]:
        """The JSON Schema of a job of that algorithm."""
        return dict((yield from self._get(Schema, path("algorithms", algorithm, "schema"))))

    @operation
    def run(
        self,
        dataset: str | Dataset,
        algorithm: str,
        params: Mapping[str, Any] | None = None,
        *,
        on_progress: OnProgress | None = None,
        idempotency_key: str | None = None,
        **fields: Unpack[JobFields],
    ) -> Steps[Job]:
        """Submits and waits. Interrupted, it cancels the job, unless your key can find it again."""
        spec, key = _spec(dataset, algorithm, params, fields), idempotency_key or new_key()
        try:
            job = yield from self._submit(spec, key, 0 if on_progress else WAIT_SECONDS)
            return (yield from self._succeeded(job, on_progress))
        except (KeyboardInterrupt, asyncio.CancelledError):
            if not idempotency_key:
                yield from self._abandon(spec, key)
            raise

    @operation
    def submit(
        self,
        dataset: str | Dataset,
        algorithm: str,
        params: Mapping[str, Any] | None = None,
        *,
        idempotency_key: str | None = None,
        **fields: Unpack[JobFields],
    ) -> Steps[Job]:
        return self._submit(_spec(dataset, algorithm, params, fields), idempotency_key or new_key())

    @operation
    def wait(self, job: str | Job, on_progress: OnProgress | None = None) -> Steps[Job]:
        """The job once it has succeeded; a `JobError` if it ends otherwise."""
        return self._succeeded(job, on_progress)

    @operation
    def job(self, job: str | Job, wait: float = 0) -> Steps[Job]:
        """The job as it is when it ends, or after `wait` seconds."""
        return self._job(job, wait)

    @operation
    def jobs(
        self,
        limit: int | None = None,
        *,
        status: Status | None = None,
        algorithm: str | None = None,
        dataset: str | Dataset | None = None,
    ) -> Steps[list[Job]]:
        """Newest first."""
        ref = dataset and name_of(dataset)
        return self._list(Job, "jobs", limit, status=status, algorithm=algorithm, dataset=ref)

    @operation
    def cancel(self, job: str | Job) -> Steps[Job]:
        return parsed(Job, (yield from self._send("POST", path("jobs", job, "cancel"))))

    @operation
    def delete_job(self, job: str | Job) -> Steps[None]:
        yield from self._send("DELETE", path("jobs", job))

    @operation
    def table(self, of: Ref, name: str, **view: Unpack[View]) -> "Steps[pl.DataFrame]":
        """A job's table, or a `Dataset`'s "rows" or "items", as a polars frame."""
        import polars as pl

        table = yield from self._arrow(of, name, view)
        frame: pl.DataFrame = yield Work(lambda: pl.DataFrame(table))
        return frame

    @operation
    def pandas_table(self, of: Ref, name: str, **view: Unpack[View]) -> "Steps[pd.DataFrame]":
        return (yield Work((yield from self._arrow(of, name, view)).to_pandas))

    @operation
    def arrow_table(self, of: Ref, name: str, **view: Unpack[View]) -> "Steps[pa.Table]":
        return self._arrow(of, name, view)

    @operation
    def page(self, of: Ref, name: str, **view: Unpack[View]) -> Steps[Page]:
        """Up to 10,000 rows of a table as dictionaries, and how many match in all."""
        return self._get(Page, table_path(of, name), query=view_query(view, "json"))

    @operation
    def save_table(self, of: Ref, name: str, to: FilePath, **view: Unpack[View]) -> Steps[None]:
        """Streams a table to a file, in the format that its suffix names."""
        if not (format := TABLE_FORMATS.get(Path(to).suffix.lower())):
            raise InvalidError(f"End the name of '{to}' with one of {', '.join(TABLE_FORMATS)}.")
        with replacing(Path(to)) as file:
            yield from self._download(table_path(of, name), view_query(view, format), file)

    @operation
    def plot(
        self, job: str | Job, name: str, format: Literal["svg", "png"] = "svg"
    ) -> Steps[bytes]:
        """One of `job.result.plots`."""
        return (
            yield from self._send("GET", path("jobs", job, "plots", f"{name}.{format}"))
        ).content

    @operation
    def report(self, job: str | Job) -> Steps[str]:
        """One self-contained HTML page."""
        return (yield from self._send("GET", path("jobs", job, "report"))).text

    @operation
    def predict(
        self,
        model: str | Job | Model,
        rows: Rows | None = None,
        *,
        baskets: Baskets | None = None,
        top: int = 10,
    ) -> Steps[list[Row]]:
        """A prediction for each row or basket. For very many, the `predict` job is quicker."""
        if (rows is None) == (baskets is None):
            raise InvalidError("Give either `rows` or `baskets`.")
        field = "baskets" if rows is None else "rows"
        subjects: Any = baskets if rows is None else (yield Work(lambda: bodies.records(rows)))
        predictions: list[Row] = []
        for start in range(0, len(subjects), PREDICTIONS_AT_ONCE):
            body = as_json({field: subjects[start : start + PREDICTIONS_AT_ONCE], "top": top})
            try:
                reply = yield from self._send("POST", path("models", model, "predict"), body=body)
            except InvalidError as error:
                raise InvalidError(f"Counting from {start}: {error}") if start else error from None
            predictions += reply.json()["predictions"]
        return predictions

    @operation
    def name_model(self, name: str, job: str | Job) -> Steps[Model]:
        """Points the name at the job's model, which then outlives the job."""
        body = as_json({"job": name_of(job)})
        return parsed(Model, (yield from self._send("PUT", path("models", name), body=body)))

    @operation
    def model(self, model: str | Job | Model, export: bool = False) -> Steps[Model]:
        """With `export`, it also has `learned` and `tables`."""
        return self._get(Model, path("models", model), query={"export": export})

    @operation
    def models(self, limit: int | None = None) -> Steps[list[Model]]:
        return self._list(Model, "models", limit)

    @operation
    def pmml(self, model: str | Job | Model) -> Steps[bytes]:
        return (yield from self._send("GET", path("models", model, "pmml"))).content

    @operation
    def delete_model(self, model: str | Model) -> Steps[None]:
        yield from self._send("DELETE", path("models", model))


def _spec(
    dataset: Ref, algorithm: str, params: Mapping[str, Any] | None, fields: JobFields
) -> dict[str, Any]:
    return {"dataset": name_of(dataset), "algorithm": algorithm, "params": params or {}, **fields}
