"""The taxa of a map, which its volumes need not all have."""

from collections.abc import Iterable

from benthoscope.api.maps import VolumeFigures
from benthoscope_gateway.comparison.units import Naming
from benthoscope_gateway.ecology.label_rows import Key


def key_text(key: Key) -> str:
    return "none" if key is None else str(key)


def mark_doubts(figures: VolumeFigures, naming: Naming, keys: Iterable[Key]) -> None:
    """Give no zero for a taxon that the volume may have under a coarser or finer label."""
    figures.doubts = {key_text(key): doubt for key in keys if (doubt := naming.doubt_about(key))}
    for basis in figures.bases:
        basis.unsearched = [*dict.fromkeys([*basis.unsearched, *figures.doubts])]
