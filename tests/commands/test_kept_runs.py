"""Which unfinished work is found again, and when it is removed."""

import os
import time
from contextlib import suppress

import pytest

from benthoscope.api.jobs import JobSettings
from benthoscope.errors import InvalidInputError
from benthoscope.models.detector_folder import pack
from benthoscope_cli.resuming import MAX_KEPT_DAYS, MAX_KEPT_RUNS, Run, fingerprint, resumable_run


def kept(data):
    return {path for path in (data / "unfinished").iterdir() if path.is_dir()}


def stopped_run(data, key, out="found.csv", error=KeyboardInterrupt):
    with suppress(error), resumable_run(Run("detect", data / out, []), key, data) as folder:
        folder.state.volume_id = 1
        folder.save()
        raise error
    return folder.path


def test_every_change_of_images_files_or_options_changes_the_fingerprint(tmp_path):
    image, samples = tmp_path / "a.jpg", tmp_path / "samples.csv"
    image.write_bytes(b"one")
    samples.write_text("filename,x,y,r\na.jpg,1,2,3\n")

    def key(names=("a.jpg",), seed=0, graph=b"graph"):
        return fingerprint(tmp_path, names, [JobSettings(seed=seed), samples, pack({"g": graph})])

    keys = [key(), key(seed=1), key(graph=b"other"), key(names=("a.jpg", "b.jpg"))]
    assert key() == keys[0]
    samples.write_text("filename,x,y,r\na.jpg,1,2,4\n")
    keys.append(key())
    image.write_bytes(b"two")
    os.utime(image, (1, 1))
    keys.append(key())
    assert len(set(keys)) == len(keys)


def test_a_model_that_is_packed_again_later_keeps_its_fingerprint(tmp_path, monkeypatch):
    first, now = pack({"graph": b"weights"}), time.time()
    monkeypatch.setattr(time, "time", lambda: now + 3600)
    second = pack({"graph": b"weights"})
    assert fingerprint(tmp_path, [], [first]) == fingerprint(tmp_path, [], [second])


def test_work_is_found_again_for_another_output_and_removed_after_success(tmp_path):
    path = stopped_run(tmp_path, "same")
    with resumable_run(Run("detect", tmp_path / "elsewhere.csv", []), "same", tmp_path) as folder:
        assert (folder.path, folder.state.volume_id) == (path, 1)
    assert kept(tmp_path) == set()


def test_work_on_other_inputs_is_not_used_and_goes_once_its_output_is_written(tmp_path, capsys):
    superseded = stopped_run(tmp_path, "old")
    unrelated = stopped_run(tmp_path, "other", out="other.csv")
    with resumable_run(Run("detect", tmp_path / "found.csv", []), "new", tmp_path) as folder:
        assert folder.state.volume_id is None
        assert superseded.exists()
    assert "Starting anew" in capsys.readouterr().err
    assert kept(tmp_path) == {unrelated}


def test_refused_input_keeps_nothing_but_a_failure_keeps_the_work(tmp_path):
    stopped_run(tmp_path, "refused", error=InvalidInputError)
    failed = stopped_run(tmp_path, "failed", error=OSError)
    assert kept(tmp_path) == {failed}


def test_only_the_newest_runs_are_kept_and_none_for_ever(tmp_path):
    paths, now = [], time.time()
    for number in range(MAX_KEPT_RUNS + 2):
        paths.append(stopped_run(tmp_path, f"key{number}"))
        os.utime(paths[-1] / "run.json", (now, now - 100 + number))
    assert kept(tmp_path) == set(paths[2:])
    for path in paths[2:]:
        os.utime(path / "run.json", (now, now - (MAX_KEPT_DAYS + 1) * 24 * 3600))
    latest = stopped_run(tmp_path, "latest")
    assert kept(tmp_path) == {latest}


def test_a_run_that_is_under_way_is_neither_shared_nor_removed(tmp_path):
    run = Run("detect", tmp_path / "found.csv", [])
    stopped_run(tmp_path, "same")
    with resumable_run(run, "same", tmp_path) as first:
        with resumable_run(run, "same", tmp_path) as second:
            assert second.path != first.path
        assert kept(tmp_path) == {first.path}


def test_a_data_folder_that_cannot_be_written_only_prevents_resuming(tmp_path, capsys):
    (tmp_path / "file").touch()
    with (
        pytest.raises(KeyboardInterrupt),
        resumable_run(Run("detect", tmp_path / "o.csv", []), "key", tmp_path / "file") as folder,
    ):
        raise KeyboardInterrupt
    assert not folder.path.exists()
    assert "cannot be resumed" in capsys.readouterr().err
