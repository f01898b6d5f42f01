"""Retakes docs/review.png on the bundled sample: `python -m scripts.screenshot`."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson

import esknn
from esknn.cli.demo import SAMPLE
from scripts.browser import chromium, press, serving, settle

PICTURE = Path(__file__).parent.parent / "docs" / "review.png"


def main() -> None:
    with TemporaryDirectory() as folder:
        location, queue = Path(folder, "sample"), Path(folder, "queue.jsonl")
        with esknn.open(location) as archive:
            archive.index(esknn.read(SAMPLE / "archive.jsonl"))
            archive.train()
        unlabelled = (replace(article, categories=()) for article in esknn.read(SAMPLE / "new.jsonl"))
        queue.write_bytes(b"\n".join(orjson.dumps(article.to_record()) for article in unlabelled))
        with serving(location, queue) as url, chromium() as browser:
            page = browser.new_page(viewport={"width": 1280, "height": 720}, locale="en")
            page.goto(url)
            settle(page)
            press(page, "Enter", "Enter", "Enter")
            page.reload()
            settle(page)
            page.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
