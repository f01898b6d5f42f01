"""Fixtures that tests of every part share."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

import esknn
from esknn.cli import main
from esknn.cli.demo import SAMPLE
from esknn.stores.elastic.index import Index
from scripts import opensearch
from scripts.browser import chromium

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--opensearch",
        choices=list(opensearch.VERSIONS),
        default=opensearch.DEFAULT_VERSION,
        help="The version of OpenSearch to start, unless ESKNN_TEST_URL names a server.",
    )


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    """Keep every test away from the user's archive, settings and models."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ESKNN_ARCHIVE", raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora."""
    if "ESKNN_DATA" not in os.environ:
        pytest.skip("ESKNN_DATA names no folder of corpora")
    return Path(os.environ["ESKNN_DATA"])


@pytest.fixture
def sample():
    return list(esknn.read(SAMPLE / "archive.jsonl"))


@pytest.fixture
def new_articles():
    return list(esknn.read(SAMPLE / "new.jsonl"))


@pytest.fixture(scope="session")
def server(request):
    """The URL of a real search engine."""
    if url := os.environ.get("ESKNN_TEST_URL"):
        yield url.rstrip("/")
    else:
        with opensearch.cluster(version=request.config.getoption("--opensearch")) as [node]:
            yield node.url


@pytest.fixture
def index_url(server):
    """The URL of an index that does not exist yet. All whose names start with its name are removed after."""
    url = f"{server}/esknn-test-{secrets.token_hex(6)}"
    yield url
    remove_indices(url)


def remove_indices(url):
    pattern = Index.at(f"{url}*")
    # By name, because Elasticsearch does not delete by wildcard.
    for name in pattern.request("GET", "_alias", expand_wildcards="all"):
        with suppress(esknn.StoreError):
            Index(pattern.connection, name).request("DELETE")
    pattern.close()


@pytest.fixture(params=["embedded", "elasticsearch"])
def location(request, tmp_path):
    """Where an archive may be created, once for each store."""
    return str(tmp_path / "archive") if request.param == "embedded" else request.getfixturevalue("index_url")


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def cli():
    """Runs a command. An error that would reach the user as a traceback fails the test."""

    def run(*arguments, input=None):
        return CliRunner().invoke(main, list(map(str, arguments)), input=input, catch_exceptions=False)

    return run
