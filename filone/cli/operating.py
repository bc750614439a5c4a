"""The commands that run the service, or a part of it."""

import argparse
import os
import socket
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_data_path

from filone.lasting import making_lasting_objects

if TYPE_CHECKING:
    from filone.settings import Settings


def _operate(arguments: argparse.Namespace) -> None:
    from pydantic import ValidationError

    from filone import logs
    from filone.errors import FiloneError
    from filone.settings import Settings

    try:
        workers = getattr(arguments, "workers", None)
        settings = Settings() if workers is None else Settings(workers=workers)
    except ValidationError as error:
        first = error.errors()[0]
        sys.exit(f"filone: FILONE_{str(first['loc'][0]).upper()}: {first['msg']}")
    logs.configure(settings)
    if arguments.run in (_api, _worker) and not settings.redis_url:
        sys.exit("filone: set FILONE_REDIS_URL, or use `filone serve`, which starts its own Redis.")
    try:
        arguments.run(arguments, settings)
    except FiloneError as error:
        sys.exit(f"filone: {error}")


def _serve(arguments: argparse.Namespace, settings: "Settings") -> None:
    from filone.local.serve import serve

    serve(settings, arguments.host, arguments.port, arguments.data_dir)


def _api(arguments: argparse.Namespace, settings: "Settings") -> None:
    with making_lasting_objects():
        from filone.listening import listen
        from filone_service.main import run_api

    if arguments.socket is None:
        run_api(settings, listen(arguments.host, arguments.port, settings))
    else:
        run_api(settings, socket.socket(fileno=arguments.socket))


def _worker(arguments: argparse.Namespace, settings: "Settings") -> None:
    if arguments.check:
        from filone_worker.crew import is_ready_here

        sys.exit(0 if is_ready_here(settings) else "filone: no worker on this host is ready.")

    # Arrow's own allocator keeps what it frees, where numpy cannot reuse it. It chooses on import.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    with making_lasting_objects():
        from filone_worker.main import run_worker

    run_worker(settings)


def _backup(arguments: argparse.Namespace, settings: "Settings") -> None:
    from filone.local.backup import back_up

    back_up(settings, arguments.data_dir, arguments.file)


def _restore(arguments: argparse.Namespace, settings: "Settings") -> None:
    from filone.local.backup import restore

    restore(settings, arguments.data_dir, arguments.file)


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    serve = commands.add_parser("serve", help="run Redis, a worker and the API on this machine")
    api = commands.add_parser("api", help="run the API against FILONE_REDIS_URL")
    worker = commands.add_parser("worker", help="run a worker against FILONE_REDIS_URL")
    backup = commands.add_parser("backup", help="copy the data of `serve`, running or not")
    restore = commands.add_parser("restore", help="make a new data folder from a backup")
    runs = {serve: _serve, api: _api, worker: _worker, backup: _backup, restore: _restore}
    for command, run in runs.items():
        command.set_defaults(command=_operate, run=run)
    for command in (serve, api):
        command.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
        command.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    for command in (serve, worker):
        command.add_argument("--workers", type=int, metavar="N", help="jobs to run at once")
    for command in (serve, backup, restore):
        command.add_argument(
            "--data-dir", type=Path, default=user_data_path("filone"), help="default: %(default)s"
        )
    for command in (backup, restore):
        command.add_argument("file", type=Path)
    worker.add_argument(
        "--check", action="store_true", help="only test whether a worker on this host is ready"
    )
    api.add_argument("--socket", type=int, help=argparse.SUPPRESS)  # inherited from `serve`
