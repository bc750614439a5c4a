"""The `filone` command. Each sub-command imports what it needs, so that `--help` is quick."""

import argparse
import sys

from filone.cli import operating


def main() -> None:
    arguments = _parser().parse_args()
    try:
        arguments.command(arguments)
    except KeyboardInterrupt:
        sys.exit(130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="filone",
        description="A REST service for data-mining jobs.",
        epilog="Settings are FILONE_* environment variables.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    operating.add_commands(commands)
    return parser
