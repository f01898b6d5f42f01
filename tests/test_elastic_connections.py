"""Ways to reach a cluster, and its bad days, through a proxy in front of the real server."""

import base64
from contextlib import closing
from itertools import count

import orjson
import pytest
import trustme
from elastic_transport.client_utils import basic_auth_to_header
from elasticsearch import Elasticsearch

import esknn
from esknn.cli.demo import SAMPLE
from esknn.stores.elastic import connection
from esknn.stores.elastic.index import Action, Index
from scripts.opensearch import free_port
from tests.proxy import refusal, running_proxy

SECRET = "s3cret-value"
AUTHORITY = trustme.CA()


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(connection, "PAUSES", (0.001,) * 4)


@pytest.fixture
def name(index_url):
    return index_url.rpartition("/")[2]


@pytest.fixture
def filled(index_url, name, sample):
    with esknn.open(index_url) as archive:
        archive.index(sample[:30], analyzer="bigram")
    return name


@pytest.fixture
def proxy(server):
    with running_proxy(server) as proxy:
        yield proxy


@pytest.fixture
def secure(server, filled, tmp_path):
    """A TLS proxy, and an environment that trusts it but has no credentials."""
    AUTHORITY.cert_pem.write_to_path(tmp_path / "ca.pem")
    with (
        running_proxy(server, AUTHORITY.issue_cert("127.0.0.1")) as proxy,
        pytest.MonkeyPatch.context() as patch,
    ):
        for variable in ("API_KEY", "USER", "PASSWORD"):
            patch.delenv(f"ESKNN_{variable}", raising=False)
        patch.setenv("ESKNN_CA_FILE", str(tmp_path / "ca.pem"))
        proxy.environment = patch
        yield proxy


def articles_at(url, **options):
    with esknn.open(url, **options) as archive:
        return archive.info()["articles"]


def on(endpoint, meddle, times=1):
    """Meddle with the first requests to an endpoint."""
    seen = count()

    def meddle_or_not(request, forward):
        is_hit = request.target.partition("?")[0].endswith(endpoint) and next(seen) < times
        return meddle(request, forward) if is_hit else forward(request)

    return meddle_or_not


def lose_reply(request, forward):
    forward(request)


class TestConnections:
    def test_certificates_are_verified(self, secure, filled):
        assert articles_at(f"{secure.url}/{filled}") == 30
        secure.environment.delenv("ESKNN_CA_FILE")
        with pytest.raises(esknn.StoreError, match=r"cannot be verified.*ESKNN_CA_FILE"):
            articles_at(f"{secure.url}/{filled}")

    def test_a_certificate_for_another_host_is_refused(self, server, secure, filled):
        with running_proxy(server, AUTHORITY.issue_cert("other.example")) as other:
            with pytest.raises(esknn.StoreError, match="cannot be verified"):
                articles_at(f"{other.url}/{filled}")
            assert other.requests == []

    def test_a_ca_file_that_is_no_certificate(self, secure, filled):
        secure.environment.setenv("ESKNN_CA_FILE", __file__)
        with pytest.raises(esknn.StoreError, match="CA_FILE"):
            articles_at(f"{secure.url}/{filled}")

    @pytest.mark.parametrize(
        ("variables", "header"),
        [
            ({"ESKNN_API_KEY": SECRET}, f"ApiKey {SECRET}"),
            ({"ESKNN_USER": "記者", "ESKNN_PASSWORD": SECRET}, basic_auth_to_header(("記者", SECRET))),
        ],
    )
    def test_credentials_come_from_the_environment(self, secure, filled, cli, variables, header):
        secure.authorization, command = header, ("info", "--archive", f"{secure.url}/{filled}")
        assert "ESKNN_API_KEY" in cli(*command).stderr
        for variable, value in variables.items():
            secure.environment.setenv(variable, value)
        accepted = cli(*command)
        secure.authorization = "another"
        refused = cli(*command)
        assert (accepted.exit_code, refused.exit_code) == (0, 1)
        assert SECRET not in accepted.output + refused.output

    def test_a_password_in_the_url_is_never_shown_or_stored(self, secure, filled, cli, tmp_path):
        secure.authorization = basic_auth_to_header(("me", f"{SECRET}@/"))
        url = f"{secure.url}/{filled}".replace("://", f"://me:{SECRET}@%2F@")
        results = [cli(command, "--archive", url) for command in ("train", "info")]
        assert [result.exit_code for result in results] == [0, 0]
        mistakes = [
            url + "x",
            url.replace("%2F", "/"),
            url.rpartition("/")[0],
            url[8:],
            url.replace("//", "/"),
        ]
        results += [cli("info", "--archive", mistake) for mistake in mistakes]
        assert all(result.exit_code == 1 for result in results[2:])
        assert not any(SECRET in result.output for result in results)
        assert not any(SECRET.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())

    def test_cloud_id(self, secure, filled):
        # The host is the second part, a dot and the first.
        encoded = base64.b64encode(f"0.0.1:{secure.server_port}$127$kibana".encode()).decode()
        secure.environment.setenv("ESKNN_CLOUD_ID", f"newsroom:{encoded}")
        assert articles_at(f"cloud://{filled}") == 30

    def test_path_prefix_and_several_nodes_of_which_one_is_down(self, server, proxy, filled):
        proxy.prefix = "/search/es"
        with running_proxy(server) as down:
            pass
        nodes = f"{down.url},{proxy.url.removeprefix('http://')}"
        assert articles_at(f"{nodes}/search/es/{filled}/") == 30
        with pytest.raises(esknn.StoreError, match="Check the port and the path"):
            articles_at(f"{proxy.url}/{filled}")

    def test_the_users_own_client(self, secure, filled, sample, tmp_path):
        secure.authorization = f"ApiKey {SECRET}"
        with Elasticsearch(secure.url, api_key=SECRET, ca_certs=tmp_path / "ca.pem") as client:
            with esknn.open(filled, client=client) as archive:
                assert archive.index(sample[:40]).added == 10
                assert next(archive.classify(sample[35].body)).neighbours[0].id == sample[35].id
            assert client.count(index=filled)["count"] == 40
            with pytest.raises(esknn.StoreError, match="no archive"):
                articles_at(f"{filled}-other", client=client)

    def test_wrong_addresses(self, secure, proxy, filled):
        for url, advice in {
            f"http://127.0.0.1:{free_port()}/news": "Is it running",
            f"{secure.url.replace('https', 'http')}/news": "start with https://",
            f"{proxy.url.replace('http', 'https')}/news": "start with http://",
            proxy.url: "no index",
            f"{proxy.url}/news?pretty": "not that of an index",
            f"{proxy.url}x/news": "port",
            f"{proxy.url.removeprefix('http://')}/news": "starts with http://",
            "cloud://news": "ESKNN_CLOUD_ID",
        }.items():
            with pytest.raises(esknn.StoreError, match=advice):
                articles_at(url)

    def test_all_but_writing_needs_only_the_read_privilege(self, proxy, filled, cli):
        proxy.is_read_only, archive = True, ("--archive", f"{proxy.url}/{filled}")
        new = SAMPLE / "new.jsonl"
        for command in (
            ["train"],
            ["classify", new],
            ["evaluate", SAMPLE / "archive.jsonl"],
            ["info"],
            ["export"],
        ):
            assert cli(*command, *archive).exit_code == 0
        assert "does not allow" in cli("index", SAMPLE / "archive.jsonl", *archive).stderr


