"""A volume's counted frames, as the maps of one cover survey divide them."""

from collections.abc import Iterable

from sqlalchemy.orm import Session

from benthoscope.cover.cells import grid_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.counts import CountedFrame, VolumeCounts
from benthoscope_gateway.substrate.checks import Checks, stored_maps
from benthoscope_gateway.substrate.legend import NOT_MAPPED, Ground, Legend, corrections_of
from benthoscope_gateway.substrate.parts import FrameDivider


class MappedFrames:
    def __init__(
        self, session: Session, survey: t.CoverSurvey, counts: VolumeCounts, level: str | None
    ) -> None:
        """`level` is that of the substrates."""
        self.legend = Legend(counts.taxonomy, level)
        self.frames = {frame.id: frame for frame in counts.frames if frame.is_counted}
        self.maps = {k: own for k, own in stored_maps(session, survey).items() if k in self.frames}
        sizes = {key: (frame.width, frame.height) for key, frame in self.frames.items()}
        self.checks = Checks(session, survey, self.maps, sizes, self.legend)
        self._corrections = corrections_of(session, survey)
        self._divider = FrameDivider(session, survey.volume, counts)

    def parts_of(self, frame: CountedFrame) -> Iterable[tuple[Ground, CountedFrame]]:
        if frame.id not in self.maps:
            return [(NOT_MAPPED, frame)]
        grid, own = grid_of(frame.width, frame.height), self._corrections.get(frame.id, ())
        grounds = self.legend.grounds(grid, self.maps[frame.id].label_ids, own)
        return self._divider.parts(frame, grounds)
