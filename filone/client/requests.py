"""The conversations with the service that several operations share."""

import io
import secrets
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO, TypedDict, TypeVar
from urllib.parse import quote

import httpx
from pydantic import ValidationError

from filone.client.bodies import as_json
from filone.client.errors import JobError, UnreachableError, unexpected
from filone.client.events import EventReader, OnProgress
from filone.client.replies import UNDER_WAY, Dataset, Job, Listing, Model, Reply
from filone.client.session import CONNECT_SECONDS, Patience, Session
from filone.client.steps import Exchange, Steps, Work
from filone.errors import NotFoundError

if TYPE_CHECKING:
    import pyarrow as pa

Ref = str | Dataset | Job | Model  # an id or a name, or what has one
Kind = TypeVar("Kind", bound=Reply)

WAIT_SECONDS = 25  # for one request; proxies often allow 30
LISTING_PAGE = 1000


class View(TypedDict, total=False):
    """Which rows of a table."""

    where: Mapping[str, Any]  # {"lift.gte": 2, "antecedent.has": ["bread", "jam"]}
    sort: str
    columns: Sequence[str]
    limit: int
    offset: int
    k: int
    height: float


def name_of(ref: Ref) -> str:
    return ref if isinstance(ref, str) else ref.name if isinstance(ref, Model) else ref.id


def path(*parts: Ref) -> str:
    """Each part stays one segment, so that no name can lead to another route."""
    names = [name_of(part) for part in parts]
    for name in names:
        if "/" in name or not name.strip("."):
            raise NotFoundError(f"Nothing can have the name or id {name!r}; check it.")
    return "/".join(["/v1", *(quote(name, safe="") for name in names)])


def table_path(holder: Ref, name: str) -> str:
    if isinstance(holder, Dataset):
        return path("datasets", holder, name)
    return path("jobs", holder, "tables", name)


def view_query(view: View, format: str) -> dict[str, Any]:
    query: dict[str, Any] = {**view, "format": format}
    if not isinstance(columns := query.get("columns"), str | None):
        query["columns"] = ",".join(columns)
    # A column may have the name of a parameter, and `.eq` tells the two apart.
    reserved = {*View.__annotations__, "format"}
    filters = query.pop("where", {}).items()
    return query | {f"{name}.eq" if name in reserved else name: test for name, test in filters}


def parsed(kind: type[Kind], response: httpx.Response) -> Kind:
    try:
        return kind.model_validate_json(response.content)
    except ValidationError as error:
        raise unexpected(response) from error


def new_key() -> str:
    return secrets.token_urlsafe(16)


class Requests(Session):
    def _get(self, kind: type[Kind], path: str, **parts: Any) -> Steps[Kind]:
        return parsed(kind, (yield from self._send("GET", path, **parts)))

    def _list(
        self, kind: type[Kind], what: str, limit: int | None = None, **filters: Any
    ) -> Steps[list[Kind]]:
        """`next` is never requested as it is given: behind a proxy, it may name another host."""
        found: list[Kind] = []
        before = None
        while limit is None or len(found) < limit:
            size = LISTING_PAGE if limit is None else min(LISTING_PAGE, limit - len(found))
            query = {**filters, "limit": size, "before": before}
            page = yield from self._get(Listing, path(what), query=query)
            found += map(kind.model_validate, getattr(page, what))
            if not (before := httpx.URL(page.next or "").params.get("before")):
                break
        return found

    def _download(self, path: str, query: Mapping[str, Any], file: BinaryIO) -> Steps[None]:
        def from_the_start() -> Exchange:
            file.seek(0)
            file.truncate()
            return Exchange("GET", path, query, receive=file.write)

        yield from self._persist(from_the_start)

    def _arrow(self, holder: Ref, name: str, view: View) -> "Steps[pa.Table]":
        file = io.BytesIO()
        yield from self._download(table_path(holder, name), view_query(view, "arrow"), file)
        return (yield Work(lambda: _spelled_out(file.getbuffer())))

    def _submit(self, spec: Mapping[str, Any], key: str, wait: float = 0) -> Steps[Job]:
        return parsed(Job, (yield from self._persist(lambda: _submission(spec, key, wait))))

    def _job(self, job: Ref, wait: float) -> Steps[Job]:
        return self._get(Job, path("jobs", job), **_waiting(wait))

    def _succeeded(self, job: str | Job, on_progress: OnProgress | None) -> Steps[Job]:
        if on_progress:
            yield from self._follow(job, on_progress)
        while isinstance(job, str) or job.status in UNDER_WAY:
            job = yield from self._job(job, WAIT_SECONDS)
        if job.status != "succeeded":
            raise JobError(job)
        return job

    def _follow(self, job: Ref, on_progress: OnProgress) -> Steps[None]:
        patience = Patience(self._retry_seconds)
        reader = EventReader(path("jobs", job, "events"), on_progress, patience)
        while True:
            response = yield from self._persist(reader.connection, patience)
            if reader.has_ended or response.status_code == httpx.codes.NO_CONTENT:
                return
            closed = UnreachableError(f"{self.url} keeps closing the job's event stream.")
            yield patience.pause_or_raise(closed)

    def _abandon(self, spec: Mapping[str, Any], key: str) -> Steps[None]:
        """Cancels a job whose id may never have arrived: submitting it again tells the id."""
        try:
            if (response := (yield _submission(spec, key, 0))).is_success:
                cancel = path("jobs", parsed(Job, response), "cancel")
                yield Exchange("POST", cancel, silence=CONNECT_SECONDS)
        except httpx.TransportError:
            pass  # the interruption is the news


def _submission(spec: Mapping[str, Any], key: str, wait: float) -> Exchange:
    parts = _waiting(wait)
    parts["headers"] |= {"Idempotency-Key": key}
    return Exchange("POST", path("jobs"), body=as_json(spec), **parts)


def _waiting(seconds: float) -> dict[str, Any]:
    return {"headers": {"Prefer": f"wait={seconds:f}"}, "silence": seconds + WAIT_SECONDS}


def _spelled_out(stream: memoryview) -> "pa.Table":
    """Items travel as numbers into a dictionary; users want them as text."""
    import pyarrow as pa

    def plain(kind: pa.DataType) -> pa.DataType:
        if pa.types.is_list(kind):
            return pa.list_(plain(kind.value_type))
        return kind.value_type if pa.types.is_dictionary(kind) else kind

    table = pa.ipc.open_stream(stream).read_all()
    return table.cast(pa.schema([field.with_type(plain(field.type)) for field in table.schema]))
