"""Real things to put into the paths of the OpenAPI document, whatever routes it has."""

import re

from tests.support.service import checked

TABLE = "size,weight,kind\n1,2,a\n2,3,a\n8,9,b\n9,7,b\n"


def operations(client):
    paths = client.get("/openapi.json").json()["paths"]
    return [(method.upper(), path) for path, methods in paths.items() for method in methods]


class Belongings:
    """A data set, a job and a model, all called `name`."""

    def __init__(self, client, name, **spec):
        self.name = name
        self.dataset = client.upload(TABLE, name=name)
        self.job = client.run(self.dataset, "kmeans", {"k": 2}, **spec)
        checked(client.put(f"/v1/models/{name}", json={"job": self.job["id"]}), 200)

    def choices(self, path):
        """For each of the path's parameters, the values that exist."""
        by_context = {
            "datasets/": [self.dataset["id"], self.name],
            "jobs/": [self.job["id"]],
            "models/": [self.name, self.job["id"]],
            "algorithms/": ["kmeans"],
            "tables/": ["clusters"],
            "plots/": list(self.job["result"]["plots"])[:1],
            ".": ["svg", "png"],
        }
        found = re.findall(r"(\w+/|\.)\{(\w+)\}", path)
        assert len(found) == path.count("{"), f"what goes into {path}?"
        return {parameter: by_context[before] for before, parameter in found}
