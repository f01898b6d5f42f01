"""Foreign indices, filters, server analyzers, and what esknn sends."""

from contextlib import closing
from dataclasses import replace

import orjson
import pytest

import esknn
from esknn import Article
from esknn.analyzers import analyzer_named
from esknn.cli.demo import SAMPLE
from esknn.stores.elastic.index import Action, Index
from esknn.stores.elastic.mappings import SERVER_ANALYSES, index_body
from esknn.stores.elastic.more_like_this import TEMPLATE_ID
from scripts import es_config
from tests.api_description import FILE_NAME, ApiDescription
from tests.foreign import FIELDS, OPTION, create_foreign_index, create_index, state_of
from tests.proxy import running_proxy
from tests.reference import assert_exact, neighbours_in

TEXT = {"type": "text", "analyzer": "cjk"}
KEYWORD = {"type": "keyword"}
RAIN, SHARES = "大雨で川の水位が上がった", "株価が大幅に値上がりした"


@pytest.fixture
def index(index_url):
    with closing(Index.at(index_url)) as index:
        yield index


@pytest.fixture
def foreign(index_url, sample):
    create_foreign_index(index_url, sample)
    return index_url


def mapped(**properties):
    return {"mappings": {"properties": properties}}


def info(url, **options):
    with esknn.open(url, **options) as archive:
        return archive.info()


def nearest(archive, text):
    return [(n.id, n.categories) for n in next(archive.classify(text, neighbours=1)).neighbours]


