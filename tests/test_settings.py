"""Defaults from esknn.toml."""

import json
from pathlib import Path

import pytest

import esknn

TEXT = "台風の接近で大雨となり、川が氾濫した。"


@pytest.fixture(autouse=True)
def _archive(sample, monkeypatch):
    monkeypatch.delenv("ESKNN_SETTINGS", raising=False)
    with esknn.open("news") as archive:
        archive.index(sample, analyzer="bigram")


def write(text, path="esknn.toml", encoding="utf-8"):
    Path(path).write_text(text, encoding)


def classified(cli, *arguments):
    result = cli("classify", "--text", TEXT, *arguments)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_a_commands_table_beats_the_top_and_the_command_line_beats_both(cli):
    write('archive = "news"\ntop = 1\nneighbours = 1\n[classify]\nneighbours = 2\n')
    suggestion = classified(cli)
    assert (len(suggestion["ranking"]), len(suggestion["neighbours"])) == (1, 2)
    assert len(classified(cli, "--neighbours", 3)["neighbours"]) == 3
    assert "esknn.toml" in cli("info").stderr


def test_the_environment_beats_the_file(cli, monkeypatch):
    write('archive = "elsewhere"')
    monkeypatch.setenv("ESKNN_ARCHIVE", "news")
    assert classified(cli)["categories"]


@pytest.mark.parametrize(
    "fields", ['fields = "body=本文"', 'fields = {body = "本文"}', '[classify.fields]\nbody = "本文"']
)
def test_field_names_as_text_or_table_in_a_file_from_windows(cli, fields):
    write(f'archive = "news"\nskip_invalid = true\n{fields}\n'.replace("\n", "\r\n"), encoding="utf-8-sig")
    write(json.dumps({"本文": TEXT}), "today.jsonl")
    assert json.loads(cli("classify", "today.jsonl").stdout)["body"] == TEXT


@pytest.mark.parametrize("methods", ['"knn"', '["knn"]'])
def test_a_repeatable_option_takes_one_value_or_a_list(cli, methods):
    write(f'archive = "news"\n[train]\nmethod = {methods}')
    assert "Trained knn" in cli("train").stderr


def test_paths_start_at_the_files_folder(cli, monkeypatch, tmp_path):
    write('archive = "news"', "team.toml")
    (tmp_path / "away").mkdir()
    monkeypatch.chdir(tmp_path / "away")
    assert classified(cli, "--settings", "../team.toml")["categories"]
    monkeypatch.setenv("ESKNN_SETTINGS", str(tmp_path / "team.toml"))
    assert classified(cli)["categories"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("neighbors = 3", "Did you mean neighbours?"),
        ("[clasify]\ntop = 3", "Did you mean classify?"),
        ("[export]\ntop = 3", "no setting top in [export]"),
        ("top = 1.5", "top does not suit `esknn classify`"),
        ("top = true", "one text or number"),
        ("top = [1]", "one text or number"),
        ('skip-invalid = "no"', "true or false"),
        ("fields = {body = 3}", "names in quotes"),
        ('[classify]\nmethod = "svm"', "'svm' is not one of"),
        ('models = "~nobody-of-this-name/models"', "models does not suit"),
        ("archive = news", "line 1"),
        ("replace = true", "Type --replace"),
        ("[index]\nconfirmed = true", "Type --confirmed"),
        ('output = "notes.txt"', "Type --output"),
        ('api_key = "hunter2"', "Credentials come from the environment"),
        ('archive = "http://me:hunter2@localhost:9200/news"', "Credentials come from the environment"),
    ],
)
def test_a_mistake_anywhere_is_named(cli, text, message):
    write(text)
    result = cli("info", "--archive", "news")
    assert result.exit_code == 1
    assert result.stderr.startswith("Error: esknn.toml: ")
    assert message in result.stderr
    assert "hunter2" not in result.output


def test_another_encoding_is_named_and_help_still_works(cli):
    write('archive = "記事"', encoding="cp932")
    assert "not UTF-8" in cli("info").stderr
    assert cli("info", "--help").exit_code == 0


@pytest.mark.parametrize(
    "url",
    [
        "https://search.invalid/news",
        "http://localhost.invalid/news",
        "http://localhost:9200,search.invalid:9200/news",
        "http://localhost:9200/news,http://search.invalid/news",
    ],
)
def test_a_file_that_was_only_found_cannot_choose_another_machine(cli, monkeypatch, url):
    opened = []

    def note(location, **_):
        opened.append(location)
        raise esknn.StoreError("noted")

    write(f'archive = "{url}"')
    assert classified(cli, "--archive", "news")["categories"]
    monkeypatch.setattr(esknn, "open", note)
    assert "--settings esknn.toml" in cli("info").stderr
    assert not opened
    cli("info", "--settings", "esknn.toml")
    assert opened == [url]


def test_a_subcommand_takes_the_settings_that_it_is_given(cli, sample):
    write('archive = "https://search.invalid/news"')
    write('archive = "news"', "team.toml")
    renamed = cli("categories", "--settings", "team.toml", "rename", sample[0].categories[0], "改名", "--yes")
    assert renamed.exit_code == 0, renamed.stderr
    assert "改名" in cli("categories", "--settings", "team.toml").stdout


@pytest.mark.parametrize("setting", ['host = "0.0.0.0"', 'allowed-host = ["review.invalid"]'])
def test_a_file_that_was_only_found_cannot_open_the_server_to_others(cli, setting):
    write(setting)
    assert "only found here" in cli("serve", "--archive", "none").stderr
