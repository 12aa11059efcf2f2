"""The scale and overlap of images, and lengths drawn on them."""

from benthoscope.api import frames
from benthoscope.api.client.transport import Transport
from benthoscope.api.jobs import Task


class FramesClient(Transport):
    def optics(self, volume_id: int) -> frames.Optics:
        return self._get(f"/volumes/{volume_id}/optics", frames.Optics)

    def set_optics(self, volume_id: int, optics: frames.Optics) -> frames.Optics:
        return self._post(f"/volumes/{volume_id}/optics", frames.Optics, optics, "PUT")

    def measure(self, volume_id: int) -> Task:
        """Look for laser dots and overlap in the images that are not measured yet."""
        return self._post(f"/volumes/{volume_id}/measure", Task)

    def change_frames(self, volume_id: int, change: frames.FrameChange) -> None:
        self._send("POST", f"/volumes/{volume_id}/frames", json=change.model_dump(mode="json"))

    def frame(self, image_id: int) -> frames.Frame:
        return self._get(f"/images/{image_id}/frame", frames.Frame)

    def set_lasers(
        self, image_id: int, dots: list[float] | None, others_follow: bool = False
    ) -> frames.Frame:
        """Set an image's laser dots as x, y, x, y. None says that it has no usable pair."""
        drawn = frames.LaserDots(dots=dots, others_follow=others_follow)
        return self._post(f"/images/{image_id}/lasers", frames.Frame, drawn, "PUT")

    def scale_checks(self, volume_id: int) -> frames.ScaleChecks:
        return self._get(f"/volumes/{volume_id}/scale", frames.ScaleChecks)

    def rule_on_lasers(self, volume_id: int, ruling: frames.LaserRuling) -> frames.ScaleChecks:
        return self._post(f"/volumes/{volume_id}/lasers", frames.ScaleChecks, ruling)

    def frame_rules(self, volume_id: int) -> frames.FrameRules:
        return self._get(f"/volumes/{volume_id}/frame-rules", frames.FrameRules)

    def set_frame_rules(self, volume_id: int, rules: frames.FrameRules) -> frames.FrameRules:
        return self._post(f"/volumes/{volume_id}/frame-rules", frames.FrameRules, rules, "PUT")

    def rule_on_overlap(self, image_id: int, ruling: frames.OverlapRuling) -> frames.Frame:
        return self._post(f"/images/{image_id}/overlap", frames.Frame, ruling, "PUT")

    def set_length(self, region_id: int, line: list[float]) -> frames.Length:
        new = frames.NewLength(line=line)
        return self._post(f"/regions/{region_id}/length", frames.Length, new, "PUT")
