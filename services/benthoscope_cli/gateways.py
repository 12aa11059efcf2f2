"""The gateway that a command talks to."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from benthoscope.api.accounts import Member, Project, User
from benthoscope.api.catalogue import Volume
from benthoscope.api.client import Client
from benthoscope.errors import InvalidInputError, NotFoundError
from benthoscope.settings import Settings, read_settings
from benthoscope.tokens import running_gateway, server_token
from benthoscope_cli.local.embedded import embedded_services

Named = TypeVar("Named", Volume, Project, User, Member)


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
    settings = read_settings()
    if settings.token is None:
        raise InvalidInputError("Set BENTHOSCOPE_TOKEN to your API token, or to the server's token")
    return Client(url, settings.token.get_secret_value(), settings.project)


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
            client = Client(url, server_token(settings), settings.project)
        else:
            client = Client(*stack.enter_context(embedded_services(settings)), settings.project)
        yield stack.enter_context(client)


def find_volume(client: Client, name_or_id: str) -> Volume:
    """A folder stands for the volume that reads it, unless a volume has that id or name."""
    volumes = list(client.volumes())
    try:
        return find("volume", volumes, name_or_id)
    except NotFoundError:
        places = name_or_id, str(Path(name_or_id).resolve())
        if len(reading := [each for each in volumes if each.folder in places]) != 1:
            raise
        return reading[0]


def find(kind: str, records: Iterable[Named], name_or_id: str) -> Named:
    every = list(records)
    found = [each for each in every if str(each.id) == name_or_id]
    found = found or [each for each in every if each.name.casefold() == name_or_id.casefold()]
    if len(found) != 1:
        many = f"Several {kind}s are" if found else f"No {kind} is"
        raise NotFoundError(
            f"{many} called {name_or_id}. `benthoscope {kind} list` gives their ids"
        )
    return found[0]
