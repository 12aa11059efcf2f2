"""`make stack`: the Compose file's services, with two gateways, until Ctrl-C."""

import os
import signal
import sys
import threading
from contextlib import suppress

from stack.manifests import ROOT, SECRETS_FILE, from_compose, kept_secrets
from stack.processes import Stack, with_two_gateways

_PORTS = {("gateway-1", 8642): 8642, ("gateway-2", 8642): 8643}


def main() -> None:
    folder = ROOT / ".stack"
    variables = kept_secrets(folder)
    containers = with_two_gateways(from_compose(variables))
    own = {name for each in containers for name, value in each.environment.items() if value}
    further = {k: v for k, v in os.environ.items() if k.startswith("BENTHOSCOPE_") and k not in own}
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with suppress(KeyboardInterrupt), Stack(containers, folder, further, _PORTS) as stack:
        print(
            f"Starting {len(containers)} processes. Their logs are in {folder / 'logs'}", flush=True
        )
        stack.up()
        for name, _ in _PORTS:
            print(f"{name}: {stack.url(name)}/?token={variables['BENTHOSCOPE_TOKEN']}")
        print(
            f"MinIO: {stack.url('minio', 9000)}, with the secrets in {folder / SECRETS_FILE}",
            flush=True,
        )
        threading.Event().wait()


if __name__ == "__main__":
    main()
