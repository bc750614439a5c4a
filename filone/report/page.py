"""Puts the report together."""

import base64
import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from filone.errors import FiloneError
from filone.plots.finished import Finished
from filone.plots.studio import Picture
from filone.report.cells import cell, excerpts
from filone.report.findings import findings

#: Also inside the page, for when it has been saved and sent on.
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'"
#: What it takes to repeat a job. Other fields, such as a webhook's URL, may be secret.
SPEC = ("dataset", "algorithm", "params", "input", "evaluation", "seed")

_TEMPLATES = Environment(
    loader=PackageLoader("filone.report", ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def report(
    job: Finished,
    *,
    id: str,
    dataset: str,
    ended: datetime,
    warnings: list[str],
    pictures: dict[str, Picture | FiloneError],
) -> str:
    """`pictures` are SVGs. As images they can run nothing, whatever they hold."""
    return _TEMPLATES.get_template("report.html").render(
        id=id,
        algorithm=job.spec["algorithm"],
        dataset=dataset,
        ended=f"{ended:%Y-%m-%d %H:%M} UTC",
        policy=POLICY,
        findings=findings(job),
        warnings=warnings,
        figures=[
            (picture.title, base64.b64encode(picture.content).decode())
            for picture in pictures.values()
            if isinstance(picture, Picture)
        ],
        missing={name: why for name, why in pictures.items() if isinstance(why, FiloneError)},
        excerpts=list(excerpts(job)),
        summary={
            name: cell(value, name)
            for name, value in job.summary.items()
            if value is not None
            and name not in ("tree", "text", "formula")  # the model, shown above
        },
        spec=dict(_settings({name: job.spec.get(name) for name in SPEC})),
    )


def _settings(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Those that are set, in full."""
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _settings(value, f"{prefix}{name}.")
        elif value not in (None, []):
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield prefix + name, text
