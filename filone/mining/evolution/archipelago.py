"""Islands between two migrations: advanced on threads, or on other workers with the same result."""

import pkgutil
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from filone.mining.algorithm import Source
from filone.mining.context import Context, Parcel, Part
from filone.mining.evolution.island import Island, pack, unpack
from filone.mining.evolution.params import Evolving
from filone.mining.evolution.species import Species

FAMILY = "filone.mining.evolution."


class Blueprint(NamedTuple):
    """How another worker makes the same species."""

    #: A module's own function of the job's source, its parameters, `fields` and a context.
    build: Callable[[Any, Any, dict[str, Any], Context], Species]
    source: Source[Any]
    fields: dict[str, Any]


def advance(
    island: Island, species: Species, params: Evolving, until: int, deadline: float
) -> Island:
    while island.generation < until and time.monotonic() < deadline:
        island.advance(species, params)
    return island


def advance_elsewhere(
    islands: list[Island],
    blueprint: Blueprint,
    params: Evolving,
    until: int,
    deadline: float,
    context: Context,
) -> list[Island]:
    build, packed = blueprint.build, pack(islands)
    orders = {
        "build": f"{build.__module__.removeprefix(FAMILY)}:{build.__name__}",
        "fields": blueprint.fields,
        "until": until,
        # Parts may have to take turns, and each starts its own clock.
        "seconds": min((deadline - time.monotonic()) / len(islands), 1e9),
    }
    shared = Parcel(packed.fields | orders, packed.arrays)
    answers = context.spread(
        advance_part, blueprint.source, params, parts=len(islands), note="", shared=shared
    )
    advanced = [unpack(answer, 0) for answer in answers]
    for before, after, answer in zip(islands, advanced, answers, strict=True):
        after.history = before.history + answer.fields["history"]
    return advanced


def advance_part(source: Source[Any], params: Evolving, part: Part, context: Context) -> Parcel:
    orders = part.shared.fields
    build = pkgutil.resolve_name(FAMILY + orders["build"])
    species = build(source, params, orders["fields"], context)
    island = unpack(part.shared, part.number)
    advance(island, species, params, orders["until"], time.monotonic() + orders["seconds"])
    packed = pack([island])
    return Parcel(packed.fields | {"history": island.history}, packed.arrays)


def migrate(islands: list[Island], species: Species, params: Evolving) -> None:
    """Around a ring, all at once."""
    leaving = [island.people[: params.migrants] for island in islands]
    for number, island in enumerate(islands):
        island.admit(leaving[number - 1], species, params)
