"""The real command, as child processes."""

import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

from benthoscope.api.client import Client

COMMAND = [sys.executable, "-m", "benthoscope_cli"]
# Commands keep unfinished work in the data folder, which must not be the developer's own.
_DATA = tempfile.TemporaryDirectory(prefix="benthoscope-tests-")


def troubled_path():
    """Return a PYTHONPATH under which services open images slowly."""
    folders = Path(__file__).with_name("troubled"), os.environ.get("PYTHONPATH")
    return os.pathsep.join(str(folder) for folder in folders if folder)


def environment(**settings):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("BENTHOSCOPE_")}
    settings = {"worms_url": "off", "data_dir": _DATA.name} | settings
    return inherited | {f"BENTHOSCOPE_{name.upper()}": str(v) for name, v in settings.items()}


def run(*arguments, typed="", **settings):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(
        command,
        env=environment(**settings),
        input=typed,
        capture_output=True,
        text=True,
        timeout=900,
    )


def succeed(*arguments, **settings):
    result = run(*arguments, **settings)
    assert result.returncode == 0, result.stderr
    return result


def run_until(wanted, then, *arguments, **settings):
    """Run a command, and call `then(process)` at the first line of stderr that matches `wanted`."""
    command, lines = [*COMMAND, *map(str, arguments)], []
    with subprocess.Popen(
        command,
        env=environment(**settings),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background of a shell would pass on that Ctrl-C is ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        watchdog = threading.Timer(900, process.kill)
        watchdog.start()
        try:
            for line in process.stderr:
                lines.append(line)
                if re.search(wanted, line):
                    then(process)
                    break
            else:
                raise AssertionError(f"The command ended without {wanted!r}:\n{''.join(lines)}")
            lines += process.stderr
            process.wait()
        finally:
            watchdog.cancel()
            process.kill()
    return subprocess.CompletedProcess(command, process.returncode, None, "".join(lines))


def press_ctrl_c(process):
    process.send_signal(signal.SIGINT)


def kill_with_children(process):
    for each in [psutil.Process(process.pid), *psutil.Process(process.pid).children(True)]:
        with suppress(psutil.NoSuchProcess):
            each.kill()


def free_port():
    with closing(socket.create_server(("127.0.0.1", 0))) as listener:
        return listener.getsockname()[1]


def eventually(condition, timeout_s=180):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


class Process:
    """A command that prints one line when it is ready."""

    def __init__(self, *arguments, env):
        self._command, self._env = [*COMMAND, *map(str, arguments)], env
        self.start()

    def start(self):
        self.popen = subprocess.Popen(
            self._command, env=self._env, stdout=subprocess.PIPE, text=True
        )

    def ready(self):
        line = self.popen.stdout.readline().strip()
        assert line, "the command ended before it was ready"
        return line

    def children(self):
        return psutil.Process(self.popen.pid).children(recursive=True)

    def kill_all(self):
        kill_with_children(self.popen)
        self.popen.communicate()

    def stop(self):
        self.popen.terminate()
        self.popen.communicate(timeout=30)


class Server(Process):
    """`benthoscope serve`."""

    def __init__(self, data, allow, env=None):
        self.data, self.database_url = data, (env or {}).get("BENTHOSCOPE_DATABASE_URL")
        super().__init__(
            "serve",
            "--data",
            data,
            "--port",
            free_port(),
            "--allow",
            allow,
            env=env or environment(),
        )

    def start(self):
        super().start()
        self.url, self.token = self.ready().split()[-1].split("/?token=")

    def client(self):
        return Client(self.url, self.token)
