"""The commands that use a service."""

import hashlib
import json
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from filone.cli import catalogue, checks, results, screen, usage
from filone.cli.connection import local_url, running_service
from filone.cli.pairs import READING, JobWriter, grouped
from filone.client import Client, Dataset, FiloneError, Job, JobError, UnreachableError
from filone.client.replies import Reply
from filone.errors import InvalidError, NotFoundError, suggestion
from filone.names import RUN_PREFIX

REFUSED_INPUT = (404, 409, 413, 422)

_NOT_KEPT = "Ran on a temporary service. With `filone serve` running, jobs start at once and stay."


def carry_out(arguments: Namespace) -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as `nohup` sets it
            signal.signal(number, signal.default_int_handler)
    try:
        if arguments.action in _SELF_SUFFICIENT:
            _SELF_SUFFICIENT[arguments.action](arguments)
        else:
            with _required_service(arguments) as client:
                _ACTIONS[arguments.action](client, arguments)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        sys.exit(usage.CLOSED_PIPE)
    except OSError as error:
        _fail(InvalidError(f"{error.filename or 'A file'}: {error.strerror}."), arguments)
    except FiloneError as error:
        _fail(error, arguments)


def _fail(error: FiloneError, arguments: Namespace) -> None:
    screen.remark(f"filone: {error}", "red")
    if isinstance(error, JobError):
        report, code = error.job.model_dump(mode="json"), usage.JOB_FAILED
    else:
        report = (
            error.job.model_dump(mode="json") if isinstance(error, results.DeliveryError) else {}
        )
        report["error"] = error.problem.model_dump()
        code = usage.BAD_INPUT if error.status in REFUSED_INPUT else usage.NO_SERVICE
    if arguments.json:
        screen.show_json(report)
    sys.exit(code)


def _required_service(arguments: Namespace) -> Client:
    if client := running_service(arguments.url):
        return client
    raise UnreachableError(
        f"This needs a service that lasts, and none answers at {local_url()}. Start one with "
        "`filone serve`, or name one with --url or FILONE_URL."
    )


def _run(arguments: Namespace) -> None:
    checks.check_run(arguments)
    reading = [word.removeprefix(READING) for word in arguments.pairs if word.startswith(READING)]
    pairs = [word for word in arguments.pairs if not word.startswith(READING)]
    with ExitStack() as stack:
        lasting = _required_service(arguments) if arguments.name else running_service(arguments.url)
        with screen.progress_bar("Starting a temporary service"):
            client = stack.enter_context(lasting or _temporary_service())
        fields = _job_fields(client, arguments.algorithm, pairs)
        if arguments.name:
            checks.check_makes_model(client.algorithm(arguments.algorithm))
        dataset = _upload_once(client, arguments.file, grouped(reading))
        with screen.progress_bar("Waiting for a worker") as on_progress:
            job = client.run(dataset, arguments.algorithm, on_progress=on_progress, **fields)
        screen.remark(f"Kept as {job.id}." if lasting else _NOT_KEPT)
        if arguments.name:
            client.name_model(arguments.name, job)
        try:
            results.deliver(client, job, arguments)
        except results.DeliveryError as error:
            raise results.DeliveryError(
                f"{error} {_recourse(client, job, bool(lasting))}", job
            ) from error


def _recourse(client: Client, job: Job, is_kept: bool) -> str:
    """A job's tables and columns are known only once it has run, and that must not be in vain."""
    if is_kept:
        return f"`filone jobs show {job.id}` takes the same options, and mines nothing again."
    try:
        with screen.progress_bar("Saving the result"):
            return f"The job and all its tables are saved in {results.rescue(client, job)}"
    except OSError as error:
        return f"The result could not be saved in a temporary folder: {error.strerror}."


def _temporary_service() -> AbstractContextManager[Client]:
    from filone.cli.temporary import temporary_service  # slow to import

    return temporary_service()


def _job_fields(client: Client, algorithm: str, pairs: list[str]) -> dict[str, Any]:
    writer = JobWriter(client.job_schema(algorithm), lambda path: _upload_once(client, path, {}).id)
    return writer.fields(pairs)


def _upload_once(client: Client, path: Path, reading: dict[str, Any]) -> Dataset:
    """The key is the content's, so that trying other parameters stores no further copy."""
    label = "".join(filter(str.isprintable, path.name))[:100]
    options = {"name": RUN_PREFIX + label, **reading}
    with screen.progress_bar(f"Uploading {path.name}"):
        data = _data(path)
        if isinstance(data, bytes):
            digest = hashlib.sha256(data)
        else:
            with data.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256")
        digest.update(json.dumps(options, sort_keys=True).encode())
        dataset = client.upload(data, idempotency_key=digest.hexdigest(), **options)
    screen.warn(dataset.warnings)
    return dataset


