"""What `annotate` and `serve` say when they cannot start, or when their work fails."""

import socket

import pytest

from support.processes import press_ctrl_c, run, run_until


@pytest.fixture(params=["serve", "annotate"])
def command(request, small_survey):
    if request.param == "serve":
        return ("serve",)
    return "annotate", small_survey / "images", "--no-browser"


def test_a_second_start_is_refused_and_names_the_first(command, server):
    result = run(*command, "--data", server.data, "--port", 0)
    assert result.returncode == 1
    assert result.stderr.endswith(f"already running on {server.data}, at {server.url}\n")


def test_a_port_in_use_is_refused_before_any_service_starts(command, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = run(*command, "--data", tmp_path, "--port", port)
    assert result.returncode == 1
    assert f"Cannot listen on port {port}" in result.stderr
    assert list(tmp_path.glob("*.log")) == []


@pytest.mark.long
def test_missing_weights_are_said_in_the_terminal_at_each_start(small_survey, tmp_path):
    command = "annotate", small_survey / "images", "--no-browser", "--port", 0
    settings = {"data_dir": tmp_path / "data", "weights_dir": tmp_path / "no weights"}
    first, second = (run_until("failed: The", press_ctrl_c, *command, **settings) for _ in range(2))
    for result in (first, second):
        assert "failed: The pretrained weights are missing" in result.stderr
        assert "benthoscope weights fetch" in result.stderr
    assert "Retrying work that had failed" in second.stderr
