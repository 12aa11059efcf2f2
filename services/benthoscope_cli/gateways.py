"""Connects a command to a gateway, and finds records there by name."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from benthoscope.api.accounts import Member, Project, User
from benthoscope.api.catalogue import Volume
from benthoscope.api.client import Client
from benthoscope.api.jobs import ACTIVE_STATES
from benthoscope.api.test_sets import TestSet
from benthoscope.errors import BenthoscopeError, InvalidInputError, NotFoundError
from benthoscope.settings import Settings, read_settings
from benthoscope.tokens import running_gateway, server_token
from benthoscope_cli.local.embedded import Start, embedded_services
from benthoscope_cli.local.settings import local_settings
from benthoscope_cli.progress import follow, follow_request, say

# How long to wait for another short command that has services on the same data folder.
_OTHER_COMMAND_S = 10
_WRITING_KINDS = ("import", "restore", "finish_triage")

Named = TypeVar("Named", Volume, Project, User, Member, TestSet)


def server_client(url: str) -> Client:
    settings = read_settings()
    if settings.token is None:
        raise InvalidInputError("Set BENTHOSCOPE_TOKEN to your API token, or to the server's token")
    return _client(url, settings.token.get_secret_value(), settings.project)


@contextmanager
def private_client(settings: Settings, data_dir: Path, folder: Path) -> Iterator[Client]:
    """Start services of which only this command knows, and which may read `folder`."""
    private = {
        "data_dir": data_dir,
        # Nobody else has this gateway's token, and the user's links may lead to any drive.
        "allowed_roots": [Path(folder.anchor)],
        "host": "127.0.0.1",
        "port": 0,
        **dict.fromkeys(("token", "database_url", "s3_endpoint", "metrics_port")),
    }
    with (
        embedded_services(settings.model_copy(update=private), Start.AT_ONCE) as (url, token),
        _client(url, token) as client,
    ):
        yield client


@contextmanager
def connect(
    server: str | None, data: Path | None, roots: Sequence[Path] = (), hosts: Sequence[str] = ()
) -> Iterator[Client]:
    """Connect to `server`, or to the gateway on the data folder, which is started if need be."""
    settings = local_settings(data, 0, roots, hosts)
    with ExitStack() as stack:
        if server:
            client = stack.enter_context(server_client(server))
        elif url := running_gateway(settings):
            client = stack.enter_context(_client(url, server_token(settings), settings.project))
        else:
            services = embedded_services(settings, Start.ON_DEMAND, _OTHER_COMMAND_S)
            url, token = stack.enter_context(services)
            client = stack.enter_context(_client(url, token, settings.project))
            _finish_interrupted_writes(client)
        yield client


def _client(url: str, token: str, project_id: int | None = None) -> Client:
    client = Client(url, token, project_id)
    client.on_task = partial(follow_request, client)
    return client


def _finish_interrupted_writes(client: Client) -> None:
    """Wait for the tasks that go on at this start, so that the command sees none half done."""
    try:
        tasks = list(client.tasks(states=ACTIVE_STATES, kinds=_WRITING_KINDS))
    except BenthoscopeError:
        return  # The project may not exist yet. If the command needs it, it will say so.
    for task in reversed(tasks):
        say(f"First finishing work that was interrupted: {task.title}")
        try:
            follow(client, task.id)
        except BenthoscopeError as error:
            say(f"{task.title} failed: {error}")


def find_volume(client: Client, name_or_id: str) -> Volume:
    """Return the volume with this id or name, or else the one that reads this folder."""
    volumes = list(client.volumes())
    try:
        return find("volume", volumes, name_or_id)
    except NotFoundError:
        locations = name_or_id, str(Path(name_or_id).resolve())
        if len(reading := [each for each in volumes if each.folder in locations]) != 1:
            raise
        return reading[0]


def find_test_set(client: Client, name_or_id: str) -> TestSet:
    return find("test set", client.test_sets(), name_or_id)


def find(kind: str, records: Iterable[Named], name_or_id: str) -> Named:
    every = list(records)
    found = [each for each in every if str(each.id) == name_or_id]
    found = found or [each for each in every if each.name.casefold() == name_or_id.casefold()]
    if len(found) != 1:
        many = f"Several {kind}s are" if found else f"No {kind} is"
        command = f"benthoscope {kind.replace(' ', '-')} list"
        raise NotFoundError(f"{many} called {name_or_id}. `{command}` gives their ids")
    return found[0]
