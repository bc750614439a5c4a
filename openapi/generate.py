"""Rewrites all that is generated from the code: `uv run python openapi/generate.py`."""

import json
from pathlib import Path

from postman import collection
from reference import reference

from filone.settings import Settings
from filone_service.app import create_app

FOLDER = Path(__file__).parent


def _write_json(name: str, content: object) -> None:
    (FOLDER / name).write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    document = create_app(Settings()).openapi()
    _write_json("openapi.json", document)
    _write_json("filone.postman_collection.json", collection(document))
    (FOLDER.parent / "docs/reference.md").write_text(reference(), "utf-8")
