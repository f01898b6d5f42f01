"""An index URL as INPUT."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

import esknn
from esknn.stores.elastic.connection import DirectConnection
from tests.foreign import FIELDS, OPTION, create_foreign_index, create_index


def exported(archive):
    return sorted(archive.export(), key=lambda article: article.id)


@pytest.mark.parametrize("store", ["embedded", "elasticsearch"])
def test_an_archive_is_copied_with_its_editors_decisions(index_url, sample, cli, store):
    target = "copy" if store == "embedded" else f"{index_url}-copy"
    with esknn.open(index_url) as original:
        original.index(
            [*sample, esknn.Article("時刻", " 見出し ", "本\r\n文", ["a|b、c"], "2026-01-31T23:30+09:00")],
            analyzer="whitespace",
        )
        original.index([replace(sample[0], categories=("訂正", "再考"))], confirmed=True)
        old = sample[1].categories[0]
        original.rename_category(old, "改名")
        expected = exported(original)
    assert any(article.confirmed and article.confirmed.previous for article in expected)

    assert cli("index", index_url, "--archive", target, "--analyzer", "bigram").exit_code == 0
    with esknn.open(target) as copy:
        assert exported(copy) == expected
        assert copy.store.renames() == [(old, "改名")]
        assert copy.index(esknn.read(index_url)).unchanged == len(expected)


def test_a_query_picks_documents_of_a_foreign_index(index_url, sample, new_articles, cli):
    create_foreign_index(index_url, [*sample, *(replace(new, categories=()) for new in new_articles)])
    assert "with no category" in cli("index", index_url, "--fields", OPTION, "--analyzer", "bigram").stderr
    with esknn.open() as archive:
        assert exported(archive) == sorted(sample, key=lambda article: article.id)
    lines = cli("classify", index_url, "--fields", OPTION, "--query", "NOT _exists_:meta.tags").stdout
    assert sorted(json.loads(line)["id"] for line in lines.splitlines()) == sorted(a.id for a in new_articles)


def test_every_page_is_read_and_the_total_is_known(index_url):
    create_index(index_url, {}, ((f"d{number}", {"body": "本文"}) for number in range(2100)))
    documents = esknn.read(index_url)
    reading = iter(documents)
    first = next(reading)
    assert documents.__length_hint__() == 2100
    assert len({first.id, *(article.id for article in reading)}) == 2100


def test_a_bad_document_is_named_or_passed_over(index_url):
    mapping = {"mappings": {"properties": {"body": {"type": "text"}, "title": {"type": "boolean"}}}}
    create_index(index_url, mapping, [("good", {"body": "本文"}), ("bad", {"body": "本文", "title": True})])
    with pytest.raises(esknn.InputError, match=f"{index_url}, document bad: the title"):
        list(esknn.read(index_url))
    documents = esknn.read(index_url, skip_invalid=True)
    assert ([article.id for article in documents], documents.invalid) == (["good"], 1)


def test_mistakes_are_named_and_create_no_archive(index_url, sample, cli, tmp_path):
    create_foreign_index(index_url, sample[:3])
    mistakes = {
        "There is no index at": [f"{index_url}-none"],
        FIELDS["body"]: [index_url],
        "meta.tag": [index_url, "--fields", OPTION, "--query", "meta.tag:x"],
        "parse": [index_url, "--fields", OPTION, "--query", "meta.tags:("],
    }
    for message, arguments in mistakes.items():
        result = cli("index", *arguments)
        assert result.exit_code == 1
        assert message in result.stderr
    assert not (tmp_path / "esknn-archive").exists()


def test_the_archives_credentials_go_to_no_other_server(index_url, sample, cli, monkeypatch):
    if "127.0.0.1" not in index_url:
        pytest.skip("needs a server with two names")
    create_foreign_index(index_url, sample)
    other = index_url.replace("127.0.0.1", "localhost")
    sent, send = set(), DirectConnection._send

    def noting(self, *request):
        sent.add((self.server, self._headers.get("authorization")))
        return send(self, *request)

    monkeypatch.setattr(DirectConnection, "_send", noting)
    monkeypatch.setenv("ESKNN_API_KEY", "ours")
    archive = [
        "--archive",
        index_url,
        "--archive-fields",
        OPTION,
        "--record",
        "--results",
        f"{other}-results",
    ]
    assert cli("classify", "--text", "台風", *archive).exit_code == 0
    assert (
        cli("classify", other, "--fields", OPTION, "--query", f"_id:{sample[0].id}", *archive).exit_code == 0
    )
    assert sent == {(index_url.rpartition("/")[0], "ApiKey ours"), (other.rpartition("/")[0], None)}


def test_a_program_that_stops_reading_halfway_can_exit(index_url, sample):
    create_foreign_index(index_url, sample)
    program = f"import esknn; articles = iter(esknn.read({index_url!r}, fields={FIELDS!r})); next(articles)"
    assert subprocess.run([sys.executable, "-c", program], timeout=60).returncode == 0
