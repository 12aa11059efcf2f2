"""A volume's videos, their frames and their excluded stretches."""

from collections.abc import Iterator

from benthoscope.api import videos as api
from benthoscope.api.client.transport import PATIENT, Transport, given
from benthoscope.api.fields import Page


class VideosClient(Transport):
    def videos(self, volume_id: int) -> Iterator[api.Video]:
        return self._all(f"/volumes/{volume_id}/videos", Page[api.Video])

    def video(self, video_id: int) -> api.VideoDetails:
        return self._get(f"/videos/{video_id}", api.VideoDetails)

    def video_frames(self, video_id: int) -> Iterator[api.VideoFrame]:
        return self._all(f"/videos/{video_id}/frames", Page[api.VideoFrame])

    def take_frame(self, video_id: int, seconds: float) -> api.VideoFrame:
        """Return the frame that is shown at that time. It is added to the volume if it is new."""
        path, moment = f"/videos/{video_id}/frames", api.Moment(seconds=seconds)
        return self._post(path, api.VideoFrame, moment, timeout=PATIENT)

    def scene(self, video_id: int, start_s: float, end_s: float) -> api.Scene:
        return self._get(f"/videos/{video_id}/scene", api.Scene, start_s=start_s, end_s=end_s)

    def video_piece(
        self, video_id: int, second: int, kind: api.PieceFormat = api.PieceFormat.MP4
    ) -> tuple[bytes, list[float]]:
        """Return one second as a file that browsers play, and the true time of each picture."""
        path = f"/videos/{video_id}/pieces/{second}"
        reply = self._send("GET", path, params={"format": kind.value}, timeout=PATIENT)
        return reply.content, [*map(float, reply.headers[api.FRAME_TIMES_HEADER].split(","))]

    def video_views(self, video_id: int, second: int) -> api.Views:
        """Return where the seabed of the nearest stored frames lies during one second."""
        return self._get(f"/videos/{video_id}/pieces/{second}/views", api.Views)

    def exclude_stretch(
        self, video_id: int, start_s: float, end_s: float, allow_loss: int | None = None
    ) -> None:
        """Make the frames of a stretch unusable, also those that are taken later."""
        stretch = {"start_s": start_s, "end_s": end_s}
        params = given({"allow_loss": allow_loss})
        self._send("POST", f"/videos/{video_id}/exclusions", json=stretch, params=params)

    def include_stretch(self, video_id: int, start_s: float, end_s: float) -> None:
        """Take back the exclusion that has these ends."""
        stretch = {"start_s": start_s, "end_s": end_s}
        self._send("DELETE", f"/videos/{video_id}/exclusions", params=stretch)
