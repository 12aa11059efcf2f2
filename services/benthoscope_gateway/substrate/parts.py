"""Dividing a frame's area and its animals among the substrates of its map."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.review import LabelCount
from benthoscope.arrays import Floats
from benthoscope.cover.cells import CellGrid, grid_of
from benthoscope.ecology.parts import shape_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.counts import CountedFrame, VolumeCounts
from benthoscope_gateway.ecology.label_rows import ALL, Key
from benthoscope_gateway.frames.census import CountedAnimal
from benthoscope_gateway.frames.countable import OpenSeabed
from benthoscope_gateway.substrate.legend import Ground


class FrameDivider:
    """The parts have the form of frames, so that the rules of the counts hold for them as well."""

    def __init__(self, session: Session, volume: t.Volume, counts: VolumeCounts) -> None:
        self._open, self._keys_of = OpenSeabed(session, volume), cache(counts.rows.keys_of)
        surrounds = select(t.Image.id, t.Image.seabed_map).filter_by(volume_id=volume.id)
        surrounds = surrounds.where(t.Image.seabed_map.is_not(None))
        self._seabed_maps = dict(session.execute(surrounds).all())
        self._animals: dict[int, list[CountedAnimal]] = defaultdict(list)
        for animal in counts.census.animals:
            self._animals[animal.image_id].append(animal)
        # Most frames that count whole have the same shape.
        self._flat_shares = cache(CellGrid.shares_of)

    def parts(
        self, frame: CountedFrame, grounds: Sequence[Ground]
    ) -> Iterator[tuple[Ground, CountedFrame]]:
        """Take the ground of each cell. The parts' counts and areas add up to the frame's."""
        grid = grid_of(frame.width, frame.height)
        cell_shares, shares = self._cell_shares(frame, grid), defaultdict[Ground, float](float)
        for ground, share in zip(grounds, cell_shares.tolist(), strict=True):
            if share:
                shares[ground] += share
        found = defaultdict[Ground, Counter[Key]](Counter)
        for animal in self._animals.get(frame.id, ()):
            # One just beside the frame's part must still go to a substrate that has an area.
            cell = grid.nearest_cell(animal.circle.x, animal.circle.y, cell_shares > 0)
            found[grounds[cell]].update(self._keys_of(animal.label_ids))
        for ground, share in shares.items():
            own = found[ground]
            part = replace(
                frame,
                area_m2=frame.area_m2 and frame.area_m2 * share,
                owned_share=frame.owned_share * share,
                animals=own.pop(ALL, 0),
                labels=[LabelCount(label_id=key, count=count) for key, count in own.items()],
            )
            yield ground, part

    def _cell_shares(self, frame: CountedFrame, grid: CellGrid) -> Floats:
        to_metres = np.array(frame.to_metres) if frame.to_metres else None
        if frame.owned_outline:
            return grid.shares_of(shape_of(frame.owned_outline), to_metres)
        shape = self._open.shape_of(frame.width, frame.height, self._seabed_maps.get(frame.id))
        if to_metres is None:
            return self._flat_shares(grid, shape)
        return grid.shares_of(shape, to_metres)
