from collections import Counter

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

from tests.support.service import checked, noise_csv, refusal

CLASS, LABEL = {"target": "class"}, {"target": "label"}


def labels(service, job, **cut):
    return service.arrow(job, "assignments", **cut)["cluster"].to_numpy()


def summary(job):
    return job["result"]["summary"]


@pytest.mark.parametrize(("name", "k", "cost"), [("soybean-small", 4, 199), ("votes", 2, 1701)])
def test_published_kmodes_costs(service, public, name, k, cost):
    job = service.run(public(f"tables/{name}.csv"), "kmodes", {"k": k}, input=CLASS)
    assert summary(job)["cost"] == cost and (name == "votes" or summary(job)["ari"] == 1)


def test_an_unseen_category_is_a_mismatch(service):
    clothes = service.upload("colour,size,cloth\n" + "red,S,wool\nblue,L,silk\n" * 2, format="csv")
    job = service.run(clothes, "kmodes", {"k": 2})
    answer = service.predict(job, rows=[{"colour": "green", "size": "L", "cloth": "silk"}]).json()
    assert answer["predictions"] == [{"cluster": labels(service, job)[1], "distance": 1}]


@pytest.mark.parametrize(
    ("linkage", "last"), [("single", 44.9444), ("complete", 154.496), ("average", 101.142)]
)
def test_ruspinis_last_merge(service, public, linkage, last):
    job = service.run(
        public("points/ruspini.csv"), "agnes", {"k": 4, "linkage": linkage}, input=LABEL
    )
    assert service.rows(job, "merges")[-1]["height"] == pytest.approx(last, rel=1e-5)


@pytest.mark.parametrize(("metric", "expected"), [("euclidean", 0.960566), ("manhattan", 0.958075)])
def test_ruspinis_divisive_coefficient(service, public, metric, expected):
    job = service.run(
        public("points/ruspini.csv"), "diana", {"k": 4, "metric": metric}, input=LABEL
    )
    assert summary(job)["divisive_coefficient"] == pytest.approx(expected, abs=1e-6)


def test_a_deep_dendrogram_is_stored_and_cut_again(service):
    dataset = service.upload("x\n" + "".join(f"{n * (n + 1) // 2}\n" for n in range(3000)))
    job = service.run(dataset, "agnes", {"k": 2, "linkage": "single"})
    assert service.arrow(job, "merges")["height"].to_pylist() == list(range(1, 3000))
    assert np.bincount(labels(service, job)).tolist() == [2999, 1]
    assert np.bincount(labels(service, job, k=3)).tolist() == [2998, 1, 1]
    assert np.bincount(labels(service, job, height=9.5)).tolist() == [10] + [1] * 2990
    first = service.table(job, "clusters", height=2, limit=1).json()
    assert (first["total"], first["rows"][0]["center"]) == (2998, {"x": pytest.approx(4 / 3)})
    assert "3000 rows" in refusal(service.table(job, "assignments", k=3001))
    assert "height.eq" in refusal(service.table(job, "merges", height=2))


def test_what_would_not_fit_in_memory_is_refused_before_it_starts(service):
    many, limits = service.upload(noise_csv(12_000, 2)), {"memory_mb": 100}
    assert "'ward' or 'single'" in refusal(
        service.submit(many, "agnes", {"k": 2, "linkage": "average"}, limits=limits)
    )
    assert "sample_size" in refusal(service.submit(many, "rock", {"k": 2}, limits=limits))
    for linkage in ("ward", "single"):
        assert (
            summary(service.run(many, "agnes", {"k": 2, "linkage": linkage}, limits=limits))["k"]
            == 2
        )


def test_chameleon_is_refused_by_its_distinct_sampled_rows(service):
    table = pl.DataFrame({"x": np.arange(20_000) / 7, "few": np.arange(20_000) % 50})
    dataset, limits = service.upload(table.write_csv()), {"memory_mb": 100}
    params = {"k": 2, "neighbours": 200}
    assert "sample_size" in refusal(service.submit(dataset, "chameleon", params, limits=limits))
    service.run(dataset, "chameleon", params | {"sample_size": 300}, limits=limits)
    service.run(dataset, "chameleon", params, limits=limits, input={"columns": ["few"]})


def test_birch_keeps_its_digits_far_from_the_origin(service):
    text = "x\n" + "".join(f"{1_700_000_000 + x}\n" for x in (0, 1, 10, 11))
    job = service.run(service.upload(text), "birch", {"threshold": 1})
    assert [(row["size"], row["radius"]) for row in service.rows(job, "entries")] == [(2, 0.5)] * 2


def test_a_later_job_adds_to_a_birch_tree(service):
    points = pl.DataFrame(
        np.random.default_rng(0).normal(size=(900, 2)).round(3) + [[0, 0], [40, 0], [0, 40]] * 300
    )
    params = {"threshold": 0.5, "k": 3}
    whole = service.run(service.upload(points.write_csv()), "birch", params)
    first = service.run(service.upload(points[:898].write_csv()), "birch", params)
    rest = service.upload(points[898:, ::-1].with_columns(extra=1.5).write_csv())
    later = service.run(rest, "birch", params | {"model": first["id"]})
    assert service.rows(later, "entries") == service.rows(whole, "entries")
    assert (summary(later)["tree_rows"], summary(later)["k"]) == (900, 3)
    assert labels(service, later).tolist() == labels(service, whole)[898:].tolist()
    other = service.run(rest, "kmeans", {"k": 1})
    assert "give `k`, or `threshold`" in refusal(service.submit(rest, "birch"))
    assert "not 'birch'" in refusal(service.submit(rest, "birch", {"model": other["id"]}))


