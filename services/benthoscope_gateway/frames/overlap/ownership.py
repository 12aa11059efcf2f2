"""The parts that a volume's linked frames own, in the form in which they are stored.

They take far longer to compute than a frame's other values. So each chain of linked frames has a
fingerprint of all that its parts depend on, and stored parts with that fingerprint are kept.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np
import scipy

from benthoscope.ecology.parts import Outline, Part, Shot, outline_of, owned_parts

_RELEASE = version("benthoscope")


class Ownership(NamedTuple):
    """A matrix is nine numbers, row by row. The default is that of a flat frame without links."""

    owned_share: float = 1
    owned_outline: Outline | None = None
    # As `ecology.stations` has them.
    station_id: int | None = None
    to_station: list[float] | None = None
    nearby: list[list[Any]] | None = None  # each station's id, followed by the matrix from it
    overlaps_id: int | None = None
    motion: list[float] | None = None  # the matrix from the frame that it overlaps
    fingerprint: str | None = None


def ownerships(shots: Sequence[Shot], stored: Mapping[int, Ownership]) -> dict[int, Ownership]:
    """Return them by image id. The shots are along the path, and include all that they link to."""
    found: dict[int, Ownership] = {}
    for chain in _chains(shots):
        fingerprint = _fingerprint(chain)
        if all(stored.get(shot.id, Ownership()).fingerprint == fingerprint for shot in chain):
            found |= {shot.id: stored[shot.id] for shot in chain}
        else:
            parts = zip(chain, owned_parts(chain), strict=True)
            found |= {shot.id: _as_stored(part, fingerprint) for shot, part in parts}
    return found


def _chains(shots: Sequence[Shot]) -> Iterator[list[Shot]]:
    places = {shot.id: place for place, shot in enumerate(shots)}
    pairs = [
        (places[shot.id], places[earlier_id]) for shot in shots for earlier_id, _ in shot.links
    ]
    if not pairs:
        return
    graph = scipy.sparse.coo_array((np.ones(len(pairs)), np.transpose(pairs)), (len(shots),) * 2)
    _, numbers = scipy.sparse.csgraph.connected_components(graph, directed=False)
    chains = defaultdict(list)
    for shot, number in zip(shots, numbers.tolist(), strict=True):
        chains[number].append(shot)
    yield from chains.values()


def _fingerprint(chain: Sequence[Shot]) -> str:
    digest, shapes = hashlib.sha256(_RELEASE.encode()), dict[int, bytes]()
    for key, size_wh, countable, is_usable, links, distinct_from in chain:
        earlier_ids = [earlier_id for earlier_id, _ in links]
        digest.update(repr((key, size_wh, is_usable, earlier_ids, sorted(distinct_from))).encode())
        # Most frames share one shape, which is slow to write out.
        if id(countable) not in shapes:
            shapes[id(countable)] = countable.wkb
        digest.update(shapes[id(countable)])
        for _, matrix in links:
            digest.update(matrix.tobytes())
    return digest.hexdigest()[:32]


def _as_stored(part: Part, fingerprint: str) -> Ownership:
    overlaps_id, motion = part.overlapped or (None, None)
    nearby = [[pose.station_id, *pose.from_station.ravel().tolist()] for pose in part.nearby or ()]
    return Ownership(
        owned_share=part.share,
        owned_outline=outline_of(part.shape),
        station_id=part.pose.station_id,
        to_station=part.pose.to_station.ravel().tolist(),
        nearby=nearby or None,
        overlaps_id=overlaps_id,
        motion=None if motion is None else motion.ravel().tolist(),
        fingerprint=fingerprint,
    )
