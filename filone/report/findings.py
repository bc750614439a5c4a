"""What a job found, in plain sentences. Like plots, they follow from the result's tables."""

from collections.abc import Iterator
from itertools import takewhile
from operator import itemgetter

from filone.plots.clusters import largest_profiles, trait_words
from filone.plots.finished import Finished, Row
from filone.plots.wording import counted, number, percent
from filone.report.cells import cell

MOST_CLUSTERS = 6
#: Kaufman and Rousseeuw's reading of the silhouette.
SEPARATION = {
    0.7: "stand well apart",
    0.5: "are fairly distinct",
    0.25: "overlap a good deal",
    -2: "are hardly distinct",
}


def findings(job: Finished) -> list[str]:
    tellers = {
        "itemsets": _associations,
        "clusters": _clusters,
        "confusion": _classifier,
        "ranking": _ranking,
        "predictions": _predictions,
    }
    return [line for table, tell in tellers.items() if table in job.listing for line in tell(job)]


def _associations(job: Finished) -> Iterator[str]:
    found = counted(job.count("itemsets"), "frequent itemset")
    found += f" and {counted(job.count('rules'), 'rule')}" if "rules" in job.listing else ""
    yield f"The job found {found} in {counted(job.summary['baskets'], 'basket')}."
    if itemset := max(job.preview("itemsets"), key=itemgetter("count"), default=None):
        yield f"{percent(itemset['support'])} of them have {_listed(itemset['items'])}."
    for rule in _unrelated(job.preview("rules") if "rules" in job.listing else [])[:3]:
        yield (
            f"Of baskets with {_listed(rule['antecedent'])}, {percent(rule['confidence'])} also "
            f"have {_listed(rule['consequent'])}: {number(rule['lift'])} times as often as "
            f"baskets at large. The rule rests on {counted(rule['count'], 'basket')}."
        )


def _unrelated(rules: list[Row]) -> list[Row]:
    """Without those that only turn an earlier one around, or add to it."""
    firsts: dict[frozenset[str], Row] = {}
    for rule in rules:
        items = frozenset(rule["antecedent"] + rule["consequent"])
        if not any(earlier <= items for earlier in firsts):
            firsts[items] = rule
    return list(firsts.values())


def _clusters(job: Finished) -> Iterator[str]:
    rows, k, outliers = job.count("assignments"), job.count("clusters"), job.summary["outliers"]
    rest = f", and {counted(outliers, 'outlier')}" if outliers else ""
    yield f"The job found {counted(k, 'cluster')} in {counted(rows, 'row')}{rest}."
    if (silhouette := job.summary["silhouette"]) is not None:
        reading = next(words for least, words in SEPARATION.items() if silhouette > least)
        best = (
            f", the best of the {job.count('sweep')} values of k tried" if job.has("sweep") else ""
        )
        yield f"The clusters {reading}: their silhouette is {number(round(silhouette, 2))}{best}."
    for cluster, traits in largest_profiles(job, MOST_CLUSTERS) if k > 1 else []:
        marked = [_trait(trait) for trait in traits[:3] if abs(trait["z"]) >= 0.25]
        size = f"{counted(cluster['size'], 'row')}, {percent(cluster['size'] / rows)}"
        yield f"Cluster {cluster['cluster']} ({size}) has {_and(marked) or 'no marked trait'}."
    if k > MOST_CLUSTERS:
        yield f"Those are the {MOST_CLUSTERS} largest."


def _trait(trait: Row) -> str:
    name, inside, overall = trait_words(trait)
    words = ("lower", "higher") if trait["value"] is None else ("less", "more")
    return f"{words[trait['z'] > 0]} {_quoted(name)} ({inside} against {overall} overall)"


def _classifier(job: Finished) -> Iterator[str]:
    summary, target = job.summary, _quoted(job.spec["input"]["target"])
    if summary["accuracy"] is None:
        yield (
            f"The model gets {target} right for {percent(summary['training_accuracy'])} of the "
            "rows that it learned from. It was not tested on others, where it may do worse."
        )
    else:
        low, high = map(percent, summary["accuracy_interval"])
        yield (
            f"On {counted(summary['test_rows'], 'row')} held out for testing, the model gets "
            f"{target} right {percent(summary['accuracy'])} of the time (95% interval: {low} to "
            f"{high}). Always answering the commonest class gets "
            f"{percent(summary['baseline_accuracy'])}."
        )
    errors = (r for r in job.top("confusion", "-count", job.count("classes") + 1) if r["count"])
    if worst := next((row for row in errors if row["actual"] != row["predicted"]), None):
        yield (
            f"Its commonest mistake is to take {_quoted(worst['actual'])} for "
            f"{_quoted(worst['predicted'])}: {counted(worst['count'], 'row')}."
        )
    columns = job.preview("importances")[:3] if job.has("importances") else []
    if used := list(takewhile(lambda row: row["importance"], columns)):
        shares = [f"{_quoted(row['column'])} ({percent(row['importance'])})" for row in used]
        yield f"It relies most on {_and(shares)}."
    if job.has("rules", "text", "rows"):
        yield _telling_rule(job)


def _telling_rule(job: Finished) -> str:
    """Each rule of a tree stands alone; of a list, only the first is true out of its place."""
    is_tree = "tree" in job.listing
    (rule,) = job.top("rules", "-rows" if is_tree else None, 1)
    which = ". The widest" if is_tree else ", tried in order. The first"
    return (
        f"It has {counted(job.count('rules'), 'rule')}{which} covers "
        f"{counted(rule['rows'], 'row')}: {cell(rule['text'])}"
    )


def _ranking(job: Finished) -> Iterator[str]:
    entries = [row for row in job.top("ranking", "rank", 3) if row["candidate"] is not None]
    if job.summary["error"] is None:
        yield "There were too few rows to test the classifiers on."
        return
    best, *others = entries
    yield (
        f"{_candidate(best)} errs least: on {percent(best['error'])} of "
        f"{counted(job.summary['test_rows'], 'test row')}. Always answering the commonest class "
        f"errs on {percent(job.summary['baseline_error'])}."
    )
    for second in others[:1]:
        is_close = second["error_low"] <= best["error_high"]
        doubt = " Their 95% intervals overlap, so the order may be chance." if is_close else ""
        yield f"{_candidate(second)} comes next, with {percent(second['error'])}.{doubt}"


def _candidate(entry: Row) -> str:
    return f"Candidate {entry['candidate']} ({entry['algorithm']})"


def _predictions(job: Finished) -> Iterator[str]:
    yield f"The job made {counted(job.count('predictions'), 'prediction')}."


def _quoted(value: object) -> str:
    return f"“{cell(value, 'class')}”"


def _listed(items: list[str]) -> str:
    return _and([*map(_quoted, items)])


def _and(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
