"""A refusal is raised as the class that the service raised it as. These are the other failures."""

import httpx
from pydantic import ValidationError

from filone.client.replies import Job
from filone.errors import FiloneError, Problem, UnavailableError

_KINDS: list[type[FiloneError]] = [FiloneError, *FiloneError.__subclasses__()]
_BY_TITLE = {kind.title: kind for kind in _KINDS}


class UnreachableError(UnavailableError):
    """No reply came."""


class UnexpectedReplyError(FiloneError):
    """The reply is none of Filone's: a proxy's, perhaps, or another program's."""

    status, title = 502, "Unexpected reply"


class JobError(FiloneError):
    """A job failed, or was cancelled."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.job = job

    def __str__(self) -> str:
        return self.job.error.detail if self.job.error else f"The job was {self.job.status}."

    @property
    def problem(self) -> Problem:
        return self.job.error or super().problem


def refusal(response: httpx.Response) -> FiloneError:
    try:
        problem = Problem.model_validate_json(response.content)
    except ValidationError:
        return unexpected(response)
    if problem.type.startswith("urn:filone:"):
        return _BY_TITLE.get(problem.title, FiloneError)(problem.detail)
    return UnexpectedReplyError(problem.detail)


def unexpected(response: httpx.Response) -> UnexpectedReplyError:
    url = response.url.copy_with(userinfo=b"", query=None)
    if response.has_redirect_location:
        return UnexpectedReplyError(
            f"{url} redirects to {response.headers['location']}. Redirects are not followed, so "
            "that your key and data go nowhere else; give the client the final address."
        )
    return UnexpectedReplyError(
        f"The reply of {url} ({response.status_code} {response.reason_phrase}) is not Filone's. "
        "Check the address, and any proxy in front of it."
    )