class TestForeign:
    def test_nothing_is_ever_written(self, server, foreign, index, cli, sample):
        before = state_of(foreign)
        with running_proxy(server) as proxy:
            plain = ("--archive", f"{proxy.url}/{index.name}")
            named = (*plain, "--archive-fields", OPTION)
            for command in (["index", SAMPLE / "archive.jsonl"], ["delete", sample[0].id], ["rebuild"]):
                assert cli(*command, *plain).exit_code == cli(*command, *named).exit_code == 1
            assert "did not create" in cli("index", SAMPLE / "archive.jsonl", *plain).stderr
            assert state_of(foreign) == before

            proxy.is_read_only = True
            for command in (
                ["train"],
                ["classify", SAMPLE / "new.jsonl"],
                ["evaluate", SAMPLE / "archive.jsonl"],
            ):
                assert cli(*command, *named).exit_code == 0
        assert state_of(foreign) == before

    def test_it_agrees_with_an_embedded_bigram_archive(self, foreign, sample, new_articles):
        with esknn.open(foreign, fields=FIELDS) as theirs, esknn.open("ours") as ours:
            ours.index(sample, analyzer="bigram")
            found, expected = (neighbours_in(archive, new_articles, 5) for archive in (theirs, ours))
        shared = sum(len(dict(one).keys() & dict(other)) for one, other in zip(found, expected, strict=True))
        assert shared >= 0.85 * 5 * len(new_articles)

    @pytest.mark.parametrize(
        ("fields", "message"),
        [
            ({}, r"no field body.*--archive-fields body=FIELD.*kiji\.honbun, kiji\.midashi, meta\.hizuke"),
            (FIELDS | {"body": "kiji.honbn"}, r"Did you mean kiji\.honbun\?"),
            (FIELDS | {"categories": "meta"}, "no field meta for the categories"),
            (FIELDS | {"body": "meta.tags"}, "is keyword"),
            ({"text": "kiji.honbun"}, "An article has no field 'text'"),
        ],
    )
    def test_a_mistyped_field(self, index_url, fields, message):
        create_foreign_index(index_url, [], shards=1)
        with esknn.open(index_url, fields=fields) as archive, pytest.raises(esknn.EsknnError, match=message):
            archive.info()

    def test_an_alias_over_routed_indices_with_unlabelled_documents(self, index_url, index):
        body = {"settings": {"number_of_shards": 3}, "aliases": {index.name: {}}}
        body["mappings"] = {
            "_routing": {"required": True},
            "properties": {"body": TEXT, "categories": KEYWORD},
        }
        blanks = [(f"x{n}", {"body": RAIN, "categories": value}) for n, value in enumerate([None, [], ""])]
        create_index(
            f"{index_url}-1", body, [("a", {"body": f"{RAIN}。", "categories": "天気"})], routing="東"
        )
        create_index(
            f"{index_url}-2", body, [("b", {"body": SHARES, "categories": 7}), *blanks], routing="w,x"
        )
        with esknn.open(index_url) as archive:
            assert nearest(archive, RAIN) == [("a", ("天気",))]
            assert nearest(archive, SHARES) == [("b", ("7",))]
            assert sorted(article.id for article in archive.export()) == ["a", "b"]
            assert sorted(archive.term_vectors().catalog.ids.to_list()) == ["a", "b"]

    def test_an_id_that_two_indices_use_shows_no_wrong_title(self, index_url):
        for year, text in [(2025, RAIN), (2026, SHARES)]:
            source = {"title": text[:2], "body": text, "categories": str(year)}
            create_index(
                f"{index_url}-{year}", mapped(title=TEXT, body=TEXT, categories=KEYWORD), [("1", source)]
            )
        with esknn.open(f"{index_url}-*") as archive:
            [neighbour] = next(archive.classify(RAIN, neighbours=1)).neighbours
        assert (neighbour.id, neighbour.title, neighbour.categories) == ("1", "", ("2025",))

    @pytest.mark.parametrize(
        ("mapping", "value", "field"),
        [
            ({"type": "text", "fields": {"raw": KEYWORD}}, ["IT News", "天気"], "tags"),
            ({"type": "text", "fields": {"raw": KEYWORD}}, ["IT News", "天気"], "tags.raw"),
            ({"type": "text"}, ["IT News", "天気"], "tags"),
            (KEYWORD | {"normalizer": "lowercase"}, ["IT News", "天気"], "tags"),
            ({"properties": {"name": KEYWORD}}, [{"name": "IT News"}, {"name": "天気"}], "tags.name"),
            (
                {"type": "nested", "properties": {"name": KEYWORD}},
                [{"name": "IT News"}, {"name": "天気"}],
                "tags.name",
            ),
        ],
    )
    def test_categories_however_they_are_mapped(self, index_url, mapping, value, field):
        create_index(index_url, mapped(body=TEXT, tags=mapping), [("a", {"body": RAIN, "tags": value})])
        with esknn.open(index_url, fields={"categories": field}) as archive:
            assert archive.store.summary() == (1, {"IT News": 1, "天気": 1})
            assert sorted(next(archive.classify(RAIN)).categories) == ["IT News", "天気"]

    def test_multi_fields_own_ids_and_own_date_formats(self, index_url):
        body = mapped(
            no={"type": "long"},
            title=KEYWORD,
            text=KEYWORD | {"fields": {"ja": TEXT}, "copy_to": "all"},
            all=TEXT,
            categories=KEYWORD,
            date={"type": "date", "format": "dd/MM/yyyy"},
        )
        source = {"no": 12, "title": "題", "text": [RAIN, "続き"], "categories": "天気", "date": "03/02/2026"}
        create_index(index_url, body, [("a", source)])
        with esknn.open(index_url, fields={"id": "no", "body": "text.ja"}) as archive:
            expected = Article("12", "題", f"{RAIN}\n続き", ["天気"], "2026-02-03")
            assert list(archive.export()) == [archive.store.get(["12", "a"])["12"].article] == [expected]
            assert next(archive.classify(RAIN)).neighbours[0].title == "題"
        with pytest.raises(esknn.StoreError, match="copy_to"):
            info(index_url, fields={"body": "all"})

    def test_machine_labels_do_not_vote(self, index_url):
        source = {"body": RAIN, "categories": "天気", "method": "knn", "status": "review"}
        create_index(index_url, mapped(body=TEXT, categories=KEYWORD), [("a", source)])
        with esknn.open(index_url) as archive, pytest.raises(esknn.StoreError, match="machine labels"):
            nearest(archive, RAIN)

    def test_a_model_belongs_to_its_fields_and_filter(self, foreign):
        with esknn.open(foreign, fields=FIELDS) as archive:
            archive.train("knn")
        for options in ({"fields": FIELDS | {"title": "-"}}, {"fields": FIELDS, "filter": "meta.tags:*"}):
            with esknn.open(foreign, **options) as archive, pytest.raises(esknn.ModelError):
                archive.method("knn")


