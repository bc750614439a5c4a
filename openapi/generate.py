"""Rewrites openapi.json from the code: `uv run python openapi/generate.py`."""

import json
from pathlib import Path

from filone.settings import Settings
from filone_service.app import create_app

if __name__ == "__main__":
    document = json.dumps(create_app(Settings()).openapi(), indent=1, ensure_ascii=False)
    Path(__file__).with_name("openapi.json").write_text(document + "\n", "utf-8")
