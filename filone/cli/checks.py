"""Finds those of a command's mistakes that can be known before its job runs."""

import os
from argparse import Namespace
from pathlib import Path

from filone.cli import results
from filone.cli.pairs import split
from filone.cli.usage import STANDARD_INPUT
from filone.client import Algorithm
from filone.errors import InvalidError
from filone.names import LONGEST_NAME, checked_name


def check_output(arguments: Namespace) -> None:
    if arguments.limit is not None and arguments.limit < 1:
        raise InvalidError("--limit: give 1 or more.")
    for path in arguments.out:
        if path.suffix.lower() not in results.WRITERS:
            suffixes = " ".join(results.WRITERS)
            raise InvalidError(f"--out: end the name of '{path}' with one of {suffixes}.")
        if path.is_dir() or not os.access(path.parent, os.W_OK):
            raise InvalidError(f"--out: '{path}' cannot be written; check its folder.")


def check_run(arguments: Namespace) -> None:
    """What needs no service."""
    check_output(arguments)
    if arguments.name is not None:
        _check_name(arguments.name)
    others = [Path(text[1:]) for _, text in split(arguments.pairs) if text.startswith("@")]
    for path in {arguments.file, *map(Path.expanduser, others)} - {STANDARD_INPUT}:
        if path.is_dir() or not os.access(path, os.R_OK):
            raise InvalidError(f"There is no file '{path}' that can be read; check the path.")
        if any(out.exists() and out.samefile(path) for out in arguments.out):
            raise InvalidError(f"--out would overwrite the input '{path}'; choose another name.")


def _check_name(name: str) -> None:
    if not 0 < len(name) <= LONGEST_NAME:
        raise InvalidError(f"--name: give 1 to {LONGEST_NAME} characters.")
    try:
        checked_name(name)
    except ValueError as error:
        raise InvalidError(f"--name: {error}.") from error


def check_makes_model(algorithm: Algorithm) -> None:
    if not algorithm.makes_model:
        raise InvalidError(f"--name: {algorithm.name} makes no model; leave that out.")
