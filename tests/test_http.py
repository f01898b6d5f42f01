"""The HTTP API, and who may use it."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from urllib.parse import quote

import httpx
import jsonschema
import pytest
from fastapi.testclient import TestClient

import esknn
from esknn.web import Access, create_app
from esknn.web.guard import MAX_REQUEST_BYTES
from scripts.browser import serving

TOKEN = "0123456789abcdef"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
CURLING = {"id": "a/b ?#%あ", "body": "カーリングの体験教室でストーンを投げた。", "categories": ["余暇"]}


@pytest.fixture
def archive(tmp_path, sample):
    with esknn.open(tmp_path / "news") as archive:
        archive.index(sample)
        yield archive


def client_of(archive, queue=(), **access):
    """Runs in this process, and holds every answer to the OpenAPI description."""
    app = create_app(archive, queue, Access(**access))
    client = TestClient(app, "http://localhost:8000")
    description = app.openapi()

    def check(response):
        request = response.request
        for path, operations in description["paths"].items():
            prefix, templated, _ = path.partition("{")
            is_match = request.url.path.startswith(prefix) if templated else request.url.path == path
            if is_match and response.status_code != 204 and response.read():
                declared = operations[request.method.lower()]["responses"][str(response.status_code)]
                schema = declared["content"]["application/json"]["schema"]
                jsonschema.validate(response.json(), schema | {"components": description["components"]})

    client.event_hooks = {"response": [check]}
    return client


def test_classify_answers_as_the_library_does(archive, new_articles):
    client = client_of(archive)
    records = [article.to_record() for article in new_articles[:3]]
    expected = json.loads(
        json.dumps([one.to_record() for one in archive.classify(new_articles[:3], k=3, top=2)])
    )
    assert client.post("/api/classify?k=3&top=2", json=records).json() == expected
    assert client.post("/api/classify?k=3&top=2", json=records[0]).json() == expected[0]
    assert client.post("/api/classify", json=[]).json() == []
    assert client.post("/api/classify", json={"body": "zzz"}).json()["status"] == "abstain"


def test_confirm_get_and_undo(location, sample):
    with esknn.open(location) as archive:
        archive.index(sample[:20])
        client, path = client_of(archive), f"/api/articles/{quote(CURLING['id'], safe='')}"
        stored = client.post("/api/confirm", json=CURLING).json()
        assert client.get(path).json() == stored
        assert client.post("/api/articles", json=["none", stored["id"]]).json() == [stored]
        assert client.get("/api/archive").json()["categories"]["余暇"] == 1
        compared = client.post(
            "/api/compare", json={"article": {"body": "体験の話を投げた"}, "neighbour": stored["id"]}
        )
        assert compared.json() == {"words": ["体験"]}

        conflict = client.post("/api/confirm", json=CURLING | {"categories": ["運動"]})
        assert (conflict.status_code, conflict.json()["current"]) == (409, stored)
        assert client.post("/api/undo", json=stored).json() == {"article": None}
        assert client.get(path).status_code == 404


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        ("classify", "{", "must be JSON"),
        ("classify", '{"body": "記事"}'.encode("cp932"), "must be JSON"),
        ("classify", '[{"body": "x"}, {"title": {}}]', "1.title"),
        ("classify", '{"body": "x", "date": "yesterday"}', "yesterday"),
        ("classify", '{"body": "\\ud83d"}', "surrogate"),
        ("classify", '{"text": "記事"}', "title or a body"),
        ("classify?top=0", '{"body": "x"}', "top must be at least 1"),
        ("classify?k=many", '{"body": "x"}', "k: "),
        ("classify?method=me", '{"body": "x"}', "esknn train --method me"),
        ("confirm", '{"body": "x"}', "categories"),
        ("confirm", '{"body": "x", "categories": []}', "at least one category"),
        ("undo", '{"id": "x"}', "version"),
    ],
)
def test_a_bad_request_is_explained(archive, path, content, message):
    response = client_of(archive).post(
        f"/api/{path}", content=content, headers={"Content-Type": "application/json"}
    )
    assert response.status_code == 422
    assert message in response.json()["error"]


def test_an_oversized_request_is_refused(archive):
    client, large = client_of(archive), b" " * (MAX_REQUEST_BYTES + 1)
    for request in ({"content": large}, {"content": iter([large])}, {"json": [{"body": "x"}] * 1001}):
        response = client.post("/api/classify", **request)
        assert (response.status_code, "at most" in response.json()["error"]) == (413, True)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example:8000"},
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"X-Forwarded-For": "192.0.2.1"},
    ],
)
def test_other_sites_and_unannounced_proxies_are_refused(archive, headers):
    assert client_of(archive).post("/api/confirm", json=CURLING, headers=headers).status_code == 403
    assert archive.get(CURLING["id"]) == {}


@pytest.mark.parametrize("access", [{"host": "0.0.0.0"}, {"host": "::"}, {"allowed_hosts": ["news.example"]}])
def test_beyond_loopback_a_token_is_required(archive, access):
    with pytest.raises(esknn.EsknnError, match="ESKNN_TOKEN"):
        Access(**access)
    client = client_of(archive, token=TOKEN, **access)
    statuses = [
        client.get("/api/archive", headers=headers).status_code
        for headers in ({}, {"Authorization": "Bearer wrong"}, BEARER, BEARER | {"Host": "other.example"})
    ]
    assert statuses == [401, 401, 200, 403]
    assert client.get("/api/health").json() == {"status": "ok"}


@pytest.mark.parametrize("host", ["news.example", "127.0.0.1:8000"])
def test_a_proxy_may_keep_or_rewrite_the_host(archive, host):
    client = client_of(archive, token=TOKEN, allowed_hosts=["News.example"])
    headers = BEARER | {"Host": host, "Origin": "https://news.example", "X-Forwarded-For": "192.0.2.1"}
    assert client.post("/api/confirm", json=CURLING, headers=headers).status_code == 200


def test_the_queue_is_ordered_by_doubt_and_keeps_clear_of_unrelated_ids(archive, sample, new_articles):
    clashing = replace(new_articles[0], id=sample[0].id, suggested="review")
    client = client_of(archive, [clashing, new_articles[1], esknn.Article(body="zzz")])
    queued = client.get("/api/queue/0").json()
    assert (queued["stored"], queued["article"]["categories"]) == (None, [])
    assert client.post("/api/confirm", json=queued["article"] | {"categories": ["政治"]}).status_code == 200
    entries = client.get("/api/queue?order=unsure").json()
    assert [(entry["position"], entry["confirmed"]) for entry in entries] == [
        (2, False),
        (1, False),
        (0, True),
    ]
    assert archive.get(sample[0].id)[sample[0].id].article == sample[0]


def test_health_fails_while_the_model_is_damaged(archive):
    client = client_of(archive)
    archive.train("knn")["knn"].path.write_bytes(b"")
    assert client.get("/api/health").status_code == 503
    assert "knn.model is damaged" in client.post("/api/classify", json=CURLING).json()["error"]


def test_a_port_in_use_is_explained(archive, cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", "--archive", archive.store.location, "--port", taken.getsockname()[1])
    assert (result.exit_code, "Try another --port" in result.stderr) == (1, True)


def test_clients_meet_no_error_and_lose_no_decision_while_the_model_is_retrained(archive, new_articles):
    def review(number):
        methods, ids = [], []
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
            while methods.count("blend") < 2 or not training.done():
                ids.append(f"{number}-{len(ids)}")
                record = new_articles[number].to_record() | {"id": ids[-1]}
                methods.append(client.post("/api/classify", json=record).raise_for_status().json()["method"])
                client.post("/api/confirm", json=record).raise_for_status()
                if training.done():
                    training.result()
        return ids

    with serving(archive.store.location) as url, ThreadPoolExecutor(9) as pool:
        training = pool.submit(lambda: [archive.train() for _ in range(2)])
        ids = [id for ids in pool.map(review, range(8)) for id in ids]
    assert len(archive.get(ids)) == len(ids)