class TestFilter:
    @pytest.mark.parametrize("kind", ["exact", "mlt", "foreign"])
    def test_what_is_filtered_out_neither_votes_nor_shows(self, index_url, sample, kind):
        hidden = [replace(article, id=f"x{article.id}", categories=["解禁前"]) for article in sample[:40]]
        if kind == "foreign":
            create_foreign_index(index_url, sample + hidden)
            options = {"fields": FIELDS, "filter": "NOT meta.tags:解禁前"}
        else:
            with esknn.open(index_url) as archive:
                archive.index(sample + hidden, analyzer="bigram")
            options = {"retrieval": kind, "filter": "NOT categories:解禁前"}
        queries, ids = [replace(a, id="query") for a in hidden[:5]], {article.id for article in sample}
        with esknn.open(index_url, **options) as archive:
            assert {id for found in neighbours_in(archive, queries, 30) for id, _ in found} <= ids
            assert (
                {a.id for a in archive.export()} == set(archive.term_vectors().catalog.ids.to_list()) == ids
            )
            assert archive.store.get([hidden[0].id]) == archive.store.titles([hidden[0].id]) == {}
            assert "解禁前" not in archive.store.summary().categories
            assert archive.store.is_read_only
            if kind == "exact":
                assert_exact(archive, sample, queries, 19, analyzer_named("bigram"))

    def test_a_filter_that_would_hide_nothing_is_refused(self, foreign):
        mistyped = [
            "NOT meta.tag:x",
            "-tags:x",
            "a AND (!nope:1)",
            "NOT _exists_:embargo",
            "NOT meta.tags：x",
        ]
        for query in [*mistyped, "NOT meta.tags=x", "not meta.tags:x", "meta.tags:(a"]:
            with pytest.raises(esknn.StoreError, match=r"(?i)query"):
                info(foreign, fields=FIELDS, filter=query)
        for query in [
            'NOT kiji.honbun:"a:b"',
            "meta.hizuke:[2000-01-01T00:00:00 TO *]",
            r"meta.hizuke:>=2000-01-01T00\:00\:00 AND _exists_:meta.tags",
            r"NOT kiji.\*:zzzq",
        ]:
            assert info(foreign, fields=FIELDS, filter=query)["articles"] == 140

    def test_a_folder_takes_no_filter(self, cli):
        assert "is a folder" in cli("info", "--filter", "a:b").stderr


class TestOwnIndices:
    def test_shards_and_replicas(self, index_url, index, cli):
        cli("index", SAMPLE / "archive.jsonl", "--archive", index_url, "--shards", 2, "--replicas", 0)
        settings = index.request("GET", "_settings")[index.name]["settings"]["index"]
        assert (settings["number_of_shards"], settings["number_of_replicas"]) == ("2", "0")
        assert (settings["similarity"]["esknn"]["k1"], settings["similarity"]["esknn"]["b"]) == ("1", "1")

    def test_japanese_phrases_can_be_searched_and_aliases_followed(self, index_url, index):
        articles = [Article("a", "東京都の大雨", RAIN, ["天気"]), Article("b", "京都の東", SHARES, ["経済"])]
        with esknn.open(f"{index_url}-1") as archive:
            archive.index(articles[:1])
            archive.store.index.request("PUT", f"_alias/{index.name}")
        with esknn.open(index_url) as archive:
            assert archive.index(articles).added == 1
        for query in ('title:"東京都"', 'body:"川の水位"', '"水位"', "title:雨"):
            hits = index.search({"query": {"query_string": {"query": query}}})["hits"]["hits"]
            assert [hit["_id"] for hit in hits] == ["a"]

    def test_a_later_format_is_refused(self, index_url, index):
        meta = {"esknn": "2", "archive": "a", "analyzer": "bigram"}
        index.create(mapped(revision={"type": "long", "meta": meta}))
        with esknn.open(index_url) as archive, pytest.raises(esknn.StoreError, match="Upgrade esknn"):
            archive.index([Article(body=RAIN, categories=["天気"])])

    @pytest.mark.parametrize("plugin", ["kuromoji", "sudachi"])
    def test_a_missing_plugin_is_named(self, index_url, index, cli, plugin):
        if plugin in str(index.connection.request("GET", "/_nodes/plugins")):
            pytest.skip("this server has the plugin")
        result = cli(
            "index", SAMPLE / "archive.jsonl", "--archive", index_url, "--analyzer", f"server:{plugin}"
        )
        assert f"analysis-{plugin}" in result.stderr
        assert index.fields() is None

    def test_the_search_template_gives_neighbours_and_votes(self, index_url, index, sample):
        with esknn.open(index_url) as archive:
            archive.index(sample, analyzer="server:cjk")
        for params, k in [({}, 19), ({"k": 5}, 5)]:
            request = {"id": TEMPLATE_ID, "params": {"text": f'"}}\\\n{sample[3].text}', **params}}
            reply = index.request("POST", "_search/template", request)
            voters = [hit["_source"]["categories"] for hit in reply["hits"]["hits"]]
            assert (len(voters), reply["hits"]["hits"][0]["_id"]) == (k, sample[3].id)
            for bucket in reply["aggregations"]["neighbours"]["categories"]["buckets"]:
                votes = sum(1 / len(names) for names in voters if bucket["key"] in names)
                assert bucket["votes"]["value"] == pytest.approx(votes)


