"""Describing sample points."""

from collections.abc import Iterable

from benthoscope.api.client.transport import PATIENT, Transport
from benthoscope.api.cover_learning import ImagePlace, PlaceEmbeddings, Places
from benthoscope.api.jobs import Task


class CoverLearningClient(Transport):
    def describe_points(self, survey_id: int) -> Task:
        """Have the classifier look at a survey's new points, and label all its points anew."""
        return self._post(f"/cover-surveys/{survey_id}/describe", Task)

    def embed_places(self, image_id: int, places: Iterable[tuple[float, float]]) -> PlaceEmbeddings:
        """Return the embeddings of up to 200 places on an image. Nothing is stored."""
        body = Places(places=[ImagePlace(x=x, y=y) for x, y in places])
        path = f"/images/{image_id}/point-embeddings"
        return self._post(path, PlaceEmbeddings, body, timeout=PATIENT)
