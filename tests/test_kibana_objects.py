"""The saved objects, and how they are installed."""

import email
import json
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import trustme

from esknn.kibana import saved_objects, to_ndjson
from esknn.kibana.documents import results_index

CONFIG = Path(__file__).parent.parent / "es_config"
FLAVOURS = ["kibana", "opensearch"]


def search_source(saved):
    return json.loads(saved["attributes"]["kibanaSavedObjectMeta"]["searchSourceJSON"])


@pytest.mark.parametrize("flavour", FLAVOURS)
def test_es_config_holds_what_the_command_writes(cli, flavour):
    kept = CONFIG / f"dashboard-{flavour}.ndjson"
    assert cli("kibana", "--flavour", flavour).stdout_bytes == kept.read_bytes(), (
        f"Run: esknn kibana --flavour {flavour} -o es_config/{kept.name}"
    )


def test_es_config_holds_the_results_index():
    assert json.loads((CONFIG / "results-index.json").read_bytes()) == results_index()


@pytest.mark.parametrize("flavour", FLAVOURS)
def test_every_reference_is_used_and_resolves(cli, flavour):
    written = cli(
        "kibana", "--flavour", flavour, "--archive", "http://localhost:19/記事", "--results", "ours"
    )
    objects = [json.loads(line) for line in written.stdout.splitlines()]
    keys = {(saved["type"], saved["id"]) for saved in objects}
    assert len(keys) == len(objects)
    assert [view["attributes"]["title"] for view in objects[:2]] == ["ours", "記事"]
    for saved in objects[2:]:
        references = {entry["name"]: (entry["type"], entry["id"]) for entry in saved["references"]}
        assert set(references.values()) <= keys
        if saved["type"] == "dashboard":
            name = "{panelIndex}:{panelRefName}" if flavour == "kibana" else "{panelRefName}"
            panels = json.loads(saved["attributes"]["panelsJSON"])
            used = {name.format(**panel): panel["type"] for panel in panels}
        else:
            used = {search_source(saved)["indexRefName"]: "index-pattern"}
        assert used == {name: type for name, (type, _) in references.items()}


def test_panels_fill_the_grid_without_overlap():
    places = [panel["gridData"] for panel in json.loads(saved_objects()[-1]["attributes"]["panelsJSON"])]
    cells = [(p["x"] + x, p["y"] + y) for p in places for x in range(p["w"]) for y in range(p["h"])]
    assert sorted(cells) == [(x, y) for x in range(48) for y in range(len(cells) // 48)]


def test_each_flavour_has_only_its_own_version_stamps():
    for saved in saved_objects(flavour="kibana"):
        assert {key for key in saved if "Version" in key} == {"coreMigrationVersion", "typeMigrationVersion"}
    for saved in saved_objects(flavour="opensearch"):
        assert {key for key in saved if "Version" in key} == {"migrationVersion"}
        assert saved["migrationVersion"][saved["type"]].startswith("7.")


@contextmanager
def listening(status=200, reply=None, authority=None):
    """Notes what is sent to it. It stands in for Kibana's HTTP layer alone, and checks no object."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append((self.path, self.headers, self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(status)
            self.send_header("location", "/login")
            self.end_headers()
            self.wfile.write(json.dumps(reply or {"success": True}).encode() if reply != "" else b"<html>")

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        if authority:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            authority.issue_cert("127.0.0.1").configure_cert(context)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http{'s' if authority else ''}://127.0.0.1:{server.server_port}", requests
        server.shutdown()


@pytest.mark.parametrize(("flavour", "guard"), [("kibana", "kbn-xsrf"), ("opensearch", "osd-xsrf")])
def test_install_uploads_the_file_as_the_import_api_wants_it(cli, monkeypatch, flavour, guard):
    monkeypatch.setenv("ESKNN_API_KEY", "general")
    monkeypatch.setenv("ESKNN_KIBANA_API_KEY", "special")
    with listening() as (url, requests):
        result = cli("kibana", "--flavour", flavour, "--url", f"{url}/s/news/app/home#/")
    [(path, headers, body)] = requests
    assert path == "/s/news/api/saved_objects/_import?overwrite=true"
    assert (headers[guard], headers["authorization"]) == ("true", "ApiKey special")
    form = email.message_from_bytes(f"content-type: {headers['content-type']}\n\n".encode() + body)
    [part] = form.get_payload()
    assert part.get_param("name", header="content-disposition") == "file"
    assert part.get_filename().endswith(".ndjson")
    assert part.get_payload(decode=True) == to_ndjson(saved_objects(flavour=flavour))
    assert f"{url}/s/news/app/dashboards#/view/{saved_objects()[-1]['id']}" in result.stderr
    assert (result.exit_code, result.stdout) == (0, "")


@pytest.mark.parametrize(
    ("status", "reply", "message"),
    [
        (200, {"success": False, "errors": [{"id": "x", "error": {"type": "conflict"}}]}, "x (conflict)"),
        (400, {"message": "Request must contain a osd-xsrf header."}, "--flavour opensearch"),
        (401, {"message": "Unauthorized"}, "ESKNN_KIBANA_API_KEY"),
        (403, {"message": "Unable to bulk_create dashboard"}, "Unable to bulk_create"),
        (302, "", "does not answer as Kibana does"),
        (200, "", "does not answer as Kibana does"),
    ],
)
def test_a_failed_install_says_why_and_shows_no_password(cli, status, reply, message):
    with listening(status, reply) as (url, requests):
        result = cli("kibana", "--url", url.replace("//", "//me:hunter2@"))
    assert result.exit_code == 1
    assert message in result.stderr
    assert "hunter2" not in result.output
    assert [headers["authorization"] for _, headers, _ in requests] == ["Basic bWU6aHVudGVyMg=="]


def test_install_verifies_the_certificate(cli, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path("ca.pem")
    with listening(authority=authority) as (url, requests):
        assert "CA_FILE" in cli("kibana", "--url", url).stderr
        assert not requests
        monkeypatch.setenv("ESKNN_CA_FILE", "ca.pem")
        assert cli("kibana", "--url", url).exit_code == 0


@pytest.mark.parametrize("url", ["localhost:5601", "http://", "http://me:hun/ter2@localhost", "http://[x"])
def test_an_address_that_is_none_is_refused(cli, url):
    result = cli("kibana", "--url", url)
    assert "must be like http://localhost:5601" in result.stderr
    assert "ter2" not in result.output
