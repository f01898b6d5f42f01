"""Genre through the commands and the library: evidence, abstention and adaptation."""

import json
import random
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import esknn
from tests import genre_texts

GENRE_METHODS = ["genre", "genre-regression"]
STREAM = genre_texts.articles(45, seed=1)

each_method = pytest.mark.parametrize("method", GENRE_METHODS)


@pytest.fixture
def archive():
    with esknn.open() as opened:
        opened.index(genre_texts.articles(45), analyzer="pos")
        opened.train(GENRE_METHODS)
        yield opened


def records(archive, articles, method, **options):
    return [each.to_record() for each in archive.classify(articles, method=method, **options)]


def lines(articles):
    return "".join(f"{json.dumps(article.to_record())}\n" for article in articles)


def files(archive):
    return {path.name: path.read_bytes() for path in archive.store.models_folder().iterdir()}


def test_genre_is_the_default_on_either_store(location, cli, archive):
    commands = [["index", "-", "--analyzer", "pos"], ["train"], ["classify", "-"]]
    for command, articles in zip(commands, (genre_texts.articles(45), [], STREAM), strict=True):
        result = cli(*command, "--archive", location, input=lines(articles))
    assert list(map(json.loads, result.stdout.splitlines())) == records(archive, STREAM, "genre")


@each_method
def test_the_evidence_is_shares_beside_the_usual_ones(archive, method):
    [record] = records(archive, STREAM[2:3], method)
    shares = record["evidence"]["shares"]
    assert (record["categories"], record["neighbours"]) == (["manual"], [])
    assert [share["name"] for share in shares[:4]] == ["noun", "verb", "modifier", "connective"]
    assert sum(share["share"] for share in shares[:4]) == pytest.approx(1, abs=1e-3)
    assert all(abs(share["share"] - share["usual"]) < 0.05 for share in shares)
    assert len(shares) == (9 if method == "genre" else 4)


@each_method
@pytest.mark.parametrize(
    ("text", "reason"),
    [("今日は晴れでした。", "too short"), ("the cat sat on the mat " * 40, "not Japanese")],
)
def test_what_cannot_be_judged_abstains_and_teaches_nothing(archive, method, text, reason):
    [record] = records(archive, text, method, adapt=True)
    assert (record["status"], record["categories"]) == ("abstain", [])
    assert reason in record["reason"]
    assert "adapted" not in archive.info()["models"][method]


@each_method
def test_adapting_gives_the_same_at_any_batch_size_and_across_restarts(archive, method):
    shutil.copytree(archive.store.location, "copy")
    whole = records(archive, STREAM, method, adapt=True)
    in_parts = []
    for start, size in ((0, 1), (15, 4), (30, 1024)):
        with esknn.open("copy") as restarted:
            restarted.store.queries_per_batch = size
            in_parts += records(restarted, STREAM[start : start + 15], method, adapt=True)
    assert in_parts == whole != records(archive, STREAM, method)


@each_method
def test_only_adapt_sees_the_adapted_state_and_train_starts_afresh(archive, method):
    frozen = records(archive, STREAM, method)
    first = records(archive, STREAM, method, adapt=True)
    assert archive.info()["models"][method]["adapted"]["articles"] == len(STREAM)
    assert records(archive, STREAM, method) == frozen
    assert records(archive, STREAM, method, adapt=True) != first
    archive.train(method)
    assert "adapted" not in archive.info()["models"][method]
    assert records(archive, STREAM, method, adapt=True) == first


@each_method
def test_evaluate_adapts_as_classify_would_and_alters_nothing(archive, method):
    frozen = records(archive, STREAM, method)
    records(archive, STREAM, method, adapt=True)
    before = files(archive)
    scores = archive.evaluate(STREAM, method, adapt=True).methods[method]
    assert scores.settings == archive.info()["models"][method]["adapted"]["settings"]
    assert scores.settings != archive.evaluate(STREAM, method).methods[method].settings
    assert files(archive) == before
    assert records(archive, STREAM, method) == frozen


def test_genre_follows_a_drift(archive):
    chance, genres = random.Random(0), list(genre_texts.PATTERNS)
    drifting = [
        esknn.Article(
            n, "", genre_texts.text(genres[n % 3], chance, 30, genres[(n + 1) % 3], n / 1000), genres[n % 3]
        )
        for n in range(450)
    ]
    frozen, adapting = (archive.evaluate(drifting, "genre", adapt=adapt) for adapt in (False, True))
    assert adapting.methods["genre"].macro_f1 > frozen.methods["genre"].macro_f1 + 1


def test_a_renamed_genre_goes_on_adapting(archive):
    records(archive, STREAM, "genre", adapt=True)
    archive.rename_category("talk", "speech")
    [record] = records(archive, STREAM[:1], "genre", adapt=True)
    assert (record["categories"], record["neighbours"]) == (["speech"], [])
    assert archive.info()["models"]["genre"]["adapted"]["articles"] == len(STREAM) + 1


def test_a_damaged_state_is_reported(archive, cli):
    (archive.store.models_folder() / "genre.adapted").write_bytes(b"half")
    result = cli("classify", "-", "--adapt", input=lines(STREAM))
    assert result.exit_code == 1
    assert "genre.adapted is damaged" in result.stderr


def test_standard_input_is_answered_at_once_and_a_kill_loses_nothing(archive):
    command = [sys.executable, "-m", "esknn", "classify", "-", "--adapt"]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with process, ThreadPoolExecutor(1) as pool:
        try:
            for article in STREAM[:3]:
                process.stdin.write(lines([article]).encode())
                process.stdin.flush()
                assert json.loads(pool.submit(process.stdout.readline).result(60))["id"] == article.id
        finally:
            process.kill()
    assert archive.info()["models"]["genre"]["adapted"]["articles"] == 3


def test_info_shows_the_coefficients_before_and_after(archive, cli):
    records(archive, STREAM, "genre-regression", adapt=True)
    shown = cli("info", "--format", "table").stdout
    assert "genre-regression, after adapting to 45 articles" in shown
    assert len(re.findall(r"^ +w_[vac][01]( +-?\d\.\d{3}){3}$", shown, re.MULTILINE)) == 12


def test_a_genre_with_too_few_articles_is_reported_and_left_out(cli):
    few = [*genre_texts.articles(9, genres=["talk"]), *genre_texts.articles(2, 1, ["story"])]
    cli(
        "index",
        "-",
        "--analyzer",
        "pos",
        input=lines([*few, esknn.Article(body="短い。", categories="talk")]),
    )
    result = cli("train", "--method", "genre-regression")
    assert result.exit_code == 0
    assert "leaves out story" in result.stderr
    assert "too short to judge" in result.stderr


def test_topics_and_genres_do_not_mix(cli, sample):
    cli("index", "-", input=lines(sample))
    assert "--analyzer pos" in cli("train", "--method", "genre").stderr
    assert "cannot adapt" in cli("classify", "--text", "選挙", "--adapt").stderr


@pytest.mark.parametrize(("segment", "least"), [(2000, 96), (500, 93)])
def test_accuracy_on_real_documents(data, segment, least):
    with esknn.open() as archive:
        archive.index(esknn.read(data / "genre/train.jsonl.gz"), analyzer="pos", segment=segment)
        archive.train()
        assert archive.evaluate(esknn.read(data / "genre/test.jsonl.gz")).methods["genre"].macro_f1 >= least
