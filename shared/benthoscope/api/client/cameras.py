"""Oblique cameras."""

from benthoscope.api.client.transport import Transport
from benthoscope.api.perspective import CameraCheck, CameraChecks, CameraSetup


class CamerasClient(Transport):
    def cameras(self, volume_id: int) -> list[CameraCheck]:
        """Return each camera's tilt, what its motion shows, and what is missing for a scale."""
        return self._get(f"/volumes/{volume_id}/cameras", CameraChecks).cameras

    def set_camera(
        self, volume_id: int, setup: CameraSetup, camera: str | None = None
    ) -> list[CameraCheck]:
        """Replace the setup of the only camera, or of the one with a size such as 1920x1080."""
        path, params = f"/volumes/{volume_id}/cameras", {"camera": camera} if camera else {}
        return self._post(path, CameraChecks, setup, "PUT", params=params).cameras
