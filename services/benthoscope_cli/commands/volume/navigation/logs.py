"""Finds a volume's navigation log, and spells its options as the command line does."""

import shlex

from benthoscope.api.client import Client
from benthoscope.api.navigation import LogOptions, NavigationLog
from benthoscope.errors import InvalidInputError

_OPTIONS = {"offset_s": "offset", "max_gap_s": "max_gap"}
_SWITCHES = {
    "replaces": {True: "--replace", False: "--fill"},
    "day_first": {True: "--day-first", False: "--month-first"},
}


def log_named(client: Client, volume_id: int, name: str) -> NavigationLog:
    logs = [log for log in client.navigation_logs(volume_id) if name in (str(log.id), log.name)]
    if len(logs) != 1:
        raise InvalidInputError(
            f"The volume has {'several logs' if logs else 'no log'} called {name}. Give one of the "
            f"ids that `benthoscope volume navigation list {volume_id}` prints"
        )
    return logs[0]


def as_arguments(options: LogOptions) -> str:
    values = options.model_dump(mode="json", exclude_defaults=True)
    values |= values.pop("reading", {})
    words = []
    for role, title in values.pop("columns", {}).items():
        words += ["--column", f"{role}={title or ''}"]
    for name, value in values.items():
        if name in _SWITCHES:
            words.append(_SWITCHES[name][value])
        else:
            text = f"{value:.12g}" if isinstance(value, float) else str(value)
            words += [f"--{_OPTIONS.get(name, name).replace('_', '-')}", text]
    return shlex.join(words)
