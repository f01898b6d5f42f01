"""Every release opens the archives and models of format 1, and finds in them what the first release did."""

import shutil
from dataclasses import replace
from pathlib import Path

import orjson
import pytest

import esknn
from esknn.analyzers import analyzer_named
from scripts.make_format_fixture import observe

FIXTURE = Path(__file__).parent / "format1"


def scores_apart(suggestions):
    scores = [entry.pop("score") for each in suggestions for entry in each["ranking"] + each["neighbours"]]
    return [
        [each[key] for key in ("id", "categories", "ranking", "neighbours")] for each in suggestions
    ], scores


@pytest.mark.parametrize("analyzer", ["bigram", "pos"])
def test_articles_decisions_and_models_are_as_they_were(analyzer):
    expected = orjson.loads((FIXTURE / f"{analyzer}.json").read_bytes())
    with esknn.open(shutil.copytree(FIXTURE / analyzer, "copy")) as archive:
        is_same_dictionary = archive.info().get("dictionary") == analyzer_named(analyzer).dictionary_version()
        if not is_same_dictionary:
            archive.rebuild()
        seen = orjson.loads(orjson.dumps(observe(archive, tuple(expected["suggestions"]))))
    assert seen["articles"] == expected["articles"]
    assert sum("confirmed" in record for record in seen["articles"].values()) == 1
    for method, suggestions in expected["suggestions"].items() if is_same_dictionary else ():
        (found, scores), (wanted, wanted_scores) = map(
            scores_apart, (seen["suggestions"][method], suggestions)
        )
        assert found == wanted, method
        assert scores == pytest.approx(wanted_scores, abs=1e-3), method


def test_the_archive_takes_new_articles_and_keeps_the_editors_decision():
    with esknn.open(shutil.copytree(FIXTURE / "bigram", "copy")) as archive:
        (decided,) = (article for article in archive.export() if article.confirmed)
        imported = replace(decided, categories=decided.confirmed.previous, confirmed=None)
        report = archive.index([imported, esknn.Article("new", "", "初雪が降った。", ["気象"])])
        assert (report.added, report.kept) == (1, [decided.id])
        assert next(archive.classify("初雪")).neighbours[0].id == "new"
