"""Writes the index settings and the search template in es_config/ from the code."""

from pathlib import Path

import orjson

from esknn.analyzers import DEFAULT_ANALYZER
from esknn.stores.elastic.mappings import SERVER_ANALYSES, index_body
from esknn.stores.elastic.more_like_this import search_template

FOLDER = Path(__file__).parent.parent / "es_config"


def files() -> dict[str, bytes]:
    bodies = {
        "index.json": index_body(DEFAULT_ANALYZER),
        **{f"index-{name.replace(':', '-')}.json": index_body(name) for name in SERVER_ANALYSES},
        "search-template.json": search_template(),
    }
    return {name: orjson.dumps(body, option=orjson.OPT_INDENT_2) + b"\n" for name, body in bodies.items()}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, content in files().items():
        (FOLDER / name).write_bytes(content)
