"""An archive survives kills, a full disk, other processes, damage and mistakes."""

import random
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import orjson
import pytest

import esknn
from esknn.analyzers.sudachi import Extended
from esknn.cli.demo import SAMPLE
from esknn.files import load_arrays, save_arrays
from esknn.stores.embedded import database
from scripts.kills import Trial, generated, state_of

resource = pytest.importorskip("resource")

FOLDER = Path("esknn-archive")
NEW = SAMPLE / "new.jsonl"
READING = (["info"], ["export"], ["classify", NEW], ["train"], ["delete", "s001"], ["rebuild"])
INDEX = ["index", SAMPLE / "archive.jsonl"]


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    return Trial(tmp_path_factory.mktemp("trial"), count=2000, seed=0)


@pytest.fixture
def archive(sample):
    with esknn.open(FOLDER) as archive:
        archive.index(sample)
    return archive


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


@pytest.mark.parametrize(
    ("job", "kind", "at_a_write"),
    [
        ("index", signal.SIGKILL, True),
        ("index", signal.SIGINT, False),
        ("train", signal.SIGKILL, False),
        ("delete", signal.SIGKILL, True),
    ],
)
def test_a_killed_job_is_done_whole_or_not_at_all(trial, job, kind, at_a_write):
    assert trial.kill(job, kind, at_a_write=at_a_write) in ("done", "not begun")


@pytest.mark.parametrize(
    ("job", "room"), [("index", 100_000), ("index", 1_200_000), ("train", 40_000), ("delete", 40_000)]
)
def test_a_full_disk_gets_a_message_and_changes_nothing(trial, job, room):
    expected = trial.expect(job)
    process = trial.start(job, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    said = process.communicate()[1]
    assert process.returncode == 1
    assert said.splitlines()[-1].startswith("Error: "), said
    assert str(trial.archive) in said
    assert state_of(trial.archive) == expected.before
    trial.check(job, said)


def test_an_interrupted_import_is_finished_by_running_it_again_in_any_store(location, sample):
    articles = generated(5000, random.Random(0))

    def interrupted():
        yield from articles[:4500]
        raise KeyboardInterrupt

    with esknn.open(location) as archive:
        archive.index(sample, analyzer="bigram")
        with pytest.raises(KeyboardInterrupt):
            archive.index(interrupted())
        assert {article.id for article in archive.export()} >= {article.id for article in sample}
        archive.index(articles)
        assert {each.id: each for each in archive.export()} == {each.id: each for each in sample + articles}


def test_readers_work_while_another_process_writes_and_a_second_writer_waits(archive, cli, monkeypatch):
    before = state_of(FOLDER)
    articles = generated(6000, random.Random(0))
    command = [sys.executable, "-m", "esknn", "index", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as writer, ThreadPoolExecutor() as pool:
        # The pipe takes this only as fast as it is indexed, so the writer is then well into its work.
        writer.stdin.writelines(orjson.dumps(article.to_record()) + b"\n" for article in articles)
        writer.stdin.flush()
        assert state_of(FOLDER) == before
        assert cli("train", "--method", "knn").exit_code == 0

        with monkeypatch.context() as impatient:
            impatient.setattr(database, "_LOCK_TIMEOUT_SECONDS", 0.05)
            assert "Another process is writing to" in cli("delete", "s001").stderr

        waiting = pool.submit(archive.index, [replace(articles[0], id="late")])
        writer.stdin.close()
        assert waiting.result().added == 1
    assert writer.returncode == 0
    assert archive.info()["articles"] == len(before.articles) + len(articles) + 1


def test_writers_that_create_one_archive_at_once_all_succeed(sample):
    def index(articles):
        with esknn.open(FOLDER) as archive:
            return archive.index(articles).added

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(index, [sample[:80], sample[40:], sample[::2], sample[1::2]])) == len(sample)


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 0xFF
    path.write_bytes(data)


DAMAGES = {
    "missing": Path.unlink,
    "empty": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-100]),
    "one byte": flip_a_byte,
}


