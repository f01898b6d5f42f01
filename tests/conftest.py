"""Fixtures that tests of every part share."""

import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

import esknn
from esknn.cli import main
from esknn.cli.demo import SAMPLE

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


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


@pytest.fixture(params=["embedded"])
def location(request, tmp_path):
    """Where an archive may be created, once for each store."""
    return str(tmp_path / "archive")


@pytest.fixture
def cli():
    """Runs a command. An error that would reach the user as a traceback fails the test."""

    def run(*arguments, input=None):
        return CliRunner().invoke(main, list(map(str, arguments)), input=input, catch_exceptions=False)

    return run
