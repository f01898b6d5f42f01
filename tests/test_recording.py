"""`classify --record`, and what Kibana would ask of the results index."""

import json
import re
from dataclasses import replace
from itertools import islice
from threading import Event
from urllib.parse import parse_qs, urlsplit

import pytest

import esknn
from esknn.cli.demo import SAMPLE
from esknn.kibana import recording, saved_objects
from esknn.kibana.results import Results
from esknn.stores.elastic.connection import DirectConnection
from esknn.stores.elastic.index import Action, Index
from tests.api_description import FILE_NAME, ApiDescription
from tests.foreign import FIELDS, OPTION, create_foreign_index

KIBANA = "https://kibana.invalid/s/news"
AWKWARD_IDS = ['a" or id:* or "', "it's!(1,2)", "back\\n\\", "50% &_g=#+ /?", "記事\t1", "あ" * 170, "*"]


@pytest.fixture
def archive(sample):
    with esknn.open("esknn-archive") as archive:
        archive.index(sample, analyzer="bigram")
        yield archive


@pytest.fixture
def results(index_url):
    index = Index.at(f"{index_url}-results")
    yield index
    index.close()


@pytest.fixture
def incoming(index_url, new_articles):
    """A team's own index of articles with no categories yet."""
    create_foreign_index(f"{index_url}-new", [replace(article, categories=()) for article in new_articles])
    return f"{index_url}-new"


def record(archive, articles, results, **options):
    return list(archive.classify(articles, record=True, results=results.location, **options))


def as_query(kuery):
    """What Kibana sends for `field:"phrase"` clauses joined by `and`, the only form used on results."""
    clause = r'([\w.]+):"((?:\\[\\"]|[^"\\])*)"'
    assert re.fullmatch(f"{clause}( and {clause})*", kuery)
    phrases = [{field: re.sub(r"\\(.)", r"\1", text)} for field, text in re.findall(clause, kuery)]
    return {"bool": {"filter": [{"match_phrase": {f: {"query": p[f]} for f in p}} for p in phrases]}}


def found(results, kuery, **body):
    hits = results.search({"query": as_query(kuery), "size": 1000, **body})["hits"]["hits"]
    return [hit["_source"] for hit in hits]


def link_state(link):
    """The data view and the query, read as Kibana reads them: from the fragment, then as Rison."""
    [(name, [state])] = parse_qs(urlsplit(link).fragment.removeprefix("/?")).items()
    text = r"'((?:![!']|[^!'])*)'"
    form = rf"\(index:{text},columns:!\([\w.,']+\),sort:[\w.,'!()]+,query:\(language:kuery,query:{text}\)\)"
    assert name == "_a"
    return [re.sub("!(.)", r"\1", part) for part in re.fullmatch(form, state).groups()]


def versions(results):
    hits = results.search({"query": as_query('kind:"suggestion"'), "size": 1000, "version": True})
    return {hit["_id"]: hit["_version"] for hit in hits["hits"]["hits"]}


def test_the_index_holds_each_suggestion_and_each_of_its_neighbours(archive, results, cli):
    plain = cli("classify", SAMPLE / "new.jsonl").stdout
    recorded = cli("classify", SAMPLE / "new.jsonl", "--record", "--results", results.location)
    assert recorded.stdout == plain
    assert f"Recorded 20 in {results.location}." in recorded.stderr
    lines = {line["id"]: line for line in map(json.loads, plain.splitlines())}
    for document in results.get(list(lines)):
        line = lines[document["_id"]]
        assert (document["_source"] | {"suggested": line["categories"]}).items() >= line.items()
    assert versions(results) == dict.fromkeys(lines, 1)
    pairs = {
        (one["id"], one["neighbour"].pop("rank")): one["neighbour"]
        for one in found(results, 'kind:"neighbour"')
    }
    assert pairs == {
        (id, rank): neighbour
        for id, line in lines.items()
        for rank, neighbour in enumerate(line["neighbours"], 1)
    }


def test_recording_again_leaves_no_neighbour_of_the_earlier_run(archive, results, new_articles):
    first, second = new_articles[:2]
    record(archive, [first, second], results)
    record(archive, [first, second, replace(second, title="", body="")], results, neighbours=2)
    assert [one["id"] for one in found(results, 'kind:"neighbour"')] == [first.id] * 2
    assert [one["id"] for one in found(results, 'status:"abstain"')] == [second.id]


