"""Runs the real command, and measures its time and the memory of all its processes."""

import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Thread

import psutil

COMMAND = [sys.executable, "-m", "benthoscope_cli"]


@dataclass
class Run:
    seconds: float = 0
    peak_gb: float = 0
    # Each line of progress, with the second at which it came.
    lines: list[tuple[float, str]] = field(default_factory=list)


def benthoscope(*arguments: object) -> Run:
    run, started = Run(), time.monotonic()
    command = [*COMMAND, *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        Thread(target=_watch_memory, args=(process, run), daemon=True).start()
        for line in process.stderr or []:
            print(line, end="", file=sys.stderr)
            run.lines.append((time.monotonic() - started, line))
    if process.returncode:
        sys.exit(process.returncode)
    run.seconds = time.monotonic() - started
    return run


def _watch_memory(process: subprocess.Popen[str], run: Run) -> None:
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(process.pid)
            resident = sum(p.memory_info().rss for p in [parent, *parent.children(recursive=True)])
            run.peak_gb = max(run.peak_gb, resident / 1e9)
        time.sleep(0.2)
