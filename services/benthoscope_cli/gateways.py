"""The gateway that a command talks to."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from benthoscope.api.catalogue import Volume
from benthoscope.api.client import Client
from benthoscope.errors import InvalidInputError, NotFoundError
from benthoscope.settings import Settings, read_settings
from benthoscope.tokens import running_gateway, server_token
from benthoscope_cli.embedded import embedded_services


def local_settings(
    data: Path | None, port: int | None, roots: Sequence[Path], hosts: Sequence[str] = ()
) -> Settings:
    """Whoever starts the services is their operator, so what she names is allowed."""
    settings = read_settings()
    given: dict[str, Any] = {
        "data_dir": data,
        "port": port,
        "allowed_roots": [r.resolve() for r in [*settings.allowed_roots, *roots] or [Path.cwd()]],
        "allowed_hosts": [*settings.allowed_hosts, *hosts],
    }
    return settings.model_copy(update={k: v for k, v in given.items() if v is not None})


def server_client(url: str) -> Client:
    if (token := read_settings().token) is None:
        raise InvalidInputError("Set BENTHOSCOPE_TOKEN to the server's token")
    return Client(url, token.get_secret_value())


@contextmanager
def kept_work(
    server: str | None, data: Path | None, roots: Sequence[Path] = (), hosts: Sequence[str] = ()
) -> Iterator[Client]:
    """`server`, or the gateway that runs on the data folder, or else one started for the while."""
    settings = local_settings(data, 0, roots, hosts)
    with ExitStack() as stack:
        if server:
            client = server_client(server)
        elif url := running_gateway(settings):
            client = Client(url, server_token(settings))
        else:
            client = Client(*stack.enter_context(embedded_services(settings)))
        yield stack.enter_context(client)


def find_volume(client: Client, name_or_id: str) -> Volume:
    volumes = list(client.volumes())
    found = [v for v in volumes if str(v.id) == name_or_id]
    found = found or [v for v in volumes if v.name.casefold() == name_or_id.casefold()]
    if len(found) != 1:
        many = "Several volumes are" if found else "No volume is"
        raise NotFoundError(
            f"{many} called {name_or_id}. `benthoscope volume list` gives their ids"
        )
    return found[0]
