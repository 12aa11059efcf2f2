"""The map of volumes. Without `volume_ids`, each method is about all of the project's."""

from collections.abc import Sequence

from benthoscope.api.client.transport import Transport, given
from benthoscope.api.maps import MapFigures, SurveyMap


class MapsClient(Transport):
    def survey_map(self, volume_ids: Sequence[int] = ()) -> SurveyMap:
        """Return where the images lie, line by line."""
        return self._get(f"/projects/{self.project_id()}/map", SurveyMap, volume_id=[*volume_ids])

    def map_counts(self, volume_ids: Sequence[int] = (), level: str | None = None) -> MapFigures:
        """Return each image's count and density of every taxon."""
        return self._map_figures("counts", volume_ids, level)

    def map_cover(self, volume_ids: Sequence[int] = (), level: str | None = None) -> MapFigures:
        """Return the cover of every label on each image that has sample points."""
        return self._map_figures("cover", volume_ids, level)

    def _map_figures(self, kind: str, volume_ids: Sequence[int], level: str | None) -> MapFigures:
        path = f"/projects/{self.project_id()}/map/{kind}"
        return self._get(path, MapFigures, volume_id=[*volume_ids], **given({"level": level}))
