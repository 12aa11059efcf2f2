"""Outlining animals."""

from benthoscope.api.client.transport import Transport
from benthoscope.api.jobs import Task
from benthoscope.api.outlines import Outline, OutlinePrompt


class OutlinesClient(Transport):
    def prepare_segmenter(self) -> None:
        """Have the segmenter loaded, so that the first outline takes no longer than others."""
        self._send("POST", "/segmenter/prepare")

    def outline(self, image_id: int, prompt: OutlinePrompt) -> Outline:
        """Return the outline of one animal. Nothing is stored."""
        return self._post(f"/images/{image_id}/outline", Outline, prompt)

    def outline_all(self, volume_id: int) -> Task:
        """Start turning the volume's points, circles and boxes into automatic outlines."""
        return self._post(f"/volumes/{volume_id}/outlines", Task)