def test_es_config_is_current():
    stale = [
        name for name, body in es_config.files().items() if (es_config.FOLDER / name).read_bytes() != body
    ]
    assert not stale, "Run python -m scripts.es_config"


def test_every_request_is_as_elastic_describes_its_api(data, server, index, index_url):
    articles = [Article(n, "題", f"{RAIN[n % 3 :]}", ["天気"], "2026-01-31") for n in range(40)]
    create_foreign_index(f"{index_url}-foreign", articles[:2])
    nested = mapped(body=TEXT, no=KEYWORD, tags={"type": "nested", "properties": {"name": KEYWORD}})
    create_index(f"{index_url}-nested", nested, [("a", {"body": RAIN, "no": "1", "tags": [{"name": "x"}]})])
    with running_proxy(server) as proxy:
        url = f"{proxy.url}/{index.name}"
        for name, analyzer in [("own", "whitespace"), ("server", "server:cjk")]:
            with esknn.open(f"{url}-{name}", shards=2, replicas=0) as archive:
                archive.index(articles, analyzer=analyzer)
                archive.index([replace(articles[0], categories=["別"])])
                archive.delete("1")
                with archive.store.writing():
                    archive.store.record_rename("a", "b")
        with esknn.open(f"{url}-own") as archive:
            archive.rebuild()
            list(archive.store.index.scan({}, 30))
        for name, options in [
            ("own", {}),
            ("own", {"filter": "categories:天気"}),
            ("own", {"retrieval": "mlt"}),
            ("server", {}),
            ("foreign", {"fields": FIELDS}),
            ("nested", {"fields": {"id": "no", "categories": "tags.name"}}),
        ]:
            with esknn.open(f"{url}-{name}", **options) as archive:
                list(archive.classify(RAIN, k=1, neighbours=1))
                archive.term_vectors()
                archive.store.changes_since(archive.store.mark())
    render = {"id": TEMPLATE_ID, "params": {"text": RAIN}}
    rendered = index.connection.request("POST", "/_render/template", render)["template_output"]

    api = ApiDescription(data / FILE_NAME)
    for request in set(proxy.requests):
        api.check(*request)
    api.check("POST", "/news/_search", orjson.dumps(rendered))
    for analyzer in SERVER_ANALYSES.keys() - {"server:sudachi"}:
        api.check("PUT", "/news", orjson.dumps(index_body(analyzer)))
    for wrong in ({"query": {"trem": {}}}, {"sise": 1}, {"size": "many"}):
        with pytest.raises(AssertionError):
            api.check("POST", "/news/_search", orjson.dumps(wrong))
    with pytest.raises(AssertionError):
        api.check("POST", "/news/_bulk", Action.of("index", "a", {}, if_seq_no="x").lines)