class TestBadDays:
    def test_a_busy_server_is_waited_for(self, proxy, name, sample):
        def take_half(request, forward):
            lines = request.body.splitlines(keepends=True)
            status, body = forward(request._replace(body=b"".join(lines[:20])))
            busy = {"create": orjson.loads(refusal(429, "es_rejected_execution_exception", "queue full")[1])}
            return status, orjson.dumps(
                {"items": orjson.loads(body)["items"] + [busy] * (len(lines) // 2 - 10)}
            )

        for meddle, some in [(lambda *_: (503, b"<html>"), sample[:30]), (take_half, sample[30:60])]:
            proxy.meddle = on("_bulk", meddle, times=2)
            with esknn.open(f"{proxy.url}/{name}") as archive:
                assert archive.index(some, analyzer="bigram").added == 30
        assert articles_at(f"{proxy.url}/{name}") == 60

        proxy.meddle = on("_bulk", lambda *_: refusal(429, "circuit_breaking_exception", "too large"), 99)
        with (
            esknn.open(f"{proxy.url}/{name}") as archive,
            pytest.raises(esknn.StoreError, match="overloaded"),
        ):
            archive.index(sample)

    def test_no_failed_item_goes_unseen(self, index_url):
        with closing(Index.at(index_url)) as index:
            index.create({"mappings": {"properties": {"number": {"type": "long"}}}})
            actions = [Action.of("index", id, {"number": id}) for id in ("1", "two", "3")]
            with pytest.raises(esknn.StoreError, match=r"1 of 3 documents\. The first was two"):
                index.bulk(actions)

    def test_a_write_whose_reply_is_lost_is_no_conflict(self, proxy, name, sample):
        proxy.meddle = on("_bulk", lose_reply)
        with esknn.open(f"{proxy.url}/{name}") as archive:
            assert archive.index(sample, analyzer="bigram").added == archive.info()["articles"] == len(sample)

    def test_a_lost_page_is_noticed_and_every_cursor_released(self, proxy, filled):
        with closing(Index.at(f"{proxy.url}/{filled}")) as index:
            assert [len(page) for page in index.scan({}, 12)] == [12, 12, 6]
            with closing(index.scan({}, 12)) as pages:
                next(pages)
            proxy.meddle = on("scroll", lose_reply)
            with pytest.raises(esknn.StoreError, match="cut short by 12"):
                list(index.scan({}, 12))
        assert sum(request.method == "DELETE" for request in proxy.requests) == 3

    @pytest.mark.parametrize("endpoint", ["_search", "_msearch"])
    @pytest.mark.parametrize(
        "damage", [(b'"successful":1', b'"successful":0'), (b'"timed_out":false', b'"timed_out":true')]
    )
    def test_a_partial_answer_is_an_error(self, proxy, filled, sample, endpoint, damage):
        proxy.meddle = on(endpoint, lambda request, forward: (200, forward(request)[1].replace(*damage)))
        with (
            esknn.open(f"{proxy.url}/{filled}") as archive,
            pytest.raises(esknn.StoreError, match="Only part"),
        ):
            list(archive.classify(sample[0].body))
