"""Freezing test sets."""

from collections.abc import Iterator

from benthoscope.api import test_sets as api
from benthoscope.api.client.frames import FramesClient
from benthoscope.api.client.tasks import TasksClient
from benthoscope.api.client.transport import PATIENT
from benthoscope.api.fields import Page


class TestSetsClient(FramesClient, TasksClient):
    def preview_test_set(self, volume_id: int, choice: api.TestImageChoice) -> api.TestSetPreview:
        path = f"/volumes/{volume_id}/test-sets/preview"
        choice = api.TestImageChoice(**choice.model_dump(exclude={"name"}))
        return self._post(path, api.TestSetPreview, choice, timeout=PATIENT)

    def create_test_set(self, volume_id: int, new: api.NewTestSet) -> api.TestSet:
        """Freeze the images, after measuring the volume's frames if that has not been done."""
        if not self.preview_test_set(volume_id, new).is_measured:
            self.wait(self.measure(volume_id).id)
        return self._post(f"/volumes/{volume_id}/test-sets", api.TestSet, new, timeout=PATIENT)

    def test_sets(self) -> Iterator[api.TestSet]:
        return self._all("/test-sets", Page[api.TestSet])

    def test_set(self, test_set_id: int) -> api.TestSet:
        return self._get(f"/test-sets/{test_set_id}", api.TestSet)

    def test_images(self, test_set_id: int) -> Iterator[api.TestImage]:
        return self._all(f"/test-sets/{test_set_id}/images", Page[api.TestImage])

    def export_test_set(self, test_set_id: int, file_format: api.TruthFile) -> bytes:
        """Return the list of its images, or its frozen truth."""
        path = f"/test-sets/{test_set_id}/export"
        return self._send("GET", path, params={"format": file_format}, timeout=PATIENT).content

    def rename_test_set(self, test_set_id: int, name: str) -> api.TestSet:
        change = api.TestSetChange(name=name)
        return self._post(f"/test-sets/{test_set_id}", api.TestSet, change, method="PATCH")

    def delete_test_set(self, test_set_id: int) -> None:
        self._send("DELETE", f"/test-sets/{test_set_id}")
