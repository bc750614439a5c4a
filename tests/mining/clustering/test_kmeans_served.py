import numpy as np
import pytest

from tests.support.service import checked, noise_csv, refusal


def centres(service, job):
    return sorted(tuple(row["center"].values()) for row in service.rows(job, "clusters"))


def labels(service, job):
    return service.arrow(job, "assignments")["cluster"].to_pylist()


@pytest.mark.parametrize(
    ("name", "k", "best"),
    [
        ("s1.csv", 15, 8.917616e12),
        ("s2.csv", 15, 1.327911e13),
        ("s3.csv", 15, 1.688957e13),
        ("s4.csv", 15, 1.570314e13),
        ("a1.csv", 20, 1.214626e10),
        ("a2.csv", 35, 2.028674e10),
        ("a3.csv", 50, 2.893742e10),
        ("birch1.csv.gz", 100, 9.277286e13),
    ],
)
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_defaults_reach_the_best_known_error(service, public, name, k, best, seed):
    job = service.run(
        public(f"points/{name}"), "kmeans", {"k": k}, input={"target": "label"}, seed=seed
    )
    assert job["spec"]["input"]["columns"] == ["x1", "x2"]
    assert job["result"]["summary"]["sse"] == pytest.approx(best, rel=1e-3)
    assert job["result"]["summary"]["ari"] > 0.6


def test_missing_numbers_are_imputed_dropped_or_refused(service):
    dataset = service.upload("x,y\n1,2\n3,\n5,6\n")
    for choice, said, rows in [(None, "Imputed 1", [0, 1, 2]), ("drop", "Dropped 1", [0, 2])]:
        job = service.run(dataset, "kmeans", {"k": 1}, input={"missing": choice})
        assert centres(service, job) == [(3, 4)] and said in job["warnings"][0]
        assert service.arrow(job, "assignments")["row"].to_pylist() == rows
    detail = refusal(service.submit(dataset, "kmeans", {"k": 1}, input={"missing": "error"}))
    assert "Row 1" in detail and "'y'" in detail


def test_too_few_distinct_points(service):
    job = service.run(service.upload("x\n1\n1\n1\n5\n5\n"), "kmeans", {"k": 3})
    assert centres(service, job) == [(1,), (5,)] and "2 cluster(s), not 3" in job["warnings"][0]


def test_large_offsets(service):
    text = "x\n" + "".join(f"{1_700_000_000 + x}\n" for x in (0, 1, 10, 11))
    job = service.run(service.upload(text), "kmeans", {"k": 2})
    assert centres(service, job) == [(1_700_000_000.5,), (1_700_000_010.5,)]
    assert job["result"]["summary"]["sse"] == 1


def test_a_seed_decides_between_equal_splits(service):
    square = service.upload("x,y\n0,0\n0,1\n1,0\n1,1\n")

    def split(seed):
        job = service.run(square, "kmeans", {"k": 2}, seed=seed)
        assert job["result"]["summary"]["sse"] == 1
        return tuple(labels(service, job))

    splits = [split(seed) for seed in range(8)]
    assert [split(seed) for seed in range(8)] == splits and len(set(splits)) > 1


def test_the_silhouette_of_many_rows_is_openly_sampled(service):
    dataset = service.upload(noise_csv(200_000, 2))
    summary = service.run(dataset, "kmeans", {"k": 4}, limits={"memory_mb": 200})["result"][
        "summary"
    ]
    assert (summary["rows"], summary["silhouette_rows"]) == (200_000, 1000)
    assert summary["silhouette"] == pytest.approx(0.41, abs=0.03)


@pytest.mark.parametrize("scale", ["none", "standard", "minmax"])
def test_centres_are_in_original_units_and_prediction_repeats_preparation(service, public, scale):
    wine = public("tables/wine.csv")
    job = service.run(wine, "kmeans", {"k": 3}, input={"scale": scale, "target": "class"})
    rows = service.get(f"/v1/datasets/{wine['id']}/rows?limit=1000").json()["rows"]
    points = np.array([[row[name] for name in job["spec"]["input"]["columns"]] for row in rows])
    assigned = np.array(labels(service, job))
    means = np.array([points[assigned == cluster].mean(axis=0) for cluster in range(3)])
    assert np.array(centres(service, job)) == pytest.approx(np.array(sorted(means.tolist())))
    unit = {"none": 1, "standard": points.std(axis=0), "minmax": np.ptp(points, axis=0)}[scale]
    sse = (((points - means[assigned]) / unit) ** 2).sum()
    assert job["result"]["summary"]["sse"] == pytest.approx(sse)
    predictions = checked(service.predict(job, rows=rows), 200)["predictions"]
    assert [each["cluster"] for each in predictions] == assigned.tolist()


def test_where_and_id_choose_and_label_rows(service):
    dataset = service.upload(
        "code,day,x,note\nA,2024-01-30,1,a\nB,2024-01-31,2,a\nC,2024-02-01,9,b\nD,2024-02-02,-1,b\n"
    )
    where = [
        {"column": "day", "op": ">=", "value": "2024-01-31"},
        {"column": "x", "op": ">", "value": 0.5},
    ]
    job = service.run(
        dataset, "kmeans", {"init": [{"x": 9}, {"x": 0}]}, input={"id": "code", "where": where}
    )
    assert [(r["code"], r["row"]) for r in service.rows(job, "assignments")] == [("B", 1), ("C", 2)]
    assert labels(service, job) == [1, 0]
    assert job["warnings"] == [
        "Left out as a date column: 'day'.",
        "Left out as a category column: 'note'.",
    ]
    nothing = {"where": [{"column": "note", "op": "in", "value": ["z"]}]}
    failed = service.run(dataset, "kmeans", {"k": 1}, input=nothing, ending="failed")
    assert "input.where" in failed["error"]["detail"]
