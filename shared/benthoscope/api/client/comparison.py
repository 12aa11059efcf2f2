"""Comparing groups of transects across volumes."""

from collections.abc import Sequence
from typing import Any

from benthoscope.api import comparison
from benthoscope.api.client.transport import Transport, given


class ComparisonClient(Transport):
    def compare(self, selection: comparison.Selection | None = None) -> comparison.GroupComparison:
        """By default, compare all of the project's volumes with each other."""
        path = f"/projects/{self.project_id()}/comparison"
        wishes = query_of(selection or comparison.Selection())
        return self._get(path, comparison.GroupComparison, **wishes)

    def groupings(self, volume_ids: Sequence[int] = ()) -> comparison.GroupingColumns:
        path = f"/projects/{self.project_id()}/groupings"
        return self._get(path, comparison.GroupingColumns, volume_id=[*volume_ids])

    def set_attribute(self, volume_id: int, name: str, value: str | None) -> None:
        """Give all of a volume's images one value, such as their site. None removes it."""
        change = comparison.AttributeChange(name=name, value=value)
        self._send("PUT", f"/volumes/{volume_id}/attributes", json=change.model_dump())


def query_of(selection: comparison.Selection) -> dict[str, Any]:
    """Return the query parameters of a route across volumes."""
    return given(selection.model_dump(exclude={"volume_ids"})) | {"volume_id": selection.volume_ids}
