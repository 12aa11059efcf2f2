"""Substrate maps, and the animals on each substrate."""

import json
from typing import IO

from benthoscope.api.client.transport import PATIENT, Transport, given
from benthoscope.api.exchange import NOTES_HEADER
from benthoscope.api.jobs import Task
from benthoscope.api.substrate import SubstrateDensities, SubstrateMap


class SubstrateClient(Transport):
    def substrate_map(
        self, survey_id: int, image_id: int, level: str | None = None
    ) -> SubstrateMap:
        """Return the classifier's map of any of the volume's images, with people's corrections."""
        path = f"/cover-surveys/{survey_id}/images/{image_id}/map"
        return self._get(path, SubstrateMap, **given({"level": level}))

    def map_substrates(self, survey_id: int) -> Task:
        """Start mapping every counted frame with the survey's present classifier."""
        return self._post(f"/cover-surveys/{survey_id}/maps", Task)

    def substrates(
        self, survey_id: int, level: str | None = None, substrate_level: str | None = None
    ) -> SubstrateDensities:
        """Return the counts and densities of the animals on each substrate."""
        path = f"/cover-surveys/{survey_id}/substrates"
        levels = given({"level": level, "substrate_level": substrate_level})
        return self._get(path, SubstrateDensities, **levels)

    def substrates_to(
        self,
        file: IO[bytes],
        survey_id: int,
        level: str | None = None,
        substrate_level: str | None = None,
    ) -> list[str]:
        """Write the same as a CSV table, and return the notes on it."""
        path = f"/cover-surveys/{survey_id}/substrates/table"
        levels = given({"level": level, "substrate_level": substrate_level})
        with self._reply("GET", path, params=levels, timeout=PATIENT) as reply:
            file.writelines(reply.iter_bytes())
        notes: list[str] = json.loads(reply.headers.get(NOTES_HEADER, "[]"))
        return notes
