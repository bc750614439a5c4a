"""Which plots a job has. That follows from its tables, whichever algorithm made them."""

from collections.abc import Callable
from typing import NamedTuple

from filone.plots import clusters, evolution, hierarchy, items, programs, rules, scores, trees
from filone.plots.chart import Chart
from filone.plots.finished import Finished, Listing, has


class Plot(NamedTuple):
    chart: Callable[[Finished], Chart]
    table: str  # which must have a row, and these columns
    columns: tuple[str, ...] = ()
    is_telling: Callable[[Listing], bool] = lambda _: True


def _any(table: str, *columns: str) -> Callable[[Listing], bool]:
    """Whether the table's preview has something but nulls and zeros in these columns."""
    return lambda tables: any(row.get(c) for row in tables[table]["preview"] for c in columns)


def _is_scored_list(tables: Listing) -> bool:
    return "tree" not in tables and any(has(tables, "rules", c) for c in ("right", "confidence"))


PLOTS = {
    "rules": Plot(rules.measures, "rules", ("antecedent",)),
    "graph": Plot(rules.graph, "rules", ("antecedent",)),
    "items": Plot(items.frequencies, "itemsets", (), lambda t: not has(t, "itemsets", "intervals")),
    "intervals": Plot(items.intervals, "itemsets", ("intervals",), _any("itemsets", "intervals")),
    "scatter": Plot(clusters.scatter, "assignments"),
    "profiles": Plot(clusters.profiles, "profiles", (), lambda t: t["clusters"]["rows"] > 1),
    "sizes": Plot(clusters.sizes, "clusters"),
    "sweep": Plot(clusters.sweep, "sweep", (), _any("sweep", "silhouette")),
    "dendrogram": Plot(hierarchy.dendrogram, "merges"),
    "nested": Plot(hierarchy.nested, "merges"),
    "tree": Plot(trees.tree, "nodes", ("branch",)),
    "program": Plot(programs.program, "nodes", ("program",)),
    "coverage": Plot(trees.coverage, "rules", ("text", "class", "rows"), _is_scored_list),
    "confusion": Plot(scores.confusion, "confusion"),
    "importances": Plot(scores.importances, "importances", (), _any("importances", "importance")),
    "ranking": Plot(scores.ranking, "ranking", (), _any("ranking", "rank")),
    "history": Plot(evolution.history, "history"),
}


def plots_of(tables: Listing) -> list[str]:
    return [
        name
        for name, plot in PLOTS.items()
        if has(tables, plot.table, *plot.columns) and plot.is_telling(tables)
    ]
