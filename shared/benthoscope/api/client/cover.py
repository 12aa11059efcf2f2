"""Cover surveys, their sample points, and answers on them."""

from collections.abc import Iterator, Sequence

from benthoscope.api import cover as api
from benthoscope.api.client.transport import Transport, given
from benthoscope.api.fields import Page


class CoverClient(Transport):
    def create_cover_survey(
        self, volume_id: int, new: api.NewCoverSurvey | None = None
    ) -> api.CoverSurvey:
        """Create a survey, and wait until its points are placed."""
        path, body = f"/volumes/{volume_id}/cover-surveys", new or api.NewCoverSurvey()
        return self._run_task(path, api.CoverSurvey, body)

    def cover_surveys(self, volume_id: int) -> Iterator[api.CoverSurvey]:
        return self._all(f"/volumes/{volume_id}/cover-surveys", Page[api.CoverSurvey])

    def cover_survey(self, survey_id: int) -> api.CoverSurvey:
        return self._get(f"/cover-surveys/{survey_id}", api.CoverSurvey)

    def change_cover_survey(self, survey_id: int, change: api.CoverSurveyChange) -> api.CoverSurvey:
        return self._post(f"/cover-surveys/{survey_id}", api.CoverSurvey, change, "PATCH")

    def delete_cover_survey(self, survey_id: int, allow_loss: int = 0) -> None:
        """Delete a survey, unless it has more than `allow_loss` labelled points."""
        params = {"allow_loss": allow_loss}
        with self._task_reply("DELETE", f"/cover-surveys/{survey_id}", None, params):
            pass

    def place_missing_points(self, survey_id: int) -> api.CoverSurvey:
        """Place points on the images that have come since the last time, and wait for that."""
        return self._run_task(f"/cover-surveys/{survey_id}/place", api.CoverSurvey)

    def cover_progress(self, survey_id: int) -> api.CoverProgress:
        return self._get(f"/cover-surveys/{survey_id}/progress", api.CoverProgress)

    def sample_points(self, survey_id: int) -> Iterator[api.SamplePoint]:
        return self._all(f"/cover-surveys/{survey_id}/points", Page[api.SamplePoint])

    def image_points(
        self, survey_id: int, image_id: int, level: str | None = None
    ) -> api.ImagePoints:
        path = f"/cover-surveys/{survey_id}/images/{image_id}/points"
        return self._get(path, api.ImagePoints, **given({"level": level}))

    def point_page(
        self, survey_id: int, request: api.PointPageRequest | None = None
    ) -> api.PointPage:
        """Return points to label, by default the next of the random sample."""
        path = f"/cover-surveys/{survey_id}/page"
        return self._post(path, api.PointPage, request or api.PointPageRequest())

    def point_patches(
        self, survey_id: int, point_ids: Sequence[int], boost: bool = False
    ) -> list[api.PointPatch]:
        request = api.PointPatchRequest(point_ids=[*point_ids], boost=boost)
        return self._post(f"/cover-surveys/{survey_id}/patches", api.PointPatches, request).items

    def answer_points(
        self, survey_id: int, answers: Sequence[api.NewPointAnswer]
    ) -> list[api.SamplePoint]:
        """Store up to 1,000 answers, whole or not at all. Return each one's point as it is now."""
        batch = api.PointAnswerBatch(answers=[*answers])
        return self._post(f"/cover-surveys/{survey_id}/answers", api.AnsweredPoints, batch).items
