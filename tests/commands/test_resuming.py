"""Commands that are interrupted and run again, through the real command."""

import os
import re

import pytest

from benthoscope.api.jobs import TaskState
from support.processes import (
    kill_with_children,
    press_ctrl_c,
    run,
    run_until,
    succeed,
    troubled_path,
)

RESUMED = "Going on from where the last run stopped"


def kept(data):
    return [path for path in (data / "unfinished").iterdir() if path.is_dir()]


def progress(title, result):
    return [int(done) for done in re.findall(rf"{title} (\d+)/", result.stderr)]


def newest_volume(client):
    return max(client.volumes(), key=lambda volume: volume.id)


@pytest.mark.long
def test_ctrl_c_stops_the_servers_work_and_the_next_run_goes_on(
    server, client, small_survey, tmp_path
):
    command = "propose", small_survey / "images", "--server", server.url, "--out"
    settings = {"token": server.token, "data_dir": tmp_path / "data"}
    stopped = run_until("Learning the", press_ctrl_c, *command, tmp_path / "a.csv", **settings)
    assert stopped.returncode != 0
    assert "The work so far is kept" in stopped.stderr
    volume = newest_volume(client)
    assert [job.task.state for job in client.jobs(volume.id)] == [TaskState.CANCELLED]

    assert RESUMED in succeed(*command, tmp_path / "a.csv", **settings).stderr
    assert newest_volume(client).id == volume.id
    assert [job.task.state for job in client.jobs(volume.id)] == [TaskState.SUCCEEDED]
    assert kept(tmp_path / "data") == []

    assert RESUMED not in succeed(*command, tmp_path / "b.csv", **settings).stderr
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write to any file")
def test_a_read_only_output_is_refused_before_the_work(small_survey, tmp_path):
    out = tmp_path / "found.csv"
    out.touch(mode=0o444)
    result = run("propose", small_survey / "images", "--out", out, data_dir=tmp_path / "data")
    assert result.stderr == f"Error: {out} cannot be written: it is read-only\n"


def test_a_model_that_could_not_be_written_is_refused_before_the_work(small_survey, tmp_path):
    (tmp_path / "model/model.json").mkdir(parents=True)
    options = "--annotations", small_survey / "truth.json", "--out", tmp_path / "model"
    result = run("train", small_survey / "images", *options, data_dir=tmp_path / "data")
    assert "model.json is a folder" in result.stderr
    assert not (tmp_path / "data").exists()


def training(survey, out):
    samples = "--annotations", survey / "truth.json"
    return "train", survey / "images", *samples, "--steps", 100, "--out", out


def detection(survey, model, out):
    return "detect", survey / "images", "--model", model, "--min-score", 0.05, "--out", out


@pytest.fixture(scope="module")
def undisturbed(small_survey, survey, tmp_path_factory):
    """A model, and what it finds in the larger survey."""
    folder = tmp_path_factory.mktemp("undisturbed")
    succeed(*training(small_survey, folder / "model"))
    succeed(*detection(survey, folder / "model", folder / "found.csv"))
    assert (folder / "found.csv").read_text().count("\n") > 24
    return folder


@pytest.mark.long
def test_training_goes_on_from_its_checkpoint(undisturbed, small_survey, survey, tmp_path):
    command, data = training(small_survey, tmp_path / "model"), tmp_path / "data"
    run_until("Training the detector 60/", press_ctrl_c, *command, data_dir=data)
    assert not (tmp_path / "model/model.json").exists()
    resumed = succeed(*command, data_dir=data)
    assert min(progress("Training the detector", resumed)) >= 50
    assert kept(data) == []
    succeed(*detection(survey, tmp_path / "model", tmp_path / "found.csv"))
    assert (tmp_path / "found.csv").read_text() == (undisturbed / "found.csv").read_text()


@pytest.mark.long
def test_a_search_survives_a_kill_and_an_output_that_fails(
    undisturbed, survey, tmp_path, monkeypatch
):
    monkeypatch.setenv("PYTHONPATH", troubled_path())
    out, data = tmp_path / "found.csv", tmp_path / "data"
    command = detection(survey, undisturbed / "model", out)
    killed = run_until("Searching images [1-9]", kill_with_children, *command, data_dir=data)
    searched = max(progress("Searching images", killed))
    assert searched < 24

    blocked = run_until(RESUMED, lambda _: out.mkdir(), *command, data_dir=data)
    assert min(progress("Searching images", blocked)) >= searched
    assert blocked.returncode == 1
    assert "The work so far is kept" in blocked.stderr

    elsewhere = tmp_path / "elsewhere.csv"
    last = succeed(*detection(survey, undisturbed / "model", elsewhere), data_dir=data)
    assert progress("Searching images", last) == [24]
    assert elsewhere.read_text() == (undisturbed / "found.csv").read_text()
    assert kept(data) == []


@pytest.mark.long
def test_a_classifier_is_trained_and_applied_as_if_undisturbed(server, small_survey, tmp_path):
    settings = {"token": server.token, "data_dir": tmp_path / "data"}
    inputs = small_survey / "images", "--annotations", small_survey / "truth.json"
    inputs += "--server", server.url

    def train(model):
        return "classifier", "train", *inputs, "--out", tmp_path / model

    def predict(model, out):
        return "classifier", "predict", *inputs, "--model", tmp_path / model, "--out", out

    succeed(*train("undisturbed"), **settings)
    succeed(*predict("undisturbed", tmp_path / "undisturbed.csv"), **settings)

    run_until("Computing embeddings", press_ctrl_c, *train("resumed"), **settings)
    assert RESUMED in succeed(*train("resumed"), **settings).stderr
    blocked = tmp_path / "blocked.csv"
    run_until("Uploading", lambda _: blocked.mkdir(), *predict("resumed", blocked), **settings)
    assert RESUMED in succeed(*predict("resumed", tmp_path / "resumed.csv"), **settings).stderr
    assert (tmp_path / "resumed.csv").read_text() == (tmp_path / "undisturbed.csv").read_text()
