"""Navigation logs, and counts along the path."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import IO

from benthoscope.api import navigation as api
from benthoscope.api.client.transport import PATIENT, Body, Transport, given
from benthoscope.api.exchange import NOTES_HEADER
from benthoscope.api.fields import Page


class NavigationClient(Transport):
    def navigation_logs(self, volume_id: int) -> Iterator[api.NavigationLog]:
        return self._all(f"/volumes/{volume_id}/navigation-logs", Page[api.NavigationLog])

    def add_navigation_log(self, volume_id: int, name: str, data: Body) -> api.NavigationLog:
        """Keep a table or a GPX file. No image is changed until the log is applied."""
        path = f"/volumes/{volume_id}/navigation-logs"
        return self._upload("POST", path, api.NavigationLog, data, name=name)

    def preview_navigation_log(
        self, log: api.NavigationLog, options: api.LogOptions | None = None
    ) -> api.LogPreview:
        """Return what the log would give the images, by default with the options that it has."""
        path = f"{_path_of(log)}/preview"
        return self._post(path, api.LogPreview, options or log.options, timeout=PATIENT)

    def apply_navigation_log(
        self, log: api.NavigationLog, options: api.LogOptions | None = None
    ) -> api.LogPreview:
        """Give the images the log's values. Call it again to correct the options."""
        return self._post(
            _path_of(log), api.LogPreview, options or log.options, "PUT", timeout=PATIENT
        )

    def remove_navigation_log(self, log: api.NavigationLog) -> None:
        self._send("DELETE", _path_of(log), timeout=PATIENT)

    def set_video_start(self, video_id: int, start: datetime) -> None:
        """State when a video began. A time without a zone is a reading of the camera's clock."""
        stated = api.VideoStart(start=start).model_dump(mode="json")
        path = f"/videos/{video_id}/start"
        self._send("PUT", path, json=stated, timeout=PATIENT)

    def segments(
        self, volume_id: int, size: api.SegmentSize | None = None, level: str | None = None
    ) -> api.PathCounts:
        """Return the lengths, counts and densities of the transects and their segments."""
        return self._get(f"/volumes/{volume_id}/segments", api.PathCounts, **_wishes(size, level))

    def segments_to(
        self,
        file: IO[bytes],
        volume_id: int,
        size: api.SegmentSize | None = None,
        level: str | None = None,
    ) -> list[str]:
        """Write the same as a CSV table, and return the notes on it."""
        path = f"/volumes/{volume_id}/segments/table"
        with self._reply("GET", path, params=_wishes(size, level), timeout=PATIENT) as reply:
            file.writelines(reply.iter_bytes())
        notes: list[str] = json.loads(reply.headers.get(NOTES_HEADER, "[]"))
        return notes

    def set_segment_size(self, volume_id: int, size: api.SegmentSize) -> None:
        """Choose the size of the report's segments."""
        self._post(f"/volumes/{volume_id}/segment-size", api.SegmentSize, size, "PUT")


def _path_of(log: api.NavigationLog) -> str:
    return f"/volumes/{log.volume_id}/navigation-logs/{log.id}"


def _wishes(size: api.SegmentSize | None, level: str | None) -> dict[str, object]:
    return given({"level": level, **(size.model_dump() if size else {})})
