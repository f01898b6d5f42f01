"""The commands' contract: what goes to which stream, and how mistakes end."""

import gzip
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import esknn
from esknn.cli import main
from esknn.cli.demo import SAMPLE

NEW = SAMPLE / "new.jsonl"


@pytest.fixture
def indexed(cli):
    assert cli("index", SAMPLE / "archive.jsonl").stderr.endswith("Added 140, updated 0, skipped 0.\n")


def records(result):
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_the_demo_runs_the_whole_job_and_leaves_nothing(cli):
    result = cli("demo")
    assert result.exit_code == 0
    assert all(word in result.stdout for word in ("shared words", "blend", "R-precision"))
    assert not list(Path().iterdir())


def test_classify_writes_one_line_for_each_article_in_order(cli, indexed, new_articles):
    result = cli("classify", NEW, "--top", 3, "--neighbours", 2)
    assert "Using knn with k = 19" in result.stderr
    lines = records(result)
    assert [line["id"] for line in lines] == [article.id for article in new_articles]
    for line, article in zip(lines, new_articles, strict=True):
        assert (line["method"], line["status"], len(line["ranking"])) == ("knn", "review", 3)
        assert line["categories"][0] == line["ranking"][0]["category"]
        assert [list(one) for one in line["neighbours"]] == [
            ["id", "title", "categories", "score", "terms"]
        ] * 2
        assert all(term in article.text.lower() for term in line["neighbours"][0]["terms"])


def test_blend_is_the_default_once_it_is_trained(cli, indexed):
    assert cli("train").exit_code == 0
    result = cli("classify", "--text", "台風で川が氾濫した")
    assert records(result)[0]["method"] == "blend"
    assert "blend.model" in result.stderr


def test_info_counts_the_changes_since_training(cli, indexed, sample):
    cli("train", "--method", "nb")
    cli("index", NEW)
    cli("delete", sample[0].id)
    facts = json.loads(cli("info", "--format", "json").stdout)
    assert (facts["articles"], facts["models"]["nb"]["changed_since"]) == (159, 21)
    assert "21 changed since" in cli("info", "--format", "table").stdout


def test_deleting_an_unknown_id_is_an_error_that_names_it(cli, indexed, sample):
    result = cli("delete", sample[0].id, "nothing")
    assert (result.exit_code, "nothing" in result.stderr) == (1, True)
    assert len(records(cli("export"))) == 139


def test_an_output_file_is_written_whole_or_not_at_all(cli, indexed):
    Path("out.jsonl").write_text("earlier")
    Path("bad.jsonl").write_bytes(NEW.read_bytes() + b"{broken\n")
    assert cli("classify", "bad.jsonl", "-o", "out.jsonl").exit_code == 1
    assert Path("out.jsonl").read_text() == "earlier"
    assert not list(Path().glob(".*"))


def test_a_file_named_csv_gets_csv(cli, indexed, new_articles):
    cli("classify", NEW, "-o", "out.CSV")
    assert Path("out.CSV").read_bytes().startswith(b"\xef\xbb\xbfid,")
    assert len(list(esknn.read("out.CSV"))) == len(new_articles)


@pytest.mark.parametrize(
    "arguments",
    [
        ("classify",),
        ("classify", NEW, "--text", "x"),
        ("classify", NEW, "-k", 0),
        ("classify", NEW, "--top", 0),
        ("classify", NEW, "--neighbours", -1),
        ("classify", NEW, "--precision", 95),
        ("classify", NEW, "--precision", 0.9),
        ("classify", NEW, "--method", "me"),
        ("classify", NEW, "-o", "no/such/folder.jsonl"),
        ("classify", NEW, "-o", "today.xlsx"),
        ("classify", NEW, "--top", 10**20),
        ("classify", "missing.jsonl"),
        ("index", NEW, "--analyzer", "bigram"),
        ("index", NEW, "--archive", "other", "--analyzer", "mecab"),
    ],
    ids=lambda arguments: " ".join(Path(str(argument)).name for argument in arguments),
)
def test_a_mistake_ends_in_a_message(cli, indexed, arguments):
    result = cli(*arguments)
    assert (result.exit_code > 0, result.stdout) == (True, "")
    assert "Error: " in result.stderr
    assert [path.name for path in Path().iterdir()] == ["esknn-archive"]


def test_a_pipe_is_answered_line_by_line_and_ctrl_c_ends_it_quietly(indexed, new_articles):
    command = [sys.executable, "-m", "esknn", "classify", "-"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    # A test runner in the background ignores Ctrl-C, and its children would inherit that.
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **pipes
    ) as process:
        for article in new_articles[:3]:
            process.stdin.write(json.dumps(article.to_record()).encode() + b"\n")
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["id"] == article.id
        process.send_signal(signal.SIGINT)
        assert process.wait() == 1
        assert process.stderr.read().endswith(b"Aborted!\n")


@pytest.mark.parametrize("command", ["", *main.commands])
def test_help_loads_nothing_heavy(command):
    run = [sys.executable, "-X", "importtime", "-m", "esknn", *command.split(), "--help"]
    imported = subprocess.run(run, check=True, capture_output=True, text=True).stderr
    assert not {"numpy", "numba", "rich", "elasticsearch"} & set(imported.split())


def test_a_file_named_gz_is_gzipped(cli, indexed, sample):
    cli("export", "-o", "backup.jsonl.gz")
    assert len(gzip.decompress(Path("backup.jsonl.gz").read_bytes()).splitlines()) == len(sample)
    assert "20 to review" in cli("classify", NEW, "-o", "out.csv.gz").stderr
    assert gzip.decompress(Path("out.csv.gz").read_bytes()).startswith(b"\xef\xbb\xbfid,")


def test_training_leaves_another_archives_model_alone(cli):
    for name in ("one", "other"):
        cli("index", NEW, "--archive", name)
    train = ("train", "--method", "nb", "--models", "shared", "--archive")
    assert cli(*train, "one").exit_code == 0
    assert "another archive" in cli(*train, "other").stderr
    shutil.rmtree("one")
    cli("index", NEW, "--archive", "one")
    assert cli(*train, "one").exit_code == 0


def test_settings_for_an_index_do_not_apply_to_a_folder_that_is_typed(cli):
    Path("esknn.toml").write_text('archive = "http://localhost:9200/kiji"\nfilter = "NOT embargo:true"')
    assert cli("index", NEW, "--archive", "copy").exit_code == 0
    assert "is a folder" in cli("info", "--archive", "copy", "--filter", "a:b").stderr
