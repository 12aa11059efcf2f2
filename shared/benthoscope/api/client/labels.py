"""The label tree, its examples, and WoRMS."""

from collections.abc import Iterator

from benthoscope.api import labels as tree
from benthoscope.api.catalogue import Label, NewLabel
from benthoscope.api.client.transport import Transport, allowing, given
from benthoscope.api.fields import Page
from benthoscope.api.review import Region


class LabelsClient(Transport):
    def label(self, name: str) -> Label:
        """Return the label with this name, and create it if it is new."""
        return self._post("/labels", Label, NewLabel(name=name))

    def labels(self, level: str | None = None) -> Iterator[Label]:
        return self._all("/labels", Page[Label], **given({"level": level}))

    def create_label(self, label: NewLabel) -> Label:
        return self._post("/labels", Label, label)

    def change_label(self, label_id: int, change: tree.LabelChange, allow_loss: int = 0) -> Label:
        """Only the fields that were given are changed.

        Like every edit of the tree, it raises `LossError` and changes nothing if more than
        `allow_loss` annotations would leave the exports.
        """
        return self._post(f"/labels/{label_id}", Label, change, "PATCH", **allowing(allow_loss))

    def add_synonym(
        self, label_id: int, name: str, merge: bool = False, allow_loss: int = 0
    ) -> Label:
        """Add a synonym. With `merge`, an existing label of that name is merged into this one."""
        new = tree.NewSynonym(name=name, merge=merge)
        return self._post(f"/labels/{label_id}/synonyms", Label, new, **allowing(allow_loss))

    def separate(self, synonym_id: int, allow_loss: int = 0) -> Label:
        return self._post(f"/labels/{synonym_id}/separate", Label, **allowing(allow_loss))

    def label_deletion(self, label_id: int) -> tree.LabelDeletion:
        """Say what deleting a label or a synonym would do."""
        return self._get(f"/labels/{label_id}/deletion", tree.LabelDeletion)

    def delete_label(self, label_id: int, allow_loss: int = 0) -> None:
        """Delete a label or a synonym, unless more than `allow_loss` annotations would change."""
        self._send("DELETE", f"/labels/{label_id}", **allowing(allow_loss))

    def examples(self) -> Iterator[Region]:
        return self._all("/examples", Page[Region])

    def star(self, region_id: int) -> None:
        """Make an annotation an example of its labels."""
        self._send("PUT", f"/regions/{region_id}/star")

    def unstar(self, region_id: int) -> None:
        self._send("DELETE", f"/regions/{region_id}/star")

    def import_labels(self, data: bytes, allow_loss: int = 0) -> tree.ImportedLabels:
        return self._upload(
            "POST", "/label-tree", tree.ImportedLabels, data, allow_loss=allow_loss or None
        )

    def export_labels(self) -> bytes:
        return self._send("GET", "/label-tree").content

    def search_worms(self, name: str) -> list[tree.Taxon]:
        return self._get("/worms", tree.Taxa, name=name).items

    def add_taxon(self, aphia_id: int, label_id: int | None = None, allow_loss: int = 0) -> Label:
        new = tree.NewTaxon(aphia_id=aphia_id, label_id=label_id)
        return self._post("/worms", Label, new, **allowing(allow_loss))

    def state_kinds(self, change: tree.KindsChange, allow_loss: int = 0) -> None:
        body = change.model_dump(mode="json")
        self._send("PUT", "/label-kinds", json=body, **allowing(allow_loss))
