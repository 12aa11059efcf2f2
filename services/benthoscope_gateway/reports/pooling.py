"""Putting small parts together, so that each sample is about as large as a frame."""

from collections.abc import Iterable

from benthoscope_gateway.ecology.counts import CountedFrame

# Parts are added until they reach this share of a frame, so that the sum is about 1 on average.
_ENOUGH = 0.75


def pooled(frames: Iterable[CountedFrame]) -> list[list[CountedFrame]]:
    """Return runs of the counted frames along the path. One that counts whole begins a run."""
    runs: list[list[CountedFrame]] = []
    share = _ENOUGH
    for frame in frames:
        if share >= _ENOUGH or frame.owned_share == 1 or frame.transect != runs[-1][-1].transect:
            runs.append([])
            share = 0
        runs[-1].append(frame)
        share += frame.owned_share
    return runs