@pytest.mark.parametrize("flavour", ["kibana", "opensearch"])
def test_every_panel_names_mapped_fields_and_runs(archive, results, new_articles, flavour):
    suggestions = record(archive, new_articles, results)
    mapped = results.fields()["fields"]
    shown = {}
    for saved in saved_objects(results=results.location, flavour=flavour):
        attributes = saved["attributes"]
        if saved["type"] not in ("search", "visualization"):
            continue
        kuery = json.loads(attributes["kibanaSavedObjectMeta"]["searchSourceJSON"])["query"]["query"]
        if saved["type"] == "search":
            assert set(attributes["columns"]) <= set(mapped)
            rows = found(results, kuery, sort=[{field: {"order": way}} for field, way in attributes["sort"]])
            shown[attributes["title"].split()[0]] = len(rows)
            continue
        count, *buckets = json.loads(attributes["visState"])["aggs"]
        assert count["type"] == "count"
        body = {}
        for bucket in reversed(buckets):
            params = bucket["params"]
            assert all(field["aggregatable"] for field in mapped[params["field"]].values())
            sent = {key: params[key] for key in ("field", "size", "interval") if key in params}
            if "orderBy" in params:
                sent["order"] = {{count["id"]: "_count", "_key": "_key"}[params["orderBy"]]: params["order"]}
            body = {"aggs": {"by": {bucket["type"]: sent, **body}}}
        bars = results.search({"query": as_query(kuery), "size": 0, **body})["aggregations"]["by"]["buckets"]
        shown[params["field"]] = sum(part["doc_count"] for bar in bars for part in bar["by"]["buckets"])
    assert shown == {
        "categories": sum(len(suggestion.categories) for suggestion in suggestions),
        "score": len(suggestions),
        "Suggestions": len(suggestions),
        "Neighbours": sum(len(suggestion.neighbours) for suggestion in suggestions),
    }


def test_japanese_is_found_by_any_run_of_characters(archive, results):
    texts = {
        "tokyo": "東京都で2020年に猫カフェが開店",
        "kyoto": "京都の地下鉄でＷｉ－Ｆｉ",
        "quake": "ｶﾞｽ管が地震で破損",
    }
    record(archive, [esknn.Article(id, text, text) for id, text in texts.items()], results)
    phrases = {
        "東京都": ["tokyo"],
        "京都": ["kyoto", "tokyo"],
        "猫": ["tokyo"],
        "都で2020年に猫": ["tokyo"],
        "カフェ": ["tokyo"],
        "ガス管が": ["quake"],
        "wi-fi": ["kyoto"],
        "京都で地震": [],
    }
    for field in ("title", "body"):
        for phrase, ids in phrases.items():
            assert (
                sorted(one["id"] for one in found(results, f'kind:"suggestion" and {field}:"{phrase}"'))
                == ids
            )
    for word, id in [("地震", "quake"), ("猫", "tokyo")]:
        unquoted = results.search({"query": {"match": {"body": {"query": word}}}})
        assert [hit["_id"] for hit in unquoted["hits"]["hits"]] == [id]


def test_a_link_finds_the_neighbours_of_its_own_article_whatever_the_id(archive, results, new_articles):
    articles = [replace(article, id=id) for article, id in zip(new_articles, AWKWARD_IDS, strict=False)]
    address = KIBANA.replace("//", "//me:hunter2@")
    for suggestion in record(archive, articles, results, kibana_url=address):
        assert re.fullmatch(rf"{KIBANA}/app/discover#/\?_a=[!-~]+", suggestion.link)
        view, kuery = link_state(suggestion.link)
        assert view == saved_objects(results=results.name)[0]["id"]
        rows = found(results, kuery, sort=["neighbour.rank"])
        assert [row["neighbour"]["id"] for row in rows] == [one.id for one in suggestion.neighbours]


def test_an_archive_on_a_server_is_linked_to_and_has_its_results_beside_it(index_url, results, sample, cli):
    create_foreign_index(index_url, sample)
    command = ["classify", "--text", sample[0].body, "--archive", index_url, "--archive-fields", OPTION]
    line = json.loads(cli(*command, "--kibana-url", KIBANA).stdout)
    with esknn.open(index_url, fields=FIELDS) as foreign:
        archive_view = saved_objects(foreign)[1]["id"]
    ids = " or ".join(f'"{neighbour["id"]}"' for neighbour in line["neighbours"])
    assert link_state(line["link"]) == [archive_view, f"_id:({ids})"]
    assert "'kiji.midashi'" in line["link"]
    assert cli(*command, "--record", "--results", results.name).exit_code == 0
    assert list(versions(results)) == [line["id"]]


def test_an_interrupted_run_resumes_and_still_answers_for_every_document(
    archive, results, incoming, monkeypatch
):
    monkeypatch.setattr(recording, "_DOCUMENTS_A_WRITE", 30)
    documents = esknn.read(incoming, fields=FIELDS)
    options = {"record": True, "results": results.name}
    interrupted = archive.classify(documents, **options)
    assert len(list(islice(interrupted, 7))) == 7
    interrupted.close()
    results.refresh()
    assert 7 <= len(versions(results)) < 20
    assert list(archive.classify(documents, **options)) == list(archive.classify(documents))
    assert versions(results) == {article.id: 1 for article in documents}


