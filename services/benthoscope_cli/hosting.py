"""Runs services in this process. Imports are late, so that each process pays only for its own."""

import logging
import os
import platform
import signal
import sys
import threading
from collections import defaultdict
from collections.abc import Collection
from enum import StrEnum
from typing import NoReturn

from benthoscope.errors import InvalidInputError
from benthoscope.settings import Settings


class Service(StrEnum):
    GATEWAY = "gateway"
    NOVELTY = "novelty"
    TRAINING = "training"
    DETECTION = "detection"
    MODELSERVER = "modelserver"


def host(services: Collection[Service], settings: Settings, supervised: bool) -> NoReturn:
    """Print one line when ready, then serve until stopped."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    # All work is resumable, so there is nothing to wait for, and a training step could take long.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: os._exit(0))
    if supervised:
        threading.Thread(target=_exit_with_parent, daemon=True).start()
    if Service.GATEWAY not in services:
        _host_workers(services, settings)
    elif len(set(services)) > 1:
        raise InvalidInputError("The gateway runs in a process of its own")
    else:
        from benthoscope_gateway.server import run_gateway

        run_gateway(settings, on_ready=lambda url: print(url, flush=True))
    os._exit(0)


def _exit_with_parent() -> None:
    # The parent holds the other end of standard input, which closes even on `kill -9`.
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _host_workers(services: Collection[Service], settings: Settings) -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    # TensorFlow leaves oneDNN off on older x86 processors, though it is faster on those too.
    if platform.machine() in ("x86_64", "AMD64"):
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    import cv2

    from benthoscope.rpc.transport import Endpoint, start_server
    from benthoscope.serving.host import ModelHost
    from benthoscope.storage import open_store

    # Images are worked on side by side, and splitting a small patch over threads doubles its cost.
    cv2.setNumThreads(1)
    store = open_store(settings)
    endpoints: dict[str, list[Endpoint]] = defaultdict(list)
    if Service.MODELSERVER in services:
        from benthoscope_modelserver import servicer as modelserver

        endpoints[settings.serving_address] += modelserver.endpoints()
    if Service.TRAINING in services:
        from benthoscope_training import servicer as training

        scratch = settings.data_dir / "scratch"
        endpoints[settings.training_address].append(
            training.endpoint(store, settings.weights_dir, scratch)
        )
    if Service.NOVELTY in services or Service.DETECTION in services:
        from benthoscope_detection import servicer as detection
        from benthoscope_novelty import servicer as novelty

        models = ModelHost(
            store, settings.serving_address, settings.serving_dir or settings.data_dir / "serving"
        )
        if Service.NOVELTY in services:
            endpoints[settings.novelty_address].append(novelty.endpoint(store, models))
        if Service.DETECTION in services:
            endpoints[settings.detection_address].append(detection.endpoint(store, models))
    servers = [start_server(address, served) for address, served in endpoints.items()]
    print(*endpoints, flush=True)
    servers[0].wait_for_termination()
