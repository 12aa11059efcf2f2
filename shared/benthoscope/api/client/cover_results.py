"""Percent cover."""

import json
from collections.abc import Iterator
from typing import IO

from benthoscope.api import cover_results as api
from benthoscope.api.client.transport import PATIENT, Transport, given
from benthoscope.api.exchange import NOTES_HEADER
from benthoscope.api.fields import Page


class CoverResultsClient(Transport):
    def cover_result(
        self, survey_id: int, level: str | None = None, precision: float | None = None
    ) -> api.CoverResult:
        """Return the cover of a survey and its transects. A precision of 0.05 is 5 points."""
        wishes = given({"level": level, "precision": precision})
        return self._get(f"/cover-surveys/{survey_id}/cover", api.CoverResult, **wishes)

    def image_cover(self, survey_id: int, level: str | None = None) -> Iterator[api.ImageCover]:
        """Yield the cover of each image that has points, in the order of the path."""
        path = f"/cover-surveys/{survey_id}/cover/images"
        return self._all(path, Page[api.ImageCover], **given({"level": level}))

    def cover_table_to(
        self,
        file: IO[bytes],
        survey_id: int,
        level: str | None = None,
        precision: float | None = None,
    ) -> list[str]:
        """Write both as one CSV table, and return the notes on it."""
        path = f"/cover-surveys/{survey_id}/cover/table"
        wishes = given({"level": level, "precision": precision})
        with self._reply("GET", path, params=wishes, timeout=PATIENT) as reply:
            file.writelines(reply.iter_bytes())
        notes: list[str] = json.loads(reply.headers.get(NOTES_HEADER, "[]"))
        return notes
