"""The cost of the service itself: tiny jobs, predictions and pages."""

import numpy as np

from benchmarks.measure import ms, print_header, print_row, timed, warm_service


def tiny_jobs(data):
    print_header("Request", "Median ms", "p99 ms")
    with warm_service() as service:

        def report(name, request, repeats=300):
            times = [timed(request)[0] for _ in range(repeats)]
            print_row(name, ms(np.median(times)), ms(np.percentile(times, 99)))

        iris_file = (data / "tables" / "iris.csv").read_bytes()
        iris, baskets = (
            service.upload(iris_file),
            service.upload("a,b,c\na,b\nb,c\na\n", format="baskets"),
        )
        report("Upload iris", lambda: service.upload(iris_file))
        report("`apriori` on 4 baskets, submit to result", lambda: service.run(baskets, "apriori"))
        report("`kmeans` on iris, submit to result", lambda: service.run(iris, "kmeans", {"k": 3}))
        job = service.run(iris, "kmeans", {"k": 3})
        row = dict.fromkeys(job["spec"]["input"]["columns"], 1.5)
        report("Read a job", lambda: service.job(job))
        report("Predict one row", lambda: service.predict(job, rows=[row]).raise_for_status())

        chess = service.upload((data / "baskets" / "chess.dat").read_bytes())
        job = service.run(chess, "apriori", {"min_support": 0.75, "min_confidence": 0.9})
        rows = service.get(f"/v1/datasets/{chess['id']}/rows?limit=300").json()["rows"]
        for size in (5, 30):
            carts = iter([row["items"][:size] for row in rows])
            report(
                f"Recommend from 1.1 million rules for {size} items",
                lambda c=carts: service.predict(job, baskets=[next(c)]).raise_for_status(),
            )
        for name, query, repeats in [
            ("A page of 1.1 million rules", {"offset": 500_000}, 100),
            ("The same, filtered and sorted", {"sort": "-lift", "antecedent.has": "7"}, 30),
            *(
                (f"All of them as {f}", {"format": f}, 3)
                for f in ("arrow", "parquet", "ndjson", "csv")
            ),
        ]:
            report(
                name, lambda q=query: service.table(job, "rules", **q).raise_for_status(), repeats
            )
