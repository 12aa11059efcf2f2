"""Classifiers and the labels that they suggest."""

from collections.abc import Iterator, Sequence

from benthoscope.api import naming
from benthoscope.api.client.transport import Transport
from benthoscope.api.fields import MAX_BATCH, Page
from benthoscope.api.jobs import Task
from benthoscope.api.review import Region


class ClassificationClient(Transport):
    def train_classifier(self, volume_id: int, learning: naming.Learning) -> Task:
        """Start training a classifier. When the task has succeeded, it has a `classifier_id`."""
        return self._post(f"/volumes/{volume_id}/naming/train", Task, learning)

    def apply_classifier(self, volume_id: int, applying: naming.Applying) -> Task:
        return self._post(f"/volumes/{volume_id}/naming/apply", Task, applying)

    def classifier(self, classifier_id: int) -> naming.Classifier:
        return self._get(f"/classifiers/{classifier_id}", naming.Classifier)

    def confusion_picture(self, classifier_id: int) -> bytes:
        return self._send("GET", f"/classifiers/{classifier_id}/confusion").content

    def download_classifier(self, classifier_id: int) -> bytes:
        return self._send("GET", f"/classifiers/{classifier_id}/archive").content

    def upload_classifier(self, archive: bytes) -> naming.Classifier:
        return self._upload("POST", "/classifiers", naming.Classifier, archive)

    def suggestions(
        self, region_ids: Sequence[int], level: str | None = None
    ) -> Iterator[naming.Suggestion]:
        for start in range(0, len(region_ids), MAX_BATCH):
            ids = list(region_ids[start : start + MAX_BATCH])
            request = naming.SuggestionRequest(region_ids=ids, level=level)
            yield from self._post("/suggestions", naming.Suggestions, request).items

    def disagreements(self, volume_id: int) -> Iterator[Region]:
        return self._all(f"/volumes/{volume_id}/disagreements", Page[Region])

    def prepare_split(self, volume_id: int, label_id: int) -> Task:
        request = naming.SplitLabel(label_id=label_id)
        return self._post(f"/volumes/{volume_id}/split/prepare", Task, request)

    def split(self, volume_id: int, request: naming.SplitRequest) -> naming.Split:
        return self._post(f"/volumes/{volume_id}/split", naming.Split, request)

    def image_labels(self, volume_id: int) -> Iterator[naming.ImageLabels]:
        return self._all(f"/volumes/{volume_id}/image-labels", Page[naming.ImageLabels])
