"""Makes the archives and models that every later release must open: `python -m scripts.make_format_fixture`.

Run it once for each new format. The fixture of a released format is never made again.
"""

import sys
from dataclasses import replace
from pathlib import Path

import orjson

import esknn
from esknn.cli.demo import SAMPLE
from esknn.stores.embedded.store import FORMAT

FOLDER = Path(__file__).parent.parent / "tests" / f"format{FORMAT}"
# The bigram analyzer needs no dictionary, so its suggestions stay the same whichever one is installed.
METHODS = {"bigram": ("blend", "linear", "knn", "me", "nb"), "pos": ("genre", "genre-regression")}
CATEGORIES = {"経済", "スポーツ", "気象"}


def observe(archive: esknn.Archive, methods: tuple[str, ...]) -> dict:
    """What a user sees of an archive."""
    new = list(esknn.read(SAMPLE / "new.jsonl"))[:4]
    return {
        "articles": {article.id: article.to_record() for article in archive.export()},
        "suggestions": {
            method: [each.to_record() for each in archive.classify(new, method=method, top=3, neighbours=2)]
            for method in methods
        },
    }


def main() -> None:
    if FOLDER.exists():
        sys.exit(f"{FOLDER} exists.")
    sample = [
        article for article in esknn.read(SAMPLE / "archive.jsonl") if {*article.categories} <= CATEGORIES
    ]
    for analyzer, methods in METHODS.items():
        with esknn.open(FOLDER / analyzer) as archive:
            archive.index(sample[:-2], analyzer=analyzer)
            archive.index(sample[-2:])
            archive.delete(sample[0].id)
            archive.index([replace(sample[1], categories=["経済", "気象"])], confirmed=True)
            archive.train(methods)
            seen = observe(archive, methods)
        (FOLDER / f"{analyzer}.json").write_bytes(orjson.dumps(seen, option=orjson.OPT_APPEND_NEWLINE))


if __name__ == "__main__":
    main()