def mix(service, shared, name, job):
    classes = pl.read_csv(shared / f"tables/{name}.csv")["class"].to_numpy()
    found = labels(service, job)
    return {c: sorted(Counter(classes[found == c]).values()) for c in set(found)}


def test_rock_on_the_votes(service, public, shared):
    job = service.run(public("tables/votes.csv"), "rock", {"k": 2, "theta": 0.73}, input=CLASS)
    found = mix(service, shared, "votes", job)
    assert (sum(found.pop(-1)), sorted(found.values())) == (63, [[5, 201], [22, 144]])


def test_rock_on_the_mushrooms(service, public, shared):
    job = service.run(public("tables/mushroom.csv"), "rock", {"k": 20, "theta": 0.8}, input=CLASS)
    found = list(mix(service, shared, "mushroom", job).values())
    assert (len(found), [sizes for sizes in found if len(sizes) > 1]) == (21, [[32, 72]])
    assert sorted(map(sum, found))[-2:] == [1728, 1728]
    assert "21 cluster(s), not 20" in job["warnings"][-1]


@pytest.mark.parametrize(
    ("algorithm", "name", "k"),
    [
        *(
            ("chameleon", f"chameleon-{n}", k)
            for n, k in [("t4-8k", 6), ("t5-8k", 6), ("t7-10k", 9), ("t8-8k", 8)]
        ),
        ("cure", "cure-t0", 3),
        ("cure", "cure-t2", 6),
    ],
)
def test_shapes_are_found_with_only_k(service, public, shared, algorithm, name, k):
    truth = pl.read_csv(shared / f"points/{name}.csv", columns=["label"])["label"].to_numpy()
    job = service.run(public(f"points/{name}.csv"), algorithm, {"k": k}, input=LABEL)
    assert adjusted_rand_score(truth[truth > 0], labels(service, job)[truth > 0]) >= 0.95


@pytest.mark.parametrize("algorithm", ["kmeans", "agnes", "birch", "cure"])
def test_a_sweep_recommends_the_true_k_and_delivers_it(service, public, algorithm):
    s1 = public("points/s1.csv")
    job = service.run(s1, algorithm, {"k": [20, 8, 15, 12]}, input=LABEL)
    sweep = service.rows(job, "sweep")
    assert [(row["k"], row["recommended"]) for row in sweep] == [
        (8, False),
        (12, False),
        (15, True),
        (20, False),
    ]
    alone = service.run(s1, algorithm, {"k": 15}, input=LABEL)
    assert summary(job) == summary(alone) and sweep[2]["sse"] == summary(alone)["sse"]


def test_sampling_and_a_drowning_column_are_reported(service, public, noise):
    sampled = service.run(noise, "cure", {"k": 2, "sample_size": 300})
    assert "sample of 300 of the 20,000" in sampled["warnings"][0]
    raw, scaled = (
        service.run(public("tables/wine.csv"), "kmeans", {"k": 3}, input=CLASS | {"scale": scale})
        for scale in ("none", "standard")
    )
    assert "'proline' has 99.8%" in raw["warnings"][0].lower() and scaled["warnings"] == []


def test_rock_clusters_invoice_lines_and_assigns_new_baskets(service):
    carts = ["abc", "abd", "acd", "bcd"] * 2 + ["wxy", "wxz", "wyz", "xyz", "q"]
    lines = service.upload(
        "order,item\n" + "".join(f"{n},{i}\n" for n, cart in enumerate(carts) for i in cart)
    )
    job = service.run(lines, "rock", {"k": 2, "theta": 0.5})
    assert service.rows(job, "assignments")[-2:] == [
        {"transaction": 11, "cluster": 1},
        {"transaction": 12, "cluster": -1},
    ]
    assert [sorted(row["center"]["items"]) for row in service.rows(job, "clusters")] == [
        list("abcd"),
        list("wxyz"),
    ]
    answers = checked(service.predict(job, baskets=[["x", "y"], ["a", "b", "new", "newer"]]), 200)
    assert answers["predictions"] == [
        {"cluster": 1, "neighbours": 2},
        {"cluster": -1, "neighbours": 0},
    ]


@pytest.mark.parametrize("algorithm", ["cure", "chameleon"])
def test_small_groups_far_away_are_not_shed_as_noise(service, algorithm):
    truth = np.repeat([0, 1, 2], [2000, 15, 8])
    points = (
        np.random.default_rng(0).normal(size=(len(truth), 2))
        + np.array([[0, 0], [90, 90], [-70, 40]])[truth]
    )
    job = service.run(service.upload(pl.DataFrame(points).write_csv()), algorithm, {"k": 3})
    assert adjusted_rand_score(truth, labels(service, job)) == 1


def test_kmodes_takes_measured_integers_as_numbers(service, public):
    job = service.run(public("points/s1.csv"), "kmodes", {"k": 15}, input=LABEL)
    assert summary(job)["ari"] > 0.8


def test_no_cut_parts_equal_rows(service):
    job = service.run(service.upload("x\n1\n1\n1\n5\n5\n"), "agnes", {"k": 2})
    assert labels(service, job, k=4).tolist() == [0, 0, 0, 1, 1]


@pytest.mark.parametrize(("name", "k"), [("votes", 2), ("soybean-small", 4), ("zoo", 7)])
def test_rock_finds_the_classes_given_only_k(service, public, name, k):
    assert (
        summary(service.run(public(f"tables/{name}.csv"), "rock", {"k": k}, input=CLASS))["ari"]
        > 0.45
    )
