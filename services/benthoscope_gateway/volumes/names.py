"""Names by which several volumes can be told apart."""

from collections import Counter
from collections.abc import Sequence

from benthoscope_gateway.db import tables as t


def distinct_names(volumes: Sequence[t.Volume]) -> dict[int, str]:
    """Return each volume's name by its id. Those that share a name have their ids after it."""
    names = {volume.id: volume.name for volume in volumes}
    # A name with an id after it may be another volume's own name.
    while shared := {name for name, count in Counter(names.values()).items() if count > 1}:
        names = {key: f"{name} ({key})" if name in shared else name for key, name in names.items()}
    return names
