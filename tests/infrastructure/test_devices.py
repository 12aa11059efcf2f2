"""Finding a GPU's libraries, and saying which device is in use."""

import json
import os
import platform
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from support.processes import eventually

# As NVIDIA's wheels for CUDA 12 lay them out.
LIBRARIES = (
    *("cuda_runtime/lib/libcudart.so.12", "cublas/lib/libcublas.so.12"),
    *("cublas/lib/libcublasLt.so.12", "cufft/lib/libcufft.so.11"),
    *("cusolver/lib/libcusolver.so.11", "cusparse/lib/libcusparse.so.12"),
    "cudnn/lib/libcudnn.so.9",
)
# TensorFlow makes this check only once it has seen a GPU, so the program calls it by its C++ name.
# It returns an absl::Status, which is 1 if all is well.
PROGRAM = """
import ctypes, json, os, pathlib
from benthoscope.operations.logs import log_as_json
from benthoscope.serving import environment

log_as_json("WARNING")
environment.prepare()

import tensorflow as tf
from benthoscope.serving.devices import choose_device

framework = ctypes.CDLL(str(pathlib.Path(tf.__file__).with_name("libtensorflow_framework.so.2")))
status = ctypes.c_size_t()
framework._ZN3tsl8internal9DsoLoader22TryDlopenCUDALibrariesEv(ctypes.byref(status))
device = choose_device(trains=True, runs_models=True)
print(json.dumps({
    "opens_libraries": status.value == 1,
    "shows_warnings": int(os.environ["TF_CPP_MIN_LOG_LEVEL"]) < 2,
    "gpu_is_missing": device.gpu_is_missing,
    "tf32": tf.config.experimental.tensor_float_32_execution_enabled(),
}))
"""


@pytest.fixture(scope="module")
def stubs(tmp_path_factory):
    """A folder like site-packages, with empty libraries in place of the `gpu` extra's."""
    folder = tmp_path_factory.mktemp("stubs")
    for name in LIBRARIES:
        path = folder / "nvidia" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        command = ["cc", "-shared", f"-Wl,-soname,{path.name}", "-o", path, "-x", "c", os.devnull]
        subprocess.run(command, check=True)
    return folder


def start_tensorflow(stubs, **variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("TF_", "CUDA_"))}
    path = os.pathsep.join(filter(None, [str(stubs), os.environ.get("PYTHONPATH")]))
    result = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        env=inherited | {"PYTHONPATH": path} | variables,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout), device_line(result.stderr)


def device_line(log):
    lines = (json.loads(line) for line in log.splitlines() if "benthoscope.device" in line)
    return next(lines, None)


needs_cuda_build = pytest.mark.skipif(
    (platform.system(), platform.machine()) != ("Linux", "x86_64"),
    reason="Only this platform's TensorFlow is built for CUDA",
)


@needs_cuda_build
@pytest.mark.long
def test_tensorflow_finds_the_gpu_extras_libraries_and_a_missing_gpu_is_a_warning(stubs):
    # No machine has a GPU of this number.
    facts, line = start_tensorflow(stubs, CUDA_VISIBLE_DEVICES="999")
    assert facts == {
        "opens_libraries": True,
        "shows_warnings": True,
        "gpu_is_missing": True,
        "tf32": False,
    }
    assert (line["level"], "none was found" in line["event"]) == ("warning", True)


@needs_cuda_build
def test_whoever_hides_the_gpus_gets_neither_libraries_nor_warnings(stubs):
    facts, line = start_tensorflow(stubs, CUDA_VISIBLE_DEVICES="-1")
    assert not any(facts.values())
    assert (line["level"], line["event"]) == ("info", "computing on the CPU")


@pytest.mark.browser
def test_the_log_the_api_and_the_app_name_the_device(server, client, app):
    (device,) = eventually(lambda: list(client.devices()))
    name = f"the GPU {device.gpu}" if device.gpu else "the CPU"
    assert f"computing on {name}" in device_line((server.data / "workers.log").read_text())["event"]
    expect(
        app.open("/models").get_by_text(f"Training and searching run on {name}.")
    ).to_be_visible()