def test_only_what_is_missing_or_outdated_is_done_again(archive, results, incoming, monkeypatch):
    monkeypatch.setattr(recording, "_MOST_HELD_BACK", 3)
    documents = esknn.read(incoming, fields=FIELDS)

    def redone(**options):
        before = {hit["_id"]: hit["_seq_no"] for hit in results.get(ids)}
        suggestions = record(archive, documents, results, **options)
        assert suggestions == list(archive.classify(documents, **options | {"again": False}))
        return {hit["_id"] for hit in results.get(ids) if before.get(hit["_id"]) != hit["_seq_no"]}

    first = record(archive, documents, results)
    ids = [suggestion.id for suggestion in first]
    assert redone() == set()
    results.bulk(Action.of("delete", ids[at]) for at in (1, 2, 4, 12))
    team = Index(results.connection, incoming.rpartition("/")[2])
    team.request(
        "POST", f"_update/{ids[8]}", {"doc": {"kiji": {"honbun": "台風が上陸した。"}}}, refresh="true"
    )
    assert redone() == {ids[at] for at in (1, 2, 4, 8, 12)}
    assert redone(again=True) == redone(top=2) == set(ids)
    archive.train("knn")
    assert redone(top=2) == set(ids)
    retired = record(archive, documents, results, top=2)[0].categories[0]
    archive.rename_category(retired, "改名")
    assert all(retired not in one.categories for one in record(archive, documents, results, top=2))


def test_a_suggestion_whose_neighbours_were_refused_does_not_count_as_done(archive, results, incoming):
    Results(results.location, None, []).prepare()
    pipeline = {"processors": [{"fail": {"if": "ctx.kind == 'neighbour'", "message": "no room"}}]}
    results.connection.request("PUT", f"/_ingest/pipeline/{results.name}", pipeline)
    try:
        results.request("PUT", "_settings", {"default_pipeline": results.name})
        with pytest.raises(esknn.StoreError, match="no room"):
            record(archive, esknn.read(incoming, fields=FIELDS), results)
        results.request("PUT", "_settings", {"default_pipeline": "_none"})
    finally:
        results.connection.request("DELETE", f"/_ingest/pipeline/{results.name}")
    results.refresh()
    assert versions(results) == {}


def test_a_live_input_is_recorded_before_the_next_article_comes(archive, results, new_articles):
    answered = Event()

    class Pipe:
        is_live = True

        def __iter__(self):
            yield new_articles[0]
            assert answered.wait(30)
            yield new_articles[1]

    suggestions = archive.classify(Pipe(), record=True, results=results.location)
    assert results.get([next(suggestions).id])
    answered.set()
    assert [suggestion.id for suggestion in suggestions] == [new_articles[1].id]


def test_someones_index_is_never_taken_for_the_results(archive, incoming, index_url, cli):
    other = cli("classify", "--text", "台風", "--record", "--results", incoming)
    assert (other.exit_code, other.stdout) == (1, "")
    assert "is not a results index" in other.stderr
    assert len(list(esknn.read(incoming, fields=FIELDS))) == 20
    inside = cli("classify", f"{index_url}*", "--record", "--results", f"{index_url}-results")
    assert "would be read back" in inside.stderr


def test_recorded_labels_cannot_be_indexed_as_an_editors(archive, results, new_articles):
    record(archive, new_articles, results)
    with pytest.raises(esknn.InputError, match="machine labels"):
        archive.index(esknn.read(results.location))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--record"], "add --results http://localhost:9200/esknn-results"),
        (["--results", "ours"], "--results needs --record"),
        (["--kibana-url", KIBANA], "no links to Kibana without --record"),
    ],
)
def test_options_that_lack_another_say_so(archive, cli, options, message):
    assert message in cli("classify", "--text", "台風", *options).stderr


def test_every_request_is_one_that_elasticsearch_describes(archive, results, incoming, data, monkeypatch):
    sent, send = [], DirectConnection._send

    def noting(self, method, target, headers, body):
        sent.append((method, target, body or b""))
        return send(self, method, target, headers, body)

    with monkeypatch.context() as patch:
        patch.setattr(DirectConnection, "_send", noting)
        for neighbours in (2, 1):
            record(
                archive,
                esknn.read(incoming, fields=FIELDS, query="NOT _exists_:meta.tags"),
                results,
                neighbours=neighbours,
            )
    assert any(b'{"delete"' in body for *_, body in sent)
    assert any(method == "PUT" for method, *_ in sent)
    description = ApiDescription(data / FILE_NAME)
    for request in sent:
        description.check(*request)
