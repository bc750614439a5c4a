"""The arguments and help of the commands that use a service. `commands.py` carries them out."""

from argparse import (
    SUPPRESS,
    ArgumentParser,
    Namespace,
    RawDescriptionHelpFormatter,
    _SubParsersAction,
)
from pathlib import Path
from typing import Any, TypeAlias

from filone.lasting import making_lasting_objects

Commands: TypeAlias = "_SubParsersAction[ArgumentParser]"

STANDARD_INPUT = Path("-")
JOB_FAILED, BAD_INPUT, NO_SERVICE, INTERRUPTED, CLOSED_PIPE = 1, 2, 3, 130, 141

_EXIT_CODES = """\
exit codes:
  0 done    1 the job failed or was cancelled    2 the command or its data was refused
  3 the service is unreachable, refuses the key, or cannot serve now    130 interrupted"""

EPILOG = f"""\
to begin:
  filone run receipts.csv apriori min_support=0.03
  filone algorithms

Settings are FILONE_* environment variables. Clients read FILONE_URL and FILONE_API_KEY.

{_EXIT_CODES}"""

_PAIRS = f"""\
NAME=VALUE:
  k=3  min_support=0.01     a parameter; `filone algorithms NAME` lists them
  target=plan  seed=7       a field of the job's `input`, or of the job itself
  evaluation.folds=5        any field, by its path
  columns=age,spend  k=2..8 a list
  'where=age>=21'           a condition on rows; repeat it
  'bins={{"count": 3}}'       JSON
  taxonomy=@aisles.csv      another file, which is uploaded too
  read.format=baskets       how to read FILE, if it is not detected

{_EXIT_CODES}"""

_RUN = """\
Uploads FILE, runs ALGORITHM on it, and prints the result. Ctrl-C cancels the job.

If no service is named and none runs on this machine, a temporary one does the work, and
only what --out writes is kept.

  filone run receipts.csv apriori min_support=0.03 --where antecedent.has=pasta
  filone run customers.csv kmeans k=2..6 scale=standard --out segments.csv
  filone run loans.csv decision_tree target=outcome --out report.html"""


def add_commands(commands: Commands) -> None:
    run = _command(commands, "run", "mine a file, and print the result", _RUN, _PAIRS)
    run.add_argument("file", type=Path, metavar="FILE", help="in any format; - for standard input")
    _add_job(run)
    run.add_argument("--name", help="keep the job's model under this name")
    _add_result(run)

    algorithms = _command(commands, "algorithms", "list the algorithms, or one's parameters")
    algorithms.add_argument("algorithm", nargs="?", metavar="ALGORITHM")
    _add_datasets(_listing(commands, "datasets", "list, upload, show and delete data sets"))
    _add_jobs(_listing(commands, "jobs", "list, submit, show, cancel and delete jobs"))
    _add_models(_listing(commands, "models", "list, name and delete models"))


def _add_datasets(verbs: Commands) -> None:
    upload = _command(verbs, "datasets upload", "upload a file, and say how it was read")
    upload.add_argument("file", type=Path, metavar="FILE", help="- for standard input")
    upload.add_argument("pairs", nargs="*", metavar="OPTION=VALUE", help="such as format=baskets")
    upload.add_argument("--name", help="a name that jobs can use in place of the id")
    show = _command(verbs, "datasets show", "describe a data set's columns")
    show.add_argument("dataset", metavar="DATASET", help="an id or a name")
    _command(verbs, "datasets delete", "delete a data set").add_argument("dataset", metavar="ID")


def _add_jobs(verbs: Commands) -> None:
    submit = _command(verbs, "jobs submit", "queue a job, and print its id", epilog=_PAIRS)
    submit.add_argument("dataset", metavar="DATASET", help="an id or a name")
    _add_job(submit)
    show = _command(verbs, "jobs show", "wait for a job, and print its result")
    cancel = _command(verbs, "jobs cancel", "stop a job")
    delete = _command(verbs, "jobs delete", "delete a job with its result")
    for command in (show, cancel, delete):
        command.add_argument("job", metavar="ID")
    _add_result(show)


def _add_models(verbs: Commands) -> None:
    name = _command(verbs, "models name", "point a name at a job's model")
    delete = _command(verbs, "models delete", "drop a name")
    for command in (name, delete):
        command.add_argument("name", metavar="NAME")
    name.add_argument("job", metavar="JOB")


def _add_job(command: ArgumentParser) -> None:
    command.add_argument("algorithm", metavar="ALGORITHM", help="see `filone algorithms`")
    command.add_argument("pairs", nargs="*", default=[], metavar="NAME=VALUE", help="see below")


def _add_result(command: ArgumentParser) -> None:
    add = command.add_argument_group("the result").add_argument
    add("--table", metavar="NAME", help="another table than the main one")
    add("--where", action="append", default=[], metavar="FILTER", help="such as lift.gte=2")
    add("--sort", metavar="COLUMNS", help="such as -lift,count")
    add("--columns", metavar="COLUMNS", help="only these")
    add("--limit", type=int, metavar="N", help="rows; by default 10 are printed, and all written")
    add(
        "--out",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="write a table (.csv .parquet .arrow .ndjson .json), a plot (.svg .png), the report "
        "(.html) or the model (.pmml); name the file after a table or plot to choose it",
    )


def _listing(commands: Commands, name: str, summary: str) -> Commands:
    command = _command(commands, name, summary, f"{summary.capitalize()}. Alone, it lists them.")
    command.add_argument(
        "--limit", dest="newest", type=int, default=20, metavar="N", help="to list"
    )
    return command.add_subparsers(metavar="VERB", prog=command.prog)


def _command(
    commands: Commands, name: str, summary: str, description: str = "", epilog: str = _EXIT_CODES
) -> ArgumentParser:
    command = commands.add_parser(
        name.split()[-1],
        help=summary,
        description=description or f"{summary.capitalize()}.",
        epilog=epilog,
        formatter_class=RawDescriptionHelpFormatter,
    )
    command.set_defaults(command=_carry_out, action=name.replace(" ", "_"))
    # A verb's defaults would replace what was given before it, so it has none.
    absent: dict[str, Any] = {"default": SUPPRESS} if " " in name else {}
    command.add_argument("--url", help="the service; by default FILONE_URL", **absent)
    command.add_argument("--json", action="store_true", help="print JSON, for scripts", **absent)
    return command


def _carry_out(arguments: Namespace) -> None:
    with making_lasting_objects():
        from filone.cli.commands import carry_out

    carry_out(arguments)
