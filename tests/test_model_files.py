"""Models on disk: loaded once, replaced under a running process, damaged, or from another archive."""

import os
import shutil

import pytest

import esknn


@pytest.fixture
def archive(tmp_path, sample):
    with esknn.open(tmp_path / "archive") as archive:
        archive.index(sample[:60])
        archive.train("nb")
        yield archive


def test_a_model_is_read_again_only_when_another_takes_its_place(archive, sample, tmp_path):
    assert archive.method("nb") is archive.method("nb")
    with esknn.open(tmp_path / "archive") as other:
        other.index(sample)
        other.train("nb")
    assert archive.models.load("nb").articles == len(sample)


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda data: data[: len(data) // 2], lambda data: data[:-9] + b"overwrote"]
)
def test_a_damaged_model_says_how_to_mend_it(archive, cli, tmp_path, damage):
    path = archive.models.load("nb").path
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(esknn.ModelError, match=r"nb\.model is damaged.*esknn train --method nb"):
        archive.method("nb")
    assert "damaged" in archive.info()["models"]["nb"]["error"]
    assert cli("train", "--method", "nb", "--archive", tmp_path / "archive").exit_code == 0
    assert archive.method("nb").name == "nb"


def test_training_removes_only_abandoned_drafts(archive):
    abandoned, in_progress = (archive.models.folder / f".{name}.draft" for name in "ab")
    abandoned.touch()
    in_progress.touch()
    os.utime(abandoned, (0, 0))
    archive.train("knn")
    assert (abandoned.exists(), in_progress.exists()) == (False, True)


def test_another_methods_file_is_refused(archive):
    path = archive.models.load("nb").path
    shutil.copy(path, path.with_stem("me"))
    with pytest.raises(esknn.ModelError, match="holds a nb model"):
        archive.method("me")


def test_another_archives_model_is_refused(archive, sample, tmp_path):
    with esknn.open(tmp_path / "other", models=archive.models.folder) as other:
        other.index(sample[:5])
        with pytest.raises(esknn.ModelError, match="was trained with archive"):
            other.method("nb")
