"""/metrics, /healthz and /readyz, on a port of their own that users never reach."""

import socket
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import ThreadingHTTPServer

from prometheus_client import MetricsHandler

from benthoscope.errors import ConflictError
from benthoscope.settings import Settings


def serve_probes(settings: Settings, is_ready: Callable[[], bool]) -> None:
    if settings.metrics_port is None:
        return

    class Handler(MetricsHandler):
        timeout = 10

        def do_GET(self) -> None:
            if self.path not in ("/healthz", "/readyz"):
                return super().do_GET()
            is_well = self.path == "/healthz" or is_ready()
            self.send_response(HTTPStatus.OK if is_well else HTTPStatus.SERVICE_UNAVAILABLE)
            return self.end_headers()

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET

    try:
        server = Server((settings.host, settings.metrics_port), Handler)
    except OSError as error:
        raise ConflictError(
            f"Cannot listen on port {settings.metrics_port}: {error.strerror}"
        ) from error
    threading.Thread(target=server.serve_forever, daemon=True).start()
