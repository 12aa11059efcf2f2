"""The tracks of animals through videos and overlapping stills."""

from collections.abc import Iterator, Sequence

from benthoscope.api.client.transport import Transport, given
from benthoscope.api.fields import Page
from benthoscope.api.review import Region, Status
from benthoscope.api.tracks import Rearranged, Track, TrackJoin, TrackSplit


class TracksClient(Transport):
    def track(self, region_id: int) -> Iterator[Region]:
        """List the sightings of a region's animal, itself included, in the order of the frames."""
        return self._all(f"/regions/{region_id}/track", Page[Region])

    def tracks(
        self, volume_id: int, video_id: int | None = None, status: Status | None = None
    ) -> Iterator[Track]:
        """List each animal of a volume, or of one of its videos, once."""
        filters = given({"video_id": video_id, "status": status and str(status)})
        return self._all(f"/volumes/{volume_id}/tracks", Page[Track], **filters)

    def split_track(self, region_ids: Sequence[int]) -> Rearranged:
        """Make these sightings of one track a track of their own. Safe to repeat."""
        return self._post("/tracks/split", Rearranged, TrackSplit(region_ids=[*region_ids]))

    def join_tracks(self, region_ids: Sequence[int], overrule: bool = False) -> Rearranged:
        """Join these regions' tracks. With `overrule`, the first one's answer holds for all."""
        return self._post(
            "/tracks/join", Rearranged, TrackJoin(region_ids=[*region_ids], overrule=overrule)
        )
