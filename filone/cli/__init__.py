"""The `filone` command. Each sub-command imports what it needs, so that `--help` is quick."""

import argparse
import re
import sys

from filone.cli import operating, usage
from filone.lasting import skip_optional_imports


def main() -> None:
    skip_optional_imports()
    execute(sys.argv[1:])


def execute(words: list[str]) -> None:
    arguments = parse(words)
    try:
        arguments.command(arguments)
    except KeyboardInterrupt:
        sys.exit(usage.INTERRUPTED)


def parse(words: list[str]) -> argparse.Namespace:
    parser = _parser()
    arguments, others = parser.parse_known_args(_with_sort_joined(words))
    # argparse takes no more positional arguments once an option has come between them.
    if others and ("pairs" not in arguments or any(word.startswith("-") for word in others)):
        advice = ". Write a parameter as NAME=VALUE, with no dashes." * ("pairs" in arguments)
        parser.error(f"unrecognized arguments: {' '.join(map(repr, others))}{advice}")
    if others:
        arguments.pairs = [*arguments.pairs, *others]
    return arguments


def _with_sort_joined(words: list[str]) -> list[str]:
    """Otherwise the value in `--sort -lift` passes for an option."""
    return re.sub(r"(?<![^\0])--sort\0", "--sort=", "\0".join(words)).split("\0") if words else []


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="filone",
        description="A REST service for data-mining jobs, and its client.",
        epilog=usage.EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    usage.add_commands(commands)
    operating.add_commands(commands)
    return parser
