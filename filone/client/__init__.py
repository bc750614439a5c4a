"""The Python client. It knows the service only through HTTP."""

from filone.client.drivers import Awaiting, Blocking
from filone.client.errors import JobError, UnexpectedReplyError, UnreachableError
from filone.client.operations import Operations
from filone.client.replies import Algorithm, Dataset, Job, Model, Page, Progress
from filone.errors import FiloneError

__all__ = [
    "Algorithm",
    "AsyncClient",
    "Client",
    "Dataset",
    "FiloneError",
    "Job",
    "JobError",
    "Model",
    "Page",
    "Progress",
    "UnexpectedReplyError",
    "UnreachableError",
]


class Client(Operations, Blocking):
    """A Filone service. One client can serve many threads."""


class AsyncClient(Operations, Awaiting):
    """As `Client`, for asyncio: every method is awaited."""
