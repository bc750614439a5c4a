"""Evolved classifiers: their error beside a tree's, and genetic programming against its peers."""

import os
from typing import get_args

import numpy as np

from benchmarks.measure import (
    MB,
    ms,
    print_header,
    print_row,
    time_filone,
    time_peer,
    timed,
    warm_service,
    watch_memory,
)
from benchmarks.trees import PUBLISHED, TARGET, as_parquet, for_peer, generated, published
from filone.data.labelled import MAX_ROWS
from filone.mining.evolution.gp_classifier import Method

CLASSIFIERS = {
    **{method: ("gp_classifier", {"method": method}) for method in get_args(Method)},
    "michigan": ("ga_rules", {"approach": "michigan"}),
    "pittsburgh": ("ga_rules", {"approach": "pittsburgh"}),
    "gp_rules": ("gp_rules", {}),
    "decision_tree": ("decision_tree", {}),
}

POPULATION, GENERATIONS, MAX_SIZE, THREADS = 500, 20, 50, 2
LIMITS = {"population": POPULATION, "generations": GENERATIONS, "max_size": MAX_SIZE}
LIMITS |= {"sample": MAX_ROWS}
#: The peers' work: every program is new, runs on every row, is not tuned, and pays for no node.
PLAIN = LIMITS | {"tuning_rate": 0, "parsimony": 0, "elitism": 0}
NO_EVALUATION = {"input": TARGET, "evaluation": {"method": "none"}}


def quality(data):
    """Stratified 10-fold error with defaults. `ROWS=static_range,gp_rules` picks some rows."""
    print("Each cell: error %, the size of the model of all rows, and seconds to fit that one.\n")
    print_header("Classifier", *PUBLISHED, "Mean error %", "Mean size", "Slowest fit s")
    with warm_service() as service:
        datasets = [service.upload(as_parquet(published(data, name))) for name in PUBLISHED]
        for name in os.environ.get("ROWS", ",".join(CLASSIFIERS)).split(","):
            cells = [_cross_validate(service, dataset, *CLASSIFIERS[name]) for dataset in datasets]
            errors, sizes, seconds = np.transpose(cells)
            print_row(
                *(f"`{name}`", *("{:.1f} / {} / {:.2f}".format(*cell) for cell in cells)),
                *(f"**{errors.mean():.1f}**", f"{sizes.mean():.0f}", f"{seconds.max():.2f}"),
            )


def _cross_validate(service, *spec):
    job = service.run(*spec, input=TARGET, evaluation={"method": "cv", "folds": 10}, seed=0)
    seconds, _ = timed(lambda: service.run(*spec, seed=0, **NO_EVALUATION))
    summary = job["result"]["summary"]
    return 100 * (1 - summary["accuracy"]), summary["size"], seconds


def speed(_):
    """One program for two classes. Sizes are the last generation's; accuracy is on its own rows."""
    print_header("Rows", "Who", "ms", "Mean size", "Accuracy %", "Times Filone's")
    for rows in (5_000, 50_000):
        _race(rows)
    print()
    _memory(as_parquet(generated(5_000, 10, 2)))


def _race(rows):
    def report(name, seconds, size, accuracy):
        print_row(
            *(f"{rows:,}", name, ms(seconds), f"{size:.0f}", f"{100 * accuracy:.1f}"),
            f"{seconds / plain.seconds:.1f}×",
        )

    frame = generated(rows, 10, 2)
    plain, tuned = (
        time_filone(as_parquet(frame), "gp_classifier", params, "programs", seed=0, **NO_EVALUATION)
        for params in (PLAIN, LIMITS)
    )
    for name, ours in (("Filone", plain), ("Filone, tuning constants", tuned)):
        report(name, ours.seconds, ours.summary["mean_size"], ours.summary["training_accuracy"])
    for name, prepare in (("Operon", operon), ("gplearn", gplearn)):
        peer = time_peer(name, prepare, *for_peer(frame))
        report(name, peer.seconds, *peer.answer)


def _memory(content):
    print_header("Generations", "Peak MB above idle")
    for generations in (20, 200, 2000):
        with warm_service() as service:
            dataset = service.upload(content)
            growth = watch_memory([slot.pid for slot in service.slots()])
            params = PLAIN | {"generations": generations}
            service.run(dataset, "gp_classifier", params, **NO_EVALUATION)
            print_row(f"{generations:,}", growth() // MB)


def operon(values, labels):
    """It has no classifier, so it fits the class's number by least squares."""
    from pyoperon.sklearn import SymbolicRegressor

    def digest(model):
        size = np.mean([one.Genotype.Length for one in model.individuals_[:POPULATION]])
        return size, np.mean((model.predict(values) > 1.5) == (labels == 2))

    model = SymbolicRegressor(
        population_size=POPULATION,
        generations=GENERATIONS,
        max_length=MAX_SIZE,
        max_depth=17,
        optimizer_iterations=0,
        n_threads=THREADS,
        random_state=0,
    )
    values, labels = np.asfortranarray(values), labels.astype(np.float32)
    return lambda: model.fit(values, labels), digest


def gplearn(values, labels):
    """It has no size limit, and counts the first generation. As in `PLAIN`, nodes are free."""
    from gplearn.genetic import SymbolicClassifier
    from joblib.externals.loky import get_reusable_executor

    def digest(model):
        get_reusable_executor(reuse=True).shutdown()  # or this process would wait for its workers
        return model.run_details_["average_length"][-1], model.score(values, labels)

    # Its worker processes start outside the timing.
    SymbolicClassifier(population_size=10, generations=1, n_jobs=THREADS).fit(values, labels)
    model = SymbolicClassifier(
        population_size=POPULATION,
        generations=GENERATIONS + 1,
        parsimony_coefficient=0,
        n_jobs=THREADS,
        random_state=0,
    )
    return lambda: model.fit(values, labels), digest
