"""Makes docs/picture.png from the example data, through a running service.

python examples/picture.py [URL]
"""

import io
import sys
from pathlib import Path

import httpx
from PIL import Image

HERE = Path(__file__).parent
WIDTH = 1000  # pixels, of each column

RULES = {"algorithm": "apriori", "params": {"top_k": 15, "min_lift": 2, "prune_redundant": True}}
SEGMENTS = {
    "algorithm": "agnes",
    "params": {"k": 3},
    "input": {"columns": ["visits", "spend"], "scale": "standard"},
}
TREE = {
    "algorithm": "decision_tree",
    "params": {"max_depth": 2, "prune": False},
    "input": {"target": "plan"},
}
COLUMNS = [
    [("receipts.csv", RULES, "graph"), ("customers.csv", SEGMENTS, "profiles")],
    [("customers.csv", SEGMENTS, "nested"), ("customers.csv", TREE, "tree")],
]


def plot(service: httpx.Client, file: str, spec: dict, name: str) -> Image.Image:
    dataset = service.post("/v1/datasets", content=(HERE / file).read_bytes()).json()
    job = service.post("/v1/jobs", json={"dataset": dataset["id"], **spec}).json()
    png = service.get(f"/v1/jobs/{job['id']}/plots/{name}.png").raise_for_status().content
    image = Image.open(io.BytesIO(png))
    return image.resize((WIDTH, image.height * WIDTH // image.width), Image.Resampling.BOX)


def main(url: str = "http://localhost:8000") -> None:
    with httpx.Client(base_url=url, headers={"Prefer": "wait=120"}, timeout=130) as service:
        columns = [[plot(service, *each) for each in column] for column in COLUMNS]
    fold, rest = (max(image.height for image in row) for row in zip(*columns, strict=True))
    sheet = Image.new("RGB", (WIDTH * len(columns), fold + rest), "white")
    for place, (upper, lower) in enumerate(columns):
        sheet.paste(upper, (place * WIDTH, 0))
        sheet.paste(lower, (place * WIDTH, fold))
    sheet.quantize(256, Image.Quantize.MAXCOVERAGE).save(HERE.parent / "docs/picture.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
