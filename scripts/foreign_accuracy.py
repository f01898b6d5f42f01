"""R-precision on `livedoor` from a foreign index, beside an embedded archive with the analyzer bigram.

It uses the server in ESKNN_TEST_URL, or starts OpenSearch.
"""

import secrets
import tempfile
from pathlib import Path

import esknn
from esknn.stores.elastic.index import Index
from scripts.benchmarks.elasticsearch import server
from scripts.benchmarks.harness import corpus_file, print_table
from tests.foreign import FIELDS, create_foreign_index, state_of

METHODS = ("knn", "blend")


def r_precisions(archive: esknn.Archive) -> list[float]:
    """knn is untrained."""
    archive.train("blend")
    scores = archive.evaluate(esknn.read(corpus_file("livedoor", "test")), METHODS).to_record()["methods"]
    return [scores[method]["r_precision"] for method in METHODS]


def main() -> None:
    articles = list(esknn.read(corpus_file("livedoor", "train")))
    with server() as base, tempfile.TemporaryDirectory() as folder:
        url = f"{base}/esknn-foreign-{secrets.token_hex(4)}"
        try:
            create_foreign_index(url, articles)
            before = state_of(url)
            with esknn.open(url, fields=FIELDS, models=Path(folder, "models")) as foreign:
                rows = [("foreign index", *r_precisions(foreign))]
            assert state_of(url) == before
        finally:
            Index.at(f"{url}-1").request("DELETE")
        with esknn.open(Path(folder, "archive")) as embedded:
            embedded.index(articles, analyzer="bigram")
            rows.append(("embedded, `bigram`", *r_precisions(embedded)))
    print_table("R-precision on livedoor", ("archive", *METHODS), rows)
    print("\nThe index's settings, mapping and documents are unchanged.")


if __name__ == "__main__":
    main()