@pytest.mark.parametrize("kind", ["articles", "postings"])
@pytest.mark.parametrize("damage", DAMAGES)
def test_damaged_search_files_are_rebuilt(archive, cli, kind, damage):
    expected = cli("classify", NEW).stdout
    DAMAGES[damage](next(FOLDER.glob(f"segments/*.{kind}")))
    repairing = cli("classify", NEW)
    assert (repairing.exit_code, repairing.stdout) == (0, expected)
    assert "Rebuilding" in repairing.stderr
    assert "Rebuilding" not in cli("classify", NEW).stderr


@pytest.mark.parametrize("damage", ["empty", "cut short", "one byte"])
def test_a_damaged_model_gets_a_message_and_training_mends_it(archive, cli, damage):
    path = archive.train("knn")["knn"].path
    DAMAGES[damage](path)
    refused = cli("classify", NEW)
    assert refused.exit_code == 1
    assert "knn.model is damaged" in refused.stderr
    assert "esknn train" in refused.stderr
    assert cli("info").exit_code == 0
    assert cli("train", "--method", "knn").exit_code == cli("classify", NEW).exit_code == 0


def test_a_damaged_database_gets_a_message(archive, cli):
    (FOLDER / "articles.sqlite").write_bytes(b"not a database" * 1000)
    before = files_in(FOLDER)
    for command in (*READING, INDEX):
        assert "esknn-archive cannot be used" in cli(*command).stderr
    assert files_in(FOLDER) == before


def test_an_archive_of_a_newer_format_is_refused_and_left_alone(archive, cli):
    with closing(sqlite3.connect(FOLDER / "articles.sqlite")) as connection, connection:
        connection.execute("UPDATE settings SET value = '2' WHERE name = 'format'")
    before = files_in(FOLDER)
    for command in (*READING, INDEX):
        assert "has format 2, and this esknn reads format 1. Upgrade esknn" in cli(*command).stderr
    assert files_in(FOLDER) == before


def test_a_model_of_a_newer_format_is_refused(archive, cli):
    path = archive.train("knn")["knn"].path
    header, arrays = load_arrays(path)
    save_arrays(path, header | {"format": 2}, arrays)
    assert "Upgrade esknn" in cli("classify", NEW).stderr


def test_a_changed_dictionary_is_noticed_and_one_command_mends_it(archive, cli, monkeypatch):
    archive.train("knn")
    expected = cli("classify", NEW).stdout
    monkeypatch.setattr(Extended, "dictionary_version", lambda self: "20990101")
    for command in (["classify", NEW], INDEX):
        refused = cli(*command)
        assert refused.exit_code == 1
        assert "20990101" in refused.stderr
        assert "esknn rebuild" in refused.stderr
    assert cli("export").exit_code == 0
    assert cli("rebuild").exit_code == 0
    assert cli("classify", NEW).stdout == expected


@pytest.mark.parametrize("name", ["notes.txt", "segments/notes.txt", "models/knn.model", "articles.sqlite"])
def test_a_folder_of_other_things_is_left_alone(cli, name):
    (FOLDER / name).parent.mkdir(parents=True)
    with closing(sqlite3.connect(FOLDER / name)) as connection:
        connection.execute("CREATE TABLE settings (mine)")
    before = files_in(FOLDER)
    assert [cli(*command).exit_code for command in (*READING, INDEX)] == [1] * (len(READING) + 1)
    assert files_in(FOLDER) == before


def test_a_file_is_no_archive(cli):
    Path("news.csv").write_text("mine")
    assert "Choose a new or an empty folder" in cli(*INDEX, "--archive", "news.csv").stderr
    assert Path("news.csv").read_text() == "mine"


@pytest.mark.parametrize("command", [*READING, ["evaluate", NEW]])
def test_a_mistyped_archive_is_an_error_and_not_a_new_one(cli, command):
    result = cli(*command, "--archive", "nwes")
    assert result.exit_code == 1
    assert "There is no archive in nwes" in result.stderr
    assert not Path("nwes").exists()
