"""Decision trees against scikit-learn: error, growth and prediction."""

import io

import numpy as np
import polars as pl

from benchmarks.measure import (
    MB,
    RUNS,
    ms,
    print_header,
    print_race,
    print_race_header,
    print_row,
    time_filone,
    time_peer,
    timed,
    warm_service,
)

PUBLISHED = ["wisconsin", "bupa", "pima", "segment", "thyroid", "vehicle"]
OTHERS = ["car", "votes", "mushroom", "letter", "adult"]
SEEDS = 5
TARGET = {"target": "class"}
FULLY_GROWN = {"prune": False}

# Rows, columns, classes and criterion.
SHAPES = [
    (1_000, 10, 2, "information_gain"),
    (200_000, 20, 2, "information_gain"),
    (100_000, 8, 2, "gini"),
    (30_000, 16, 40, "information_gain"),
    (3_000, 500, 3, "information_gain"),
]


def generated(rows, columns, classes):
    """Overlapping clusters and some wrong labels, in numbers that a float32 holds exactly."""
    from sklearn.datasets import make_classification

    informative = min(max(columns // 2, 5), 15)
    values, labels = make_classification(
        rows, columns, n_informative=informative, n_classes=classes, flip_y=0.05, random_state=0
    )
    frame = pl.DataFrame(values.astype(np.float32).astype(float))
    return frame.with_columns(pl.Series("class", labels))


def as_parquet(frame):
    file = io.BytesIO()
    frame.write_parquet(file, compression="uncompressed")
    return file.getvalue()


def published(data, name):
    return pl.read_csv(
        next((data / "tables").glob(f"{name}.csv*")), null_values="?", infer_schema_length=None
    )


def for_peer(frame):
    """scikit-learn takes categories one-hot, and gaps in numbers as they are."""
    features = frame.drop("class")
    categories = [name for name, kind in features.schema.items() if kind == pl.String]
    features = features.to_dummies(categories) if categories else features
    return features.to_numpy().astype(np.float32), frame["class"].rank("dense").to_numpy()


def quality(data):
    """Stratified 10-fold error with defaults, averaged over seeds where the data is small."""
    print_header(
        *("Data", "Error %", "Over seeds", "Leaves", "Job ms"),
        *("scikit-learn error %", "Its leaves", "Its ms"),
    )
    with warm_service() as service:

        def report(name):
            frame = published(data, name)
            dataset, seeds = service.upload(as_parquet(frame)), SEEDS if len(frame) < 10_000 else 1
            spec = {"input": TARGET, "evaluation": {"method": "cv"}}
            times, jobs = zip(
                *(
                    timed(
                        lambda seed=seed: service.run(dataset, "decision_tree", seed=seed, **spec)
                    )
                    for seed in range(seeds)
                ),
                strict=True,
            )
            summaries = [job["result"]["summary"] for job in jobs]
            errors = [100 * (1 - summary["accuracy"]) for summary in summaries]
            peer = np.mean([sklearn_folds(*for_peer(frame), seed) for seed in range(seeds)], axis=0)
            print_row(
                *(name, f"{np.mean(errors):.1f}", f"{min(errors):.1f}–{max(errors):.1f}"),
                *(f"{np.mean([summary['leaves'] for summary in summaries]):.0f}",),
                *(ms(np.median(times)), f"{peer[0]:.1f}", f"{peer[1]:.0f}", ms(peer[2])),
            )
            return errors, peer[0]

        ours, theirs = zip(*map(report, PUBLISHED), strict=True)
        means = np.mean(ours, axis=0)
        spread = f"{means.min():.1f}–{means.max():.1f}"
        print_row(
            "**mean**", f"{means.mean():.1f}", spread, "", "", f"{np.mean(theirs):.1f}", "", ""
        )
        for name in OTHERS:
            report(name)


def growth(data):
    """Fully grown trees with no evaluation, so that both sides do the same work."""
    print_race_header()
    for rows, columns, classes, criterion in SHAPES:
        label = f"{rows:,}×{columns}, {classes} classes, {criterion}"
        _race(label, generated(rows, columns, classes), criterion)
    for name in ("letter", "adult"):
        _race(name, published(data, name), "information_gain")


def large(_):
    print_race_header()
    frame = generated(2_000_000, 20, 2)
    _race(f"2,000,000×20 ({frame.estimated_size() // MB} MB)", frame, "information_gain")


def _race(label, frame, criterion):
    params = FULLY_GROWN | {"criterion": criterion}
    spec = {"input": TARGET, "evaluation": {"method": "none"}}
    ours = time_filone(as_parquet(frame), "decision_tree", params, "nodes", **spec)
    peer = time_peer("scikit-learn", sklearn_tree, *for_peer(frame), criterion)
    leaves, accuracy, decrease = peer.answer
    verdict = (
        f"leaves {ours.summary['leaves']:,} / {leaves:,}; "
        f"training accuracy {ours.summary['training_accuracy']:.4f} / {accuracy:.4f}; "
        f"root {ours.table['score'][0].as_py():.6f} / {decrease:.6f}"
    )
    print_race(label, ours, [peer], verdict)


def prediction(data):
    print_header("Model", "Leaves", "One row ms", "p99 ms", "Batch rows", "Million rows/s")
    adult, numbers = published(data, "adult"), generated(200_000, 20, 2)
    cases = [
        ("adult", adult, {}),
        ("200,000×20", numbers, {}),
        ("200,000×20, fully grown", numbers, FULLY_GROWN),
    ]
    for name, frame, params in cases:
        with warm_service() as service:
            _predict(service, name, frame, params)


def _predict(service, name, frame, params):
    job = service.run(service.upload(as_parquet(frame)), "decision_tree", params, input=TARGET)
    times = [
        timed(lambda row=row: service.predict(job, rows=[row]).raise_for_status())[0]
        for row in frame.head(500).to_dicts()
    ]
    many = frame.sample(2_000_000, with_replacement=True, seed=0)
    dataset = service.upload(as_parquet(many))
    batches = [
        timed(lambda: service.run(dataset, "predict", {"model": job["id"]}))[0] for _ in range(RUNS)
    ]
    print_row(
        *(name, f"{job['result']['summary']['leaves']:,}"),
        *(ms(np.median(times)), ms(np.percentile(times, 99))),
        *(f"{len(many):,}", f"{len(many) / np.median(batches) / 1e6:.1f}"),
    )


def sklearn_tree(values, labels, criterion):
    from sklearn.tree import DecisionTreeClassifier

    def digest(model):
        tree = model.tree_
        costs = tree.impurity * tree.n_node_samples
        after = costs[tree.children_left[0]] + costs[tree.children_right[0]]
        return model.get_n_leaves(), model.score(values, labels), (costs[0] - after) / len(labels)

    model = DecisionTreeClassifier(criterion=criterion.replace("information_gain", "entropy"))
    return lambda: model.set_params(random_state=0).fit(values, labels), digest


def sklearn_folds(values, labels, seed):
    """Its default entropy tree: error in %, leaves on all rows, and seconds for both."""
    from sklearn.model_selection import StratifiedKFold, cross_val_predict
    from sklearn.tree import DecisionTreeClassifier

    model = DecisionTreeClassifier(criterion="entropy", random_state=seed)
    folds = StratifiedKFold(10, shuffle=True, random_state=seed)
    seconds, (predicted, fitted) = timed(
        lambda: (cross_val_predict(model, values, labels, cv=folds), model.fit(values, labels))
    )
    return 100 * np.mean(predicted != labels), fitted.get_n_leaves(), seconds
