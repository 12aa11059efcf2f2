"""Which sightings belong together so far, and which never may."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from benthoscope.arrays import Ints


class Groups:
    """Disjoint sets of sightings, none of which has two of one frame, or two that are `apart`."""

    def __init__(
        self, frames: Ints, together: Iterable[Sequence[int]], apart: Iterable[tuple[int, int]]
    ) -> None:
        self.of: Ints = np.arange(len(frames))  # each sighting's group
        self._frames: list[int] = frames.tolist()
        self._members: dict[int, dict[int, int]] = {}  # by frame, for groups of more than one
        self._rivals: dict[int, list[int]] = defaultdict(list)
        for members in together:
            for member in members[1:]:
                self.join(members[0], member)
        for one, other in apart:
            self._rivals[int(self.of[one])].append(other)
            self._rivals[int(self.of[other])].append(one)

    def may_join(self, one: int, other: int) -> bool:
        """Say whether the groups of two sightings could be one."""
        small, large = self._by_size(one, other)
        if small == large:
            return True
        if not self._members_of(large).keys().isdisjoint(self._members_of(small).keys()):
            return False
        return all(self.of[rival] != large for rival in self._rivals.get(small, ()))

    def join(self, one: int, other: int) -> bool:
        """Unite the groups of two sightings if that is allowed, and say whether it is."""
        if not self.may_join(one, other):
            return False
        small, large = self._by_size(one, other)
        if small != large:
            moved = self._members_of(small)
            self._members.pop(small, None)
            self._members.setdefault(large, self._members_of(large)).update(moved)
            for member in moved.values():
                self.of[member] = large
            if small in self._rivals:
                self._rivals[large] += self._rivals.pop(small)
        return True

    def _members_of(self, group: int) -> dict[int, int]:
        return self._members.get(group) or {self._frames[group]: group}

    def _by_size(self, one: int, other: int) -> tuple[int, int]:
        first, second = self.of.item(one), self.of.item(other)
        is_smaller = len(self._members.get(first, ())) < len(self._members.get(second, ()))
        return (first, second) if is_smaller else (second, first)