def _data(path: Path) -> Path | bytes:
    """A pipe can be read only once."""
    if path == usage.STANDARD_INPUT:
        return sys.stdin.buffer.read()
    return path if path.is_file() else path.read_bytes()


def _algorithms(arguments: Namespace) -> None:
    if client := running_service(arguments.url):
        with client:
            listed = client.algorithms()
    else:
        listed = catalogue.installed_algorithms()
    by_name, name = {each.name: each for each in listed}, arguments.algorithm
    if name is None:
        return _reply(arguments, listed, catalogue.show_algorithms)
    if name not in by_name:
        raise NotFoundError(f"There is no algorithm '{name}'. {suggestion(name, by_name)}")
    return _reply(arguments, by_name[name], catalogue.show_algorithm)


def _reply(arguments: Namespace, reply: Reply | Sequence[Reply], show: Callable[..., None]) -> None:
    if not arguments.json:
        show(reply)
    elif isinstance(reply, Reply):
        screen.show_json(reply.model_dump(mode="json"))
    else:
        screen.show_json([each.model_dump(mode="json") for each in reply])


def _show_listing(columns: list[str], listed: Sequence[Reply]) -> None:
    rows = [getattr(each, "spec", {}) | dict(each) for each in listed]
    for row in rows:
        row["created"] = f"{row['created_at'].astimezone():%Y-%m-%d %H:%M}"
    screen.show_table(rows, [*columns, "created"])


def _list(what: str, columns: list[str], client: Client, arguments: Namespace) -> None:
    _reply(arguments, getattr(client, what)(arguments.newest), partial(_show_listing, columns))


def _show_dataset(dataset: Dataset) -> None:
    screen.warn(dataset.warnings)
    named = "" if dataset.name == dataset.id else f" ({dataset.name})"
    unit = "baskets" if dataset.kind == "baskets" else "rows"
    screen.show_line(f"{dataset.id}{named}: {dataset.rows:,} {unit}", "bold")
    screen.show_line("")
    columns = ["name", "type", "missing", "distinct", "min", "max"]
    screen.show_table(list(map(dict, dataset.columns)), columns)


def _upload(client: Client, arguments: Namespace) -> None:
    options: dict[str, Any] = {"name": arguments.name}
    options |= grouped([word.removeprefix(READING) for word in arguments.pairs])
    with screen.progress_bar(f"Uploading {arguments.file.name}"):
        dataset = client.upload(_data(arguments.file), **options)
    _reply(arguments, dataset, _show_dataset)


def _submit(client: Client, arguments: Namespace) -> None:
    fields = _job_fields(client, arguments.algorithm, arguments.pairs)
    job = client.submit(arguments.dataset, arguments.algorithm, **fields)
    screen.warn(job.warnings)
    _reply(arguments, job, lambda _: screen.show_line(job.id))


def _show_job(client: Client, arguments: Namespace) -> None:
    checks.check_output(arguments)
    with screen.progress_bar("Waiting for a worker") as on_progress:
        job = client.wait(arguments.job, on_progress)
    results.deliver(client, job, arguments)


def _silent(_: Reply) -> None:
    """The exit code says it all."""


_SELF_SUFFICIENT: dict[str, Callable[[Namespace], None]] = {"run": _run, "algorithms": _algorithms}
_ACTIONS: dict[str, Callable[[Client, Namespace], None]] = {
    "datasets": partial(_list, "datasets", ["id", "name", "kind", "rows"]),
    "datasets_upload": _upload,
    "datasets_show": lambda client, a: _reply(a, client.dataset(a.dataset), _show_dataset),
    "datasets_delete": lambda client, a: client.delete_dataset(a.dataset),
    "jobs": partial(_list, "jobs", ["id", "status", "algorithm", "dataset"]),
    "jobs_submit": _submit,
    "jobs_show": _show_job,
    "jobs_cancel": lambda client, a: _reply(a, client.cancel(a.job), _silent),
    "jobs_delete": lambda client, a: client.delete_job(a.job),
    "models": partial(_list, "models", ["name", "algorithm", "job"]),
    "models_name": lambda client, a: _reply(a, client.name_model(a.name, a.job), _silent),
    "models_delete": lambda client, a: client.delete_model(a.name),
}
